using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

partial class Programs
{
    [Program]
    void Patterns()
    {
        object[] things = [Pass(5), -1, "text", new[] { 1, 2, 3 }, (1, "one"), new Point(0, 4), null, 2.5];
        foreach (object thing in things)
        {
            Show(
                "is "
                    + thing switch
                    {
                        int and > 0 and < 10 => "digit",
                        int number when number < Pass(0) => "negative",
                        string { Length: var length } => "text " + length,
                        int[] and [1, .. var rest] => "list " + rest.Length,
                        (int count, string name) => name + count,
                        Point(0, var y) => "axis " + y,
                        null => "null",
                        _ => "other",
                    }
            );
        }
    }

    record Point(int X, int Y);

    [Program]
    void RecordsAndTuples()
    {
        var point = new Point(Pass(1), 2);
        var (x, y) = point with { Y = 5 };
        (x, y) = (y, x);
        var size = new Size(x, y) with { Unit = "m" };
        var item = new Item(Pass(3)) { Name = " lamp " };
        item?.Weight += 2;
        Show($"{point} {size} {point == new Point(1, 2)} {(x, y) == (5, 1)} [{item.Name}] {item.Weight}");
    }

    readonly record struct Size(int Width, int Height)
    {
        public string Unit { get; init; }
    }

    class Item(int weight)
    {
        public required string Name
        {
            get;
            init => field = value.Trim();
        }
        public int Weight { get; set; } = weight;
    }

    [Program]
    void InterfacesWithCode()
    {
        INamed named = new Lamp();
        Show(named.Greeting + Pass(2));
        Show("abc".Twice + 2.Squared() + Hidden.Number());
        Show(typeof(Lamp).GetCustomAttribute<KindAttribute<int>>().Value);
    }

    interface INamed
    {
        string Greeting => "a " + GetType().Name;
    }

    class KindAttribute<T>(T value) : Attribute
    {
        internal T Value => value;
    }

    [Kind<int>(4)]
    class Lamp : INamed { }

    [Program]
    void LocalFunctions()
    {
        int calls = 0;
        int Count(int n) => n == 0 ? calls : Count(n - 1) + ++calls;
        static IEnumerable<T> Twice<T>(T item)
        {
            yield return item;
            yield return item;
        }
        var scale = (int n, int by = 3) => n * by;
        using var scope = new System.IO.StringWriter();
        var guard = new Lock();
        lock (guard)
            scope.Write(Count(Pass(4)) + scale(2));
        ShowAll(Twice(scope));
    }

    [Program]
    void AsyncStreams()
    {
        int last = Pass(2);
        ShowLater(async () =>
        {
            int sum = 0;
            await using var closing = new Closing(this, gate);
            await foreach (int number in Numbers(gate).WithCancellation(new CancellationTokenSource().Token))
            {
                sum += await Doubled(gate, number);
                if (number == last)
                    break;
            }
            return sum;
        });
        ShowLater(async () =>
        {
            await foreach (int number in Numbers(gate))
                Show(number);
            return 0;
        });
    }

    async IAsyncEnumerable<int> Numbers(Gate own, [EnumeratorCancellation] CancellationToken token = default)
    {
        try
        {
            for (int i = 0; i < 4 && !token.IsCancellationRequested; i++)
            {
                await own;
                yield return i;
            }
            throw new FormatException();
        }
        finally
        {
            await own;
            Show("stream ended");
        }
    }

#if NET
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
#endif
    static async ValueTask<int> Doubled(Gate own, int number)
    {
        if (number % 2 == 0)
            await own;
        return number * 2;
    }

    class Closing(Programs owner, Gate own) : IAsyncDisposable
    {
        public async ValueTask DisposeAsync()
        {
            await own;
            owner.Show("closed");
        }
    }
}

static class Extensions
{
    extension(string text)
    {
        internal string Twice => text + text;
    }

    internal static int Squared(this int number) => number * number;
}

static class Hidden
{
    internal static int Number() => new OfThisFile().Later().Result;
}

file class OfThisFile
{
    static readonly List<int> numbers = [7];

    internal async Task<int> Later() =>
        await Task.Run(() => numbers[0] + GetHashCode() * 0).ConfigureAwait(false);
}
