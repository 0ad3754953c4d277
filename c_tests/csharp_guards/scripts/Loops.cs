using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Plait;

class Plain : Entity
{
    void OnUpdate()
    {
        while (true) { } // here
    }
}

class Counted : Entity
{
    long sum;
    int[] numbers = new int[100];

    void OnUpdate()
    {
        for (int i = 0; i < numbers.Length; i++) // here
        {
            sum += numbers[i]; // here
            if (i == 50)
                i = 0; // here
        }
    }
}

class NarrowCounter : Entity
{
    long sum;

    void OnUpdate()
    {
        for (byte i = 0; i < Limit; i++) // here
            sum++; // here
    }

    static int Limit => 300;
}

class WrongCounter : Entity
{
    long sum;

    void OnUpdate()
    {
        for (int i = 0, j = 0; i < 10; j++) // here
            sum += j; // here
    }
}

class LongCount : Entity
{
    public double sum;

    void OnUpdate()
    {
        double total = 1;
        for (int i = 0; i < int.MaxValue; i++) // here
            total = Math.Sqrt(total + i); // here
        sum = total;
    }
}

class Steps : Entity
{
    long sum;
    protected virtual int Step => 0;

    void OnUpdate()
    {
        int step = Step,
            bound = int.MaxValue;
        for (int i = 0; i < bound; i += step) // here
            sum++; // here
    }
}

class StepsPastTheEnd : Steps
{
    protected override int Step => 1 << 20;
}

class CountsToTheLast : Entity
{
    long sum;

    void OnUpdate()
    {
        for (int i = int.MaxValue - 5; i <= int.MaxValue; i++) // here
            sum++; // here
    }
}

class SkipsTheStep : Entity
{
    void OnUpdate()
    {
        int i = 0;
        while (i < 10) // here
        {
            if (i == 5)
                continue; // here
            i++; // here
        }
    }
}

/// <summary>
/// Loops that the weaver cuts into strips, each of which must still take exactly its turns.
/// </summary>
static class Strips
{
    static long Up(int from, int to)
    {
        long sum = 0;
        for (int i = from; i < to; i++)
            sum += i;
        return sum;
    }

    static long Through(int from, int to)
    {
        long sum = 0;
        for (int i = from; i <= to; i++)
            sum += i;
        return sum;
    }

    static long By(int from, int to, int step)
    {
        long sum = 0;
        for (int i = from; i < to; i += step)
            sum += i;
        return sum;
    }

    static long While(int to, long most)
    {
        long sum = 0;
        int i = 0;
        while (i < to && sum < most)
        {
            sum += i;
            i++;
        }
        return sum;
    }

    static long Elements(int count)
    {
        var halves = new float[count];
        for (int i = 0; i < halves.Length; i++)
        {
            if (i % 2 == 0)
                continue;
            halves[i] = 0.5f;
        }
        Vector3 sum = default(Vector3);
        double total = 0;
        for (int round = 0; round < 20; round++)
            foreach (float half in halves)
            {
                sum += new Vector3(0, half, 0);
                total += half;
            }
        return (long)(sum.Y + total);
    }
}

class Jumps : Entity
{
    int state;

    void OnUpdate()
    {
        again:
        switch (state++ % 3) // here
        {
            case 0:
                goto again; // here
            case 1:
                goto case 0; // here
            default:
                goto again; // here
        }
    }
}

class CatchesAll : Entity
{
    void OnUpdate()
    {
        while (true) // here
        {
            try
            {
                while (true) { } // here
            }
            catch { }
        }
    }
}

class CatchesWithFilter : Entity
{
    public int caught;

    void OnUpdate()
    {
        while (true) // here
        {
            try
            {
                while (true) { } // here
            }
            catch (Exception e) when (e != null)
            {
                caught++;
            }
        }
    }
}

class ReplacesItsHalt : Entity
{
    void OnUpdate()
    {
        while (true) // here
        {
            try
            {
                try
                {
                    while (true) { } // here
                }
                finally
                {
                    throw new Exception("other");
                }
            }
            catch (Exception) { }
        }
    }
}

class InFinally : Entity
{
    void OnUpdate()
    {
        try
        {
            throw new Exception("first");
        }
        finally
        {
            while (true) { } // here
        }
    }
}

class InEveryFinally : Entity
{
    void OnUpdate() => Nest(200);

