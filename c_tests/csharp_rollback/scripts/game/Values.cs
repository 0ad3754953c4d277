using System;
using System.Collections;
using System.Collections.Generic;
using System.Text;
using Plait;

public static class Notes
{
    /// <summary>The runtimes print floats differently, so none is passed as one.</summary>
    public static void Add(params object[] parts) => Game.Note(string.Join(" ", parts));

    public static string Of(IEnumerable items)
    {
        var parts = new List<object>();
        foreach (object item in items)
            parts.Add(item);
        return "[" + string.Join(",", parts) + "]";
    }

    public static long Bits(double number) => BitConverter.DoubleToInt64Bits(number);
}

public enum Mood : byte
{
    Calm,
    Angry,
    Sleepy,
}

[Flags]
public enum Doors
{
    North = 1,
    South = 2,
    East = 4,
}

public interface ICounter
{
    int Next();
}

public struct Counter : ICounter
{
    int count;
    public string Label;

    public int Next() => ++count;
}

public unsafe struct Window
{
    public fixed short Samples[200];
}

public class Link
{
    public Link Next;
    public int Value;
}

public class Box<T>
{
    public static readonly List<T> History = new List<T>();
    public static int Made;
    public T Content;
}

public abstract class Living : Entity
{
    int age = 3;

    protected int Grow() => ++age;
}

public class Values : Living
{
    static readonly Lazy<Link> shared = new Lazy<Link>(() => new Link { Value = 4 });
    static readonly StringBuilder scratch = new StringBuilder();
    static int frames;
    static string Title { get; set; } = "first";

    int age;
    float speed = 0.1f;
    double distance;
    ulong large = ulong.MaxValue - 40;
    char letter = 'a';
    bool isOn;
    decimal money = 1.50m;
    string half = "\ud800";
    Mood mood;
    Doors doors;
    int? maybe;
    Vector3 position;
    Quaternion turn = Quaternion.Identity;
    TimeSpan time;
    DateTime date = new DateTime(2020, 1, 1);
    object anything;
    Type type = typeof(int);
    Counter counter;
    ICounter boxed = new Counter { Label = "boxed" };
    ICounter sameBox;
    Window window;
    Link ring = new Link();
    Box<Mood> box = new Box<Mood>();
    Tuple<int, Link> tuple;
    ValueTuple<string, KeyValuePair<int, Counter>> pair;
    readonly Random random = new Random(7);
    readonly StringBuilder text = new StringBuilder();
    readonly BitArray bits = new BitArray(5);
    readonly int[,] grid = new int[2, 3];
    readonly Counter[] counters = new Counter[2];

    [NonSerialized]
    int hidden;

    public long Score { get; private set; }

    void OnCreate()
    {
        ring.Next = ring;
        sameBox = boxed;
    }

    void OnUpdate()
    {
        frames++;
        ChangeScalars();
        ChangeObjects();
        Notes.Add(frames, Title, Grow(), age, Notes.Bits(speed), Notes.Bits(distance), large, letter, isOn);
        Notes.Add(
            money,
            (int)half[0],
            mood,
            doors,
            maybe,
            Notes.Bits(position.X),
            Notes.Bits(turn.W),
            hidden
        );
        Notes.Add(time, date.Ticks, Score, anything?.GetType().Name, type.Name, box.Content, Box<Mood>.Made);
        Notes.Add(counter.Next(), boxed.Next(), sameBox.Next(), counters[frames % 2].Next(), ring.Next.Value);
        Notes.Add(random.Next(1000), text, Notes.Of(bits), Notes.Of(grid), tuple.Item2 == ring, pair.Item1);
    }

    unsafe void ChangeScalars()
    {
        Title = frames % 3 == 0 ? "first" : "title " + frames;
        age += 2;
        speed = speed * 1.1f + 0.3f;
        distance += speed / 3.0;
        large++;
        letter++;
        isOn = !isOn;
        money += 0.25m;
        mood = (Mood)(frames % 4);
        doors = (Doors)(frames % 16);
        maybe = isOn ? frames : (int?)null;
        position = (position + new Vector3(0.3f, 1, speed)).ClampLength(5);
        turn = Quaternion.Slerp(turn, Quaternion.FromEuler(position), 0.3f);
        time += TimeSpan.FromTicks(frames);
        date = date.AddDays(1);
        hidden += 5;
        Score += frames;
        fixed (short* samples = window.Samples)
            Notes.Add(samples[frames % 3] += (short)frames);
    }

    void ChangeObjects()
    {
        object[] things =
        {
            1,
            2L,
            3f,
            4.0,
            "five",
            Mood.Angry,
            'c',
            new Counter(),
            new Entity(9),
            this,
            null,
        };
        anything = things[frames % things.Length];
        type = isOn ? typeof(List<Link>) : typeof(Mood[]);
        ring.Next = new Link { Next = ring.Next, Value = ring.Next.Value + frames };
        box.Content = mood;
        Box<Mood>.Made++;
        if (frames > 3)
            Box<string>.History.Add(Title);
        if (frames > 5)
            shared.Value.Value += frames;
        Notes.Add(
            Box<string>.History.Count,
            shared.IsValueCreated ? shared.Value.Value : -1,
            scratch.Append(frames).Append(text)
        );
        scratch.Clear();
        Notes.Add(tuple?.Item1, pair.Item2.Value.Next(), pair.Item2.Value.Label);
        tuple = Tuple.Create(frames, ring);
        counter.Label = "label " + frames;
        pair = ValueTuple.Create(pair.Item1 + "x", new KeyValuePair<int, Counter>(frames, counter));
        text.Append(letter);
        bits[frames % 5] = !bits[frames % 5];
        grid[frames % 2, frames % 3] += frames;
    }
}
