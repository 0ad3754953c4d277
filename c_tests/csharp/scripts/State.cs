using System;
using System.Collections.Generic;
using System.IO;
using Plait;

public enum Stance
{
    Idle,
    Walk,
    Run,
}

public struct Step
{
    public Vector3 to;
    public Stance stance;
}

public class Node
{
    public string name;
    public Node next;

    // Node's new fields
    public virtual string Greet() => "old " + name;
}

// Stands for an object that frees something of the engine's.
public class Claim
{
    public string path;

    ~Claim()
    {
        File.Delete(path);
    }
}

public static class Score
{
    public static int total;
    public static readonly List<string> log = new List<string>();
    public static int limit = 10;
    public static event Action<int> Scored;

    public static void Add(int points) => Scored?.Invoke(points);
}

public static class Pool<T>
{
    public static int made;
}

public class Keeper : Entity
{
    public float speed = 2;
    public int changing = 1;
    public int reloads;
    public Keeper friend;

    // Keeper's new fields
    int hidden,
        heard;
    string text;
    Stance stance;
    Step step;
    List<Step> path;
    Dictionary<Node, int> visits;
    Dictionary<string, Stance> stances;
    HashSet<Entity> seen;
    Queue<int> queue;
    int[,] grid;
    Node ring,
        alias,
        chain;
    Body body;
    Random dice;
    Func<int, int> scale;
    Stream stream;
    Claim claim;
    string Motto { get; set; }

    void OnCreate() => Log.Info("created");

    void OnReload() => reloads++;

    void Hear(int points) => heard += points;

    string OnPing() => "old";

    void Fill(string file)
    {
        claim = new Claim { path = file };
        hidden = 7;
        text = "你好 \ud800";
        Motto = "onward";
        stance = Stance.Run;
        step = new Step { to = Vector3.One, stance = Stance.Walk };
        path = new List<Step> { step };
        alias = ring = new Node { name = "a" };
        ring.next = new Node { name = "b", next = ring };
        for (int i = 0; i < 20000; i++)
            chain = new Node { next = chain };
        visits = new Dictionary<Node, int> { { ring, 1 }, { ring.next, 2 } };
        stances = new Dictionary<string, Stance>(StringComparer.OrdinalIgnoreCase) { { "Fast", Stance.Run } };
        seen = new HashSet<Entity> { friend, new Entity(9) };
        queue = new Queue<int>(new[] { 1, 2 });
        grid = new[,]
        {
            { 1, 2 },
            { 3, 4 },
        };
        body = GetComponent<Body>();
        dice = new Random(5);
        dice.Next();
        int factor = 3;
        scale = n => n * factor;
        stream = new MemoryStream();
        Score.total = 40;
        Score.log.Add("first");
        Score.Scored += Hear;
        Pool<Node>.made = 6;
        Game.Keep(new Func<string>(OnPing));
    }

    void Verify()
    {
        Expect.Equal((7, "你好 \ud800", "onward", Stance.Run), (hidden, text, Motto, stance));
        Expect.Equal((Vector3.One, Stance.Walk, Stance.Walk), (step.to, step.stance, path[0].stance));
        Expect.That(ring.next.next == ring && alias == ring && ring.Greet() == "new a");
        int length = 0;
        for (Node node = chain; node != null; node = node.next)
            length++;
        Expect.Equal(
            (20000, 2, Stance.Run, 1, 3),
            (length, visits[ring.next], stances["FAST"], queue.Peek(), grid[1, 0])
        );
        Expect.That(
            ReferenceEquals(friend, new Entity(2).As<Keeper>())
                && seen.SetEquals(new[] { friend, new Entity(9) })
        );
        Expect.Equal(55, body.I32);
        var fresh = new Random(5);
        fresh.Next();
        Expect.Equal((fresh.Next(), 6), (dice.Next(), scale(2)));
        Expect.That(stream == null && File.Exists(claim.path));
        Expect.Equal((40, "first", 20, 6), (Score.total, Score.log[0], Score.limit, Pool<Node>.made));
        Score.Add(5);
        Expect.Equal(5, heard);
        // Keeper's new checks
    }
}
