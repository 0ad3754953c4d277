using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using System.Collections.Specialized;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.RegularExpressions;
using Plait;
#if NET
using System.Collections.Frozen;
using System.Collections.Immutable;
#endif

// The edit gives the members other numbers, and turns their order round.
public enum Ore
{
#if EDITED
    Coal = 3,
    Gold = 700,
    Tin = 90000,
#else
    Tin,
    Gold,
#endif
}

// It is hashed by its address, which no reload keeps.
public class Crate
{
    public int number;

    public override string ToString() => number.ToString();
}

public unsafe struct Packet
{
    public fixed short words[5];
}

#if NET
[InlineArray(3)]
public struct Shelf
{
    Crate first;
}
#endif

public class Store : Entity
{
    const int Count = 6;

    Crate[] crates;
    ILookup<Crate, int> lookup;
    ILookup<Ore, int> byOre;
    SortedSet<Ore> sortedOres;
    SortedSet<int> numbers;
    SortedSet<int> view;
    Hashtable caseless;
    ConcurrentDictionary<string, int> concurrentCaseless;
    NameValueCollection headers;
    BlockingCollection<int> blocking;
    ObservableCollection<int> observable;
    ConditionalWeakTable<Crate, string> notes;
    WeakReference<Crate> weak;
    Encoding encoding;
    Lazy<Crate> made;
    Lazy<Crate> unmade;
    Regex word;
    Packet packet;
    int changes;
#if NET
    FrozenDictionary<Ore, int> frozenOres;
    ImmutableSortedSet<Ore> immutableOres;
    ImmutableDictionary<string, int> immutableCaseless;
    PriorityQueue<string, Ore> queue;
    Shelf shelf;
#endif

    // For each loop, what it has seen and what it should have.
    readonly List<List<string>> seen = new List<List<string>>();
    readonly List<string> expected = new List<string>();

    void OnCreate()
    {
        crates = Enumerable.Range(0, Count).Select(n => new Crate { number = n }).ToArray();
        Fill();
        StartLoops();
    }

    unsafe void Fill()
    {
        Ore[] ores = { Ore.Tin, Ore.Gold };
        lookup = crates.ToLookup(crate => crate, crate => crate.number);
        byOre = ores.ToLookup(ore => ore, ore => 1);
        sortedOres = new SortedSet<Ore>(ores);
        numbers = new SortedSet<int> { 1, 2, 3, 4 };
        view = numbers.GetViewBetween(2, 3);
        caseless = new Hashtable(StringComparer.OrdinalIgnoreCase) { { "Key", 1 } };
        concurrentCaseless = new ConcurrentDictionary<string, int>(StringComparer.OrdinalIgnoreCase)
        {
            ["Key"] = 1,
        };
        headers = new NameValueCollection { { "Key", "value" } };
        blocking = new BlockingCollection<int>(2) { 5, 6 };
        observable = new ObservableCollection<int>();
        observable.CollectionChanged += (sender, change) => changes++;
        notes = new ConditionalWeakTable<Crate, string>();
        notes.Add(crates[0], "fragile");
        weak = new WeakReference<Crate>(crates[1]);
        encoding = Encoding.UTF8;
        made = new Lazy<Crate>();
        made.Value.number = 9;
        unmade = new Lazy<Crate>(() => crates[3]);
        word = new Regex("^[a-z]+$", RegexOptions.IgnoreCase);
        var filled = new Packet();
        filled.words[4] = 44;
        packet = filled;
#if NET
        frozenOres = ores.ToFrozenDictionary(ore => ore, ore => 1);
        immutableOres = ores.ToImmutableSortedSet();
        immutableCaseless = ImmutableDictionary
            .Create<string, int>(StringComparer.OrdinalIgnoreCase)
            .Add("Key", 1);
        queue = new PriorityQueue<string, Ore>(new[] { ("tin", Ore.Tin), ("gold", Ore.Gold) });
        shelf[2] = crates[2];
#endif
    }

#if EDITED
    unsafe void Verify()
    {
        Expect.That(crates.All(crate => lookup[crate].Single() == crate.number) && byOre.Contains(Ore.Gold));
        Expect.That(sortedOres.Min == Ore.Gold && sortedOres.Contains(Ore.Tin));
        Expect.Equal("2 3", string.Join(" ", view));
        Expect.That(view.Remove(2) && !numbers.Contains(2) && numbers.Add(2));
        Expect.That(
            caseless.ContainsKey("KEY") && concurrentCaseless.ContainsKey("KEY") && headers["KEY"] == "value"
        );
        Expect.That(!blocking.TryAdd(7) && blocking.TryAdd(blocking.Take()) && blocking.Sum() == 11);
        observable.Add(1);
        Expect.Equal(observable.Count, changes);
        Expect.That(notes.TryGetValue(crates[0], out string note) && note == "fragile");
        Expect.That(weak.TryGetTarget(out Crate target) && target == crates[1] && encoding == Encoding.UTF8);
        Expect.That(made.Value.number == 9 && unmade.Value == crates[3] && word.IsMatch("Word"));
        Packet copy = packet;
        Expect.Equal(44, (int)copy.words[4]);
#if NET
        Expect.That(frozenOres.ContainsKey(Ore.Tin) && !frozenOres.ContainsKey(Ore.Coal));
        Expect.That(immutableOres[0] == Ore.Gold && immutableCaseless.ContainsKey("KEY"));
        Expect.That(queue.Peek() == "gold" && shelf[2] == crates[2] && shelf[1] == null);
#endif
    }
#endif

