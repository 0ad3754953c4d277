using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using System.Linq;
using Plait;
#if NET
using System.Collections.Frozen;
using System.Collections.Immutable;
#endif

public enum Element
{
    Fire,
    Water,
}

[Flags]
public enum Doors
{
    North = 1,
    South = 2,
}

public abstract class Item
{
    public string name;
}

public class Potion : Item
{
    int _doses;
    public Element Element { get; private set; }
    public List<string> Notes { get; } = new List<string> { "fresh" };
    public int Doses => _doses;
    public int Twice => 2 * Doses;

    public Potion(Element element, int doses)
    {
        Element = element;
        _doses = doses;
    }
}

public class Deck : List<int>
{
    public string owner;

    public Deck()
    {
        Add(99);
    }
}

public class Cell : IEquatable<Cell>
{
    public int x;

    public bool Equals(Cell other) => other.x == x;

    public override int GetHashCode() => x;
}

public class Descending : IComparer<int>
{
    public int Compare(int a, int b) => b.CompareTo(a);
}

// Each field is filled with something that the constructor does not give it.
public class Values : Entity
{
    public List<Item> items = new List<Item>();
    public IEnumerable<int> query;
    public Dictionary<string, object> board;
    public Dictionary<string, int> names;
    public Dictionary<Element, Doors[]> exits;
    public HashSet<Cell> cells;
    public int[,,] cube;
    public (int, string, int, int, int, int, int, Element, long) wide;
    public Deck deck;
    public object[] others;

    static object[] MakeOthers() =>
        new object[]
        {
            3,
            2.5f,
            'x',
            (byte)7,
            Doors.North | Doors.South,
            (Doors)8,
            0.1m,
            decimal.MaxValue,
            ulong.MaxValue,
            "\ud800",
            new DateTime(2020, 1, 2, 3, 4, 5, DateTimeKind.Utc),
            TimeSpan.FromTicks(-5),
            new Guid(new string('a', 32)),
            new Version(1, 2),
            new Uri("a/b", UriKind.Relative),
            Tuple.Create(1, "one"),
            new KeyValuePair<string, Element>("a", Element.Water),
            new[] { new int[0], new[] { 1 } },
            new Stack<int>(new[] { 1, 2 }),
            new Queue<int>(new[] { 1, 2 }),
            new LinkedList<int>(new[] { 1, 2 }),
            new SortedSet<int>(new[] { 1, 2 }, new Descending()),
            new SortedList<int, string> { { 1, "a" } },
            new ObservableCollection<int> { 1, 2 },
            new List<int> { 1, 2 }.AsReadOnly(),
            new ReadOnlyDictionary<int, int>(new Dictionary<int, int> { { 1, 2 } }),
            new ConcurrentQueue<int>(new[] { 1, 2 }),
            new ConcurrentStack<int>(new[] { 1, 2 }),
            new ConcurrentDictionary<int, int>(new Dictionary<int, int> { { 1, 2 } }),
            new ConcurrentBag<int> { 1 },
            new ArrayList { 1, "a" },
            new Hashtable { { 1, 2 } },
            new Stack(new[] { 1, 2 }),
            new BitArray(new[] { true, false }),
#if NET
            new DateOnly(2020, 1, 2),
            ImmutableArray.Create(1, 2),
            ImmutableList.Create(1, 2),
            ImmutableStack.Create(1, 2),
            ImmutableQueue.Create(1, 2),
            ImmutableSortedSet.Create(new Descending(), 1, 2),
            ImmutableDictionary.Create<string, int>().Add("a", 1),
            new[] { 1 }.ToFrozenSet(),
            new Dictionary<int, int> { { 1, 2 } }.ToFrozenDictionary(),
            new OrderedDictionary<int, int> { { 2, 1 }, { 1, 2 } },
            new System.Numerics.Vector2(1, 2),
            System.Numerics.BigInteger.Pow(10, 30),
#endif
        };

    void Fill()
    {
        items.Add(new Potion(Element.Water, 3) { name = "tonic", Notes = { "bitter" } });
        query = Enumerable.Range(1, 3).Select(n => n * n);
        board = new Dictionary<string, object> { { "potion", items[0] }, { "count", 4 } };
        names = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase) { { "Ada", 1 } };
        exits = new Dictionary<Element, Doors[]> { { Element.Water, new[] { Doors.North | Doors.South } } };
        cells = new HashSet<Cell>
        {
            new Cell { x = 1 },
            new Cell { x = 2 },
        };
        cube = new int[2, 1, 3];
        cube[1, 0, 2] = 5;
        wide = (1, "b", 3, 4, 5, 6, 7, Element.Water, 9);
        deck = new Deck { owner = "Lin" };
        deck[0] = 1;
        others = MakeOthers();
    }

    static string Show(object value)
    {
        if (value is IEnumerable sequence && !(value is string))
            return "[" + string.Join(" ", sequence.Cast<object>().Select(Show)) + "]";
        return value is DictionaryEntry entry ? Show(entry.Key) + Show(entry.Value) : value.ToString();
    }

    void Verify()
    {
        var potion = (Potion)items.Single();
        Expect.Equal(
            "tonic Water 6 [fresh bitter]",
            $"{potion.name} {potion.Element} {potion.Twice} {Show(potion.Notes)}"
        );
        Expect.Equal("[1 4 9]", Show(query));
        Expect.That(board["potion"] == potion && (int)board["count"] == 4);
        Expect.That(names["ADA"] == 1 && exits[Element.Water][0] == (Doors.North | Doors.South));
        Expect.That(cells.Count == 2 && cells.Contains(new Cell { x = 2 }));
        Expect.That(cube.GetLength(2) == 3 && cube[1, 0, 2] == 5);
        Expect.That(wide.Item2 == "b" && wide.Item8 == Element.Water && wide.Item9 == 9);
        Expect.Equal("Lin [1]", deck.owner + " " + Show(deck));

        object[] expected = MakeOthers();
        Expect.Equal(expected.Length, others.Length);
        for (int i = 0; i < expected.Length; i++)
            Expect.Equal(expected[i].GetType() + Show(expected[i]), others[i].GetType() + Show(others[i]));
    }
}