    void Nest(int depth)
    {
        try
        {
            while (depth == 0) { } // here
            Nest(depth - 1); // here
        }
        finally
        {
            while (true) { }
        }
    }
}

class CleansUp : Entity, IDisposable
{
    static readonly object gate = new object();
    public int cleaned;

    public void Dispose()
    {
        for (int i = 0; i < 10; i++)
            cleaned += i.ToString().Length;
    }

    void OnUpdate()
    {
        lock (gate)
            using (this)
                while (true) { } // here
    }

    static bool IsLocked() => Monitor.IsEntered(gate);
}

class Exponential : Entity
{
    static long Fib(int n)
    {
        return n < 2 ? n : Fib(n - 1) + Fib(n - 2); // here
    }

    void OnUpdate() => Fib(100);
}

class InComparer : Entity
{
    void OnUpdate()
    {
        try
        {
            new List<int> { 2, 1 }.Sort(
                (a, b) =>
                {
                    while (true) { } // here
                }
            );
        }
        catch (InvalidOperationException) { }
    }
}

class InLibrarysLoop : Entity
{
    static IEnumerable<int> Ones()
    {
        while (true) // here
            yield return 1; // here
    }

    void OnUpdate() => Ones().Any(one => one == 2); // here
}

class InInlineTask : Entity
{
    void OnUpdate() =>
        new Task(() =>
        {
            while (true) { } // here
        }).RunSynchronously(TaskScheduler.Default);
}

class InAsync : Entity
{
    public bool wentOn;

    async Task Work()
    {
        while (ID != 0) { } // here
        await Task.Yield();
    }

    void OnUpdate()
    {
        Work().GetHashCode();
        wentOn = true;
    }
}

class AfterAwait : Entity
{
    async void OnCreate()
    {
        await Task.Yield();
        while (true) { } // here
    }
}

class InCoroutine : Entity
{
    void OnCreate() => StartCoroutine(Work());

    IEnumerator Work()
    {
        yield return null;
        while (true) { } // here
    }
}

class AroundEngine : Entity
{
    void OnUpdate()
    {
        while (true) // here
        {
            try
            {
                Host.Nothing(); // here
            }
            catch (EngineException) { }
        }
    }
}

class AroundOtherScript : Entity
{
    void Spin()
    {
        while (true) { } // here
    }

    void OnUpdate()
    {
        while (true) // here
        {
            try
            {
                Call(ID, "Spin"); // here
            }
            catch (EngineException) { }
        }
    }
}

class InProperty : Entity
{
    public int Health
    {
        get { while (true) { } } // here
        set { while (true) { } } // here
    }
}

class InMessageOfException : Entity
{
    class Odd : Exception
    {
        public override string Message
        {
            get { while (true) { } }
        }
    }

    void OnUpdate()
    {
        throw new Odd(); // here
    }
}

class InStaticConstructor : Entity
{
    static class Table
    {
        public static int Size;

        static Table()
        {
            while (Size == 0) { } // here
        }
    }

    void OnUpdate() => Table.Size++;
}

class InParallel : Entity
{
    void OnUpdate()
    {
        try
        {
            Parallel.For(
                0,
                8,
                i =>
                {
                    while (true) { } // here
                }
            );
        }
        catch { }
    }
}

class WaitsForTask : Entity
{
    void OnUpdate()
    {
        try
        {
            Task.Run(() =>
                {
                    while (true) { } // here
                })
                .Wait();
        }
        catch { }
    }
}

class SleepsForEver : Entity
{
    void OnUpdate()
    {
        Thread.Sleep(Timeout.Infinite); // here
    }
}

class SleepsForLong : Entity
{
    void OnUpdate()
    {
        Thread.Sleep(TimeSpan.FromHours(1)); // here
    }
}

static class Background
{
    static readonly Task work = Task.Run(() =>
    {
        while (true)
            Thread.Yield();
    });

    static bool IsRunning() => !work.IsCompleted;
}

static class Direct
{
    static void Spin()
    {
        while (true) { } // here
    }

    static void Swallowed() => new Task(Spin).RunSynchronously(TaskScheduler.Default);

    static IEnumerable<int> Endless()
    {
        int last = 0;
        while (true) // here
            if (last++ == 0) // here
                yield return last; // here
            else
                last = 1; // here
    }
}