    void StartLoops()
    {
        // A removal leaves a gap in these.
        var gone = new Crate();
        Dictionary<Crate, int> map = new[] { gone }
            .Concat(crates)
            .ToDictionary(crate => crate, crate => crate.number);
        var set = new HashSet<Crate>(map.Keys);
        map.Remove(gone);
        set.Remove(gone);
        StartCoroutine(LoopOverStruct(map));

        var table = new Hashtable(map);
        var ordered = new OrderedDictionary();
        foreach (Crate crate in crates)
            ordered.Add(crate, 1);
        Dictionary<int, int> plain = map.Values.ToDictionary(number => number);

        Loop(map);
        Loop(map.Keys);
        Loop(map.Values.Where(number => number != 3));
        Loop(set);
        Loop(table.Keys);
        Loop(ordered.Keys);
        Loop(crates);
        Loop(crates.Concat(crates).Concat(crates).Distinct());
        Loop(crates.OrderByDescending(crate => crate.number));
        Loop(lookup.Select(group => group.Key));
        Loop(new LinkedList<Crate>(crates));
        Loop(new Queue<Crate>(crates));
        Loop(new Stack<Crate>(crates));
        Loop(new SortedSet<int>(plain.Keys));
        Loop(new SortedList<int, int>(plain));
        Loop(new SortedDictionary<int, int>(plain).Values);
        Loop(new ConcurrentDictionary<Crate, int>(map));
        Loop(new ConcurrentQueue<Crate>(crates));
        Loop(new ConcurrentStack<Crate>(crates));
        Loop(new ConcurrentBag<Crate>(crates));
#if NET
        Loop(new OrderedDictionary<Crate, int>(map));
        Loop(map.ToImmutableDictionary());
        Loop(map.ToImmutableDictionary().ToBuilder());
        Loop(set.ToImmutableHashSet());
        Loop(plain.ToImmutableSortedDictionary());
        Loop(crates.ToImmutableList());
        Loop(crates.ToImmutableArray());
        Loop(map.ToFrozenDictionary());
        Loop(set.ToFrozenSet());
#endif
    }

    List<string> BeginLoop(IEnumerable items)
    {
        expected.Add(string.Join(" ", items.Cast<object>()));
        seen.Add(new List<string>());
        return seen.Last();
    }

    void Loop(IEnumerable items) => StartCoroutine(LoopOver(items, BeginLoop(items)));

    static IEnumerator LoopOver(IEnumerable items, List<string> log)
    {
        foreach (object item in items)
        {
            log.Add(item.ToString());
            yield return null;
        }
    }

    IEnumerator LoopOverStruct(Dictionary<Crate, int> map)
    {
        List<string> log = BeginLoop(map);
        foreach (KeyValuePair<Crate, int> entry in map)
        {
            log.Add(entry.ToString());
            yield return null;
        }
    }

    void VerifyLoops()
    {
        for (int i = 0; i < seen.Count; i++)
            Expect.Equal(i + ": " + expected[i], i + ": " + string.Join(" ", seen[i]));
    }
}
