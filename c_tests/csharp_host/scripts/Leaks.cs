using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Plait;

class Link
{
    public Link next;
    public long a,
        b,
        c,
        d,
        e,
        f;
}

static class Collector
{
    static int Count() => GC.CollectionCount(GC.MaxGeneration);
}

static class Registry
{
    public static readonly Dictionary<int, byte[]> Seen = new Dictionary<int, byte[]>();
    public static Link Chain;

    static void Leak()
    {
        Seen.Add(Seen.Count, new byte[30000]); // here
    }

    static int Churn() => Seen.Count + Enumerable.Range(0, 20).Sum(_ => new byte[5000].Length);
}

// ---- innocents ----

class MakesGarbage : Entity
{
    public int size = 5000;
    byte[] last;

    void OnUpdate()
    {
        for (int i = 0; i < 20; i++)
            last = new byte[size];
        last[0] = 1;
    }
}

class HoldsLevel : Entity
{
    public readonly byte[][] tiles = Enumerable.Range(0, 170).Select(_ => new byte[100000]).ToArray();
}

class ReadsStatics : Entity
{
    void OnUpdate()
    {
        (Registry.Seen.Count + " " + Registry.Chain).ToString();
    }
}

class Walks : Entity
{
    public bool leaks;
    readonly List<byte[]> path = Enumerable.Range(0, 10).Select(_ => new byte[8]).ToList();

    void OnUpdate()
    {
        if (leaks)
            path.Add(new byte[50000]); // here
    }
}

// ---- leakers ----

class IntoList : Entity
{
    readonly List<string> history = new List<string>();

    void OnUpdate()
    {
        for (int i = 0; i < 100; i++) // here
            history.Add(new string('x', 100)); // here
    }
}

class IntoNumbers : Entity
{
    readonly List<double> samples = new List<double>();

    void OnUpdate()
    {
        for (int i = 0; i < 5000; i++) // here
            samples.Add(i); // here
    }
}

class IntoStruct : Entity
{
    struct State
    {
        public Queue<byte[]> Frames;
    }

    State state = new State { Frames = new Queue<byte[]>() };

    void OnUpdate()
    {
        state.Frames.Enqueue(new byte[30000]); // here
    }
}

class IntoChain : Entity
{
    Link first;

    void OnUpdate()
    {
        for (int i = 0; i < 500; i++) // here
            first = new Link { next = first }; // here
    }
}

class InCoroutine : Entity
{
    void OnCreate() => StartCoroutine(Record());

    IEnumerator Record()
    { // here
        for (var kept = new List<byte[]>(); ; kept.Add(new byte[30000])) // here
            yield return null; // here
    }
}

class InAsyncMethod : Entity
{
    async void OnCreate()
    { // here
        for (var kept = new List<byte[]>(); ; kept.Add(new byte[30000])) // here
            await Task.Yield(); // here
    }
}

class Hoards : Entity
{
    void OnUpdate()
    {
        for (var kept = new List<byte[]>(); ; ) // here
            kept.Add(new byte[5000]); // here
    }
}

class Drips : Entity
{
    readonly List<Link> trail = new List<Link>();

    void OnUpdate()
    {
        trail.Add(new Link()); // here
    }
}

class Seeps : Entity
{
    readonly List<byte[]> kept = new List<byte[]>();

    void OnUpdate() => Send(ID, "Keep");

    void Keep()
    {
        kept.Add(new byte[50]); // here
    }
}

class Gulps : Entity
{
    readonly List<byte[]> kept = new List<byte[]>();

    void OnUpdate()
    {
        kept.Add(new byte[500000]); // here
    }
}

class IntoStatic : Entity
{
    void OnUpdate()
    {
        Registry.Seen.Add(Registry.Seen.Count, new byte[30000]); // here
    }
}

class DripsIntoStatic : Entity
{
    void OnUpdate()
    {
        Registry.Chain = new Link { next = Registry.Chain }; // here
    }
}
