using System;
using System.Collections.Generic;
using Plait;

// The types that a random graph is made of. With EDITED, members get other numbers and places.

public enum Shade
{
#if EDITED
    Pink,
    Blue,
    Green,
    Red,
#else
    Red,
    Green,
    Blue,
#endif
}

[Flags]
public enum Sides
{
#if EDITED
    Left = 8,
    Right = 1,
#else
    Left = 1,
    Right = 2,
#endif
}

public struct Slot
{
    public Shade shade;
    public Vector3 place;
    public Knot knot;
}

// It is hashed by its address. A graph's knots are numbered, so that a comparer can put them in order.
public class Knot
{
#if !EDITED
    public int number;
#endif
    public string text;
    public double weight;
    public long? big;
    public Sides sides;
    public Slot slot;
    public Knot next;
    public Knot Other { get; set; }
#if EDITED
    public int number;
#endif

    public int Count() => number;
}

// A knot with one of the fields for each family of containers that a scene can save.
public class Holder : Knot
{
    public Knot[] array;
    public Slot[,] grid;
    public List<Knot> list;
    public LinkedList<Knot> chain;
    public Queue<Slot> queue;
    public Stack<Shade> stack;
    public HashSet<string> set;
    public SortedSet<int> sorted;
    public Dictionary<string, Knot> byName;
    public SortedDictionary<int, List<Knot>> byNumber;
    public Dictionary<Shade, int> byShade;
    public ValueTuple<int, Knot> pair;
}

public class Tagged<T> : Holder
{
    public T tag;
}

// What only a reload keeps.
public class Secretive : Knot
{
    readonly object[] hidden;
    Func<int> callback;

    public Secretive(object[] hidden)
    {
        this.hidden = hidden;
    }

    public void Listen(Func<int> listener) => callback += listener;
}

#if NET
[System.Runtime.CompilerServices.InlineArray(4)]
public struct Row
{
    Knot first;
}
#endif
