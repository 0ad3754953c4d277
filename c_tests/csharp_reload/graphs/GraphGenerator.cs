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

// Builds a graph of objects from a seed: the same one each time, in old code and in new.
public class GraphGenerator
{
    const int MaxKnots = 30;
    const int MaxItems = 12;

    static readonly Shade[] Shades = { Shade.Red, Shade.Green, Shade.Blue };
    static readonly Sides[] AllSides = { 0, Sides.Left, Sides.Right, Sides.Left | Sides.Right };
    static readonly string[] Texts = { null, "", "plain", "你好 🐍", "\"quoted\"\n" };

    readonly Random random;
    readonly bool isSavable;
    readonly List<Knot> knots = new List<Knot>();

    // The containers so far, so that some can be shared.
    readonly List<object> containers = new List<object>();

    GraphGenerator(int seed, bool isSavable)
    {
        random = new Random(seed);
        this.isSavable = isSavable;
    }

    // With isSavable, the graph has only what a scene can save: public data, and no delegates.
    public static List<Knot> Build(int seed, bool isSavable) => new GraphGenerator(seed, isSavable).Build();

    List<Knot> Build()
    {
        // All knots exist before any is filled, so that references go in every direction.
        var secrets = new Dictionary<Knot, object[]>();
        for (int left = random.Next(1, MaxKnots); left > 0; left--)
        {
            var hidden = new object[MaxItems];
            Knot knot = NewKnot(hidden);
            knot.number = knots.Count;
            knots.Add(knot);
            secrets[knot] = hidden;
        }

        foreach (Knot knot in knots)
        {
            Fill(knot);
            if (knot is Holder)
                FillHolder((Holder)knot);
            if (knot is Secretive)
                FillSecretive((Secretive)knot, secrets[knot]);
        }
        return Some(AnyKnot).Concat(knots.Take(3)).ToList();
    }

    Knot NewKnot(object[] hidden)
    {
        switch (random.Next(isSavable ? 3 : 6))
        {
            case 0:
                return new Knot();
            case 1:
            case 2:
                return new Holder();
            case 3:
                return new Tagged<Shade> { tag = Pick(Shades) };
            default:
                return new Secretive(hidden);
        }
    }

    T Pick<T>(IList<T> choices) => choices[random.Next(choices.Count)];

    T[] Some<T>(Func<T> make) => Enumerable.Range(0, random.Next(MaxItems)).Select(_ => make()).ToArray();

    Knot AnyKnot() => random.Next(6) == 0 ? null : Pick(knots);

    int AnyNumber() => random.Next(-50, 50);

    Slot AnySlot() =>
        new Slot
        {
            shade = Pick(Shades),
            place = new Vector3(AnyNumber(), 0.5f, 0),
            knot = AnyKnot(),
        };

    // Gives null, a container that is in the graph already, or a new one.
    T Container<T>(Func<T> make)
        where T : class
    {
        List<T> existing = containers.Where(each => each.GetType() == typeof(T)).Cast<T>().ToList();
        int choice = random.Next(5);
        if (choice == 0)
            return null;
        if (choice == 1 && existing.Count > 0)
            return Pick(existing);

        T made = make();
        containers.Add(made);
        return made;
    }

    Dictionary<K, V> Map<K, V>(Func<K> key, Func<V> value) =>
        Some(key).Distinct().ToDictionary(each => each, _ => value());

    void Fill(Knot knot)
    {
        knot.text = Pick(Texts);
        knot.weight = random.NextDouble();
        knot.big = random.Next(2) == 0 ? (long?)null : long.MaxValue - random.Next();
        knot.sides = Pick(AllSides);
        knot.slot = AnySlot();
        knot.next = AnyKnot();
        knot.Other = AnyKnot();
    }

