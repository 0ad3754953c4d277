using System;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using Plait;

public class Cell
{
    public int X;

    public override int GetHashCode() => X % 3;

    public override bool Equals(object other) => (other as Cell)?.X == X;

    public override string ToString() => "cell " + X;
}

public class Bag : List<string>
{
    public int Weight;
}

public class Backwards : IComparer<int>
{
    public int Compare(int a, int b) => b.CompareTo(a);
}

public class Collections : Entity
{
    static readonly Dictionary<int, int> scores = new Dictionary<int, int>();

    readonly Random random = new Random(3);
    readonly List<int> list = new List<int>();
    readonly Queue<string> queue = new Queue<string>();
    readonly Stack<long> stack = new Stack<long>();
    readonly LinkedList<int> linked = new LinkedList<int>();
    readonly HashSet<int> set = new HashSet<int>();
    readonly HashSet<object> objects = new HashSet<object>();
    readonly Dictionary<Cell, List<int>> cells = new Dictionary<Cell, List<int>>();
    readonly Dictionary<string, int> words = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase);
    readonly SortedSet<int> sorted = new SortedSet<int>(Comparer<int>.Create((a, b) => a % 5 - b % 5));
    readonly SortedDictionary<int, int> tree = new SortedDictionary<int, int>(new Backwards());
    readonly SortedList<int, int> table = new SortedList<int, int>();
    readonly Bag bag = new Bag();
    readonly Link[] links =
    {
        new Link { Value = 1 },
        new Link { Value = 2 },
        new Link { Value = 3 },
    };
    int[] none = Array.Empty<int>();
    ReadOnlyCollection<int> view;
    ICollection<string> keys;

    void OnCreate()
    {
        view = list.AsReadOnly();
        keys = words.Keys;
    }

    void OnUpdate()
    {
        for (int i = 0; i < 3; i++)
            Change(random.Next(6));
        none = Array.Empty<int>();

        Notes.Add(
            Notes.Of(view),
            Notes.Of(queue),
            Notes.Of(stack),
            Notes.Of(linked),
            Notes.Of(bag),
            bag.Weight
        );
        Notes.Add(Notes.Of(set), Notes.Of(cells.Keys), Notes.Of(keys), Notes.Of(scores), none.Length);
        Notes.Add(Notes.Of(sorted), Notes.Of(tree), Notes.Of(table));
        foreach (Link link in objects)
            Notes.Add(link.Value);
    }

    /// <summary>
    /// Most of these remove a key that is there and add one that is not, which leaves gaps.
    /// </summary>
    void Change(int number)
    {
        if (!list.Remove(number))
            list.Add(number);
        if (!linked.Remove(number))
            linked.AddFirst(number);
        if (!set.Remove(number % 3))
            set.Add(number % 3);
        if (!objects.Remove(links[number % 3]))
            objects.Add(links[number % 3]);
        if (!cells.Remove(new Cell { X = number }))
            cells[new Cell { X = number }] = list;
        if (!words.Remove("WORD" + number))
            words["word" + number] = number;
        if (!scores.Remove(number % 2))
            scores[number % 2] = number;
        if (!sorted.Remove(number))
            sorted.Add(number);
        if (!bag.Remove("item" + number))
            bag.Add("item" + number);

        tree[number] = list.Count;
        table[number] = bag.Weight++;
        queue.Enqueue("q" + number);
        stack.Push(number);
        if (queue.Count > 4)
            Notes.Add(queue.Dequeue(), stack.Pop());
    }
}