    void FillHolder(Holder holder)
    {
        Func<string> name = () => "name" + AnyNumber();
        Func<List<Knot>> list = () => Container(() => Some(AnyKnot).ToList());
        holder.array = Container(() => Some(AnyKnot));
        holder.grid = Container(() =>
            new[,]
            {
                { AnySlot(), AnySlot(), AnySlot() },
                { AnySlot(), AnySlot(), AnySlot() },
            }
        );
        holder.list = list();
        holder.chain = Container(() => new LinkedList<Knot>(Some(AnyKnot)));
        holder.queue = Container(() => new Queue<Slot>(Some(AnySlot)));
        holder.stack = Container(() => new Stack<Shade>(Some(() => Pick(Shades))));
        holder.set = Container(() => new HashSet<string>(Some(name)));
        holder.sorted = Container(() => new SortedSet<int>(Some(AnyNumber)));
        holder.byName = Container(() => Map(name, AnyKnot));
        holder.byNumber = Container(() => new SortedDictionary<int, List<Knot>>(Map(AnyNumber, list)));
        holder.byShade = Container(() => Map(() => Pick(Shades), AnyNumber));
        holder.pair = ValueTuple.Create(AnyNumber(), AnyKnot());
    }

    void FillSecretive(Secretive secretive, object[] hidden)
    {
        foreach (Knot listener in Some(() => Pick(knots)))
            secretive.Listen(listener.Count);
        for (int i = 0; i < hidden.Length; i++)
        {
            hidden[i] = AnyObject();
            containers.Add(hidden[i]);
        }
    }

    object AnyValue() => containers.Count > 0 && random.Next(2) == 0 ? Pick(containers) : AnyKnot();

    Dictionary<Knot, object> ByKnot() => Map(() => Pick(knots), AnyValue);

    Dictionary<Shade, object> ByShade() => Map(() => Pick(Shades), AnyValue);

    object AnyObject()
    {
        Func<object>[] makers =
        {
            () => AnySlot(),
            () => Closure(AnyKnot(), AnyNumber()),
            () => Tuple.Create(AnyValue(), AnySlot()),
            () => Some(AnyValue),
            () => new ArrayList(Some(AnyValue)),
            () => new ObservableCollection<object>(Some(AnyValue)),
            () => Some(AnyValue).ToList().AsReadOnly(),
            () => ByKnot(),
            () => Map(() => ValueTuple.Create(Pick(Shades), Pick(knots)), AnyValue),
            () => new HashSet<Knot>(ByKnot().Keys),
            () => new Hashtable(ByKnot()),
            () => new SortedList<Shade, object>(ByShade()),
            () => new SortedDictionary<Shade, object>(ByShade()),
            () => new ConcurrentDictionary<Knot, object>(ByKnot()),
            () => new ConcurrentQueue<object>(Some(AnyValue)),
            () => new ConcurrentStack<Slot>(Some(AnySlot)),
            () => new ConcurrentBag<Knot>(Some(AnyKnot)),
            () => Some(() => Pick(knots)).ToLookup(knot => knot, _ => AnyValue()),
#if NET
            () => AnyRow(),
            () => Some(AnyValue).ToImmutableArray(),
            () => Some(AnyValue).ToImmutableList(),
            () => ImmutableQueue.CreateRange(Some(AnySlot)),
            () => ImmutableStack.CreateRange(Some(AnyKnot)),
            () => ByKnot().ToImmutableDictionary(),
            () => ByKnot().Keys.ToImmutableHashSet(),
            () => ByShade().ToImmutableSortedDictionary(),
            () => ByKnot().ToFrozenDictionary(),
            () => ByShade().ToFrozenDictionary(),
            () => ByKnot().Keys.ToFrozenSet(),
            () => Some(() => "name" + AnyNumber()).ToFrozenSet(),
            () => new OrderedDictionary<Knot, object>(ByKnot()),
#endif
        };
        return Pick(makers)();
    }

    static Func<int> Closure(Knot knot, int offset) => () => knot.number + offset;

#if NET
    Row AnyRow()
    {
        var row = new Row();
        foreach (ref Knot knot in row)
            knot = AnyKnot();
        return row;
    }
#endif
}
