using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Plait;

// Code that the library calls where an exception would end the process.

class LoopsInAwaitedMethod : Entity
{
    async Task Think()
    {
        await Task.Delay(10);
        while (true) { } // here
    }

    async Task Plan()
    {
        await Think();
    }

    async void OnCreate()
    {
        await Plan();
    }
}

class RecursesAfterAwaitOnPool : Entity
{
    int Dive(int n)
    {
        return Dive(n + 1) + 1; // here
    }

    async Task<int> Think()
    {
        await Task.Delay(10).ConfigureAwait(false);
        return Dive(0);
    }

    async Task<int> Plan()
    {
        return await Think().ConfigureAwait(false);
    }

    async void OnCreate()
    {
        await Plan();
    }
}

/// <summary>
/// Each task of a long chain resumes the next from its own frame, which would fill any stack.
/// </summary>
class EndsLongChain : Entity
{
    static async Task After(Task before)
    {
        await before.ConfigureAwait(false);
    }

    static Task Chain()
    {
        var first = new TaskCompletionSource<int>();
        Task last = first.Task;
        for (int i = 0; i < 2000; i++)
            last = After(last);
        new Thread(() => first.SetException(new Exception("the first link")), 512 << 10).Start();
        return last;
    }

    async void OnCreate()
    {
        try
        {
            await Chain();
        }
        finally
        {
            Log.Info("ended");
        }
    }
}

class ThrowsInAwaiter : Entity
{
    struct Broken : INotifyCompletion
    {
        public Broken GetAwaiter() => this;

        public bool IsCompleted => false;

        public void GetResult() { }

        public void OnCompleted(Action continuation)
        {
            throw new Exception("awaiter"); // here
        }
    }

    async void OnCreate()
    {
        await new Broken();
    }
}

class LoopsInAwaiter : Entity
{
    class Stuck : ICriticalNotifyCompletion
    {
        public Stuck GetAwaiter() => this;

        public bool IsCompleted => false;

        public void GetResult() { }

        public void OnCompleted(Action continuation) { }

        public void UnsafeOnCompleted(Action continuation)
        {
            while (true) { } // here
        }
    }

    async void OnCreate()
    {
        await new Stuck();
    }
}

class ThrowsInContinuation : Entity
{
    void OnCreate()
    {
        var source = new TaskCompletionSource<int>();
        var awaiter = source.Task.ConfigureAwait(false).GetAwaiter();
        awaiter.OnCompleted(() =>
        {
            throw new Exception("continuation"); // here
        });
        source.SetResult(0);
    }
}

class ThrowsInAsyncLocal : Entity
{
    void OnCreate()
    {
        var local = new AsyncLocal<int>(change =>
        {
            if (change.CurrentValue == 1)
                throw new Exception("changed"); // here
        });
        local.Value = 1;
    }
}

class ThrowsInWaitCallback : Entity
{
    void OnCreate() =>
        ThreadPool.RegisterWaitForSingleObject(
            new ManualResetEvent(true),
            (state, late) =>
            {
                throw new Exception("signalled"); // here
            },
            null,
            -1,
            true
        );
}

class ThrowsInParallel : Entity
{
    async void OnCreate() =>
        await Task.Run(() =>
            Parallel.For(
                0,
                1,
                i =>
                {
                    throw new Exception("parallel"); // here
                }
            )
        );
}

/// <summary>No weaver can see that this gives the thread pool a callback.</summary>
static class Unseen
{
    static volatile bool ran;

    static void Fail(object state)
    {
        try
        {
            throw new Exception("unseen"); // here
        }
        finally
        {
            ran = true;
        }
    }

    static void Start() =>
        typeof(ThreadPool)
            .GetMethod("QueueUserWorkItem", new[] { typeof(WaitCallback) })
            .Invoke(null, new object[] { new WaitCallback(Fail) });

    static bool HasRun() => ran;
}

/// <summary>Its awaits are pending, or about to be, whenever its code is replaced.</summary>
class Polls : Entity
{
    static int turns;

    static async Task Nested(int depth)
    {
        if (depth > 0)
            await Nested(depth - 1);
        else
            await Task.Delay(2);
        Interlocked.Increment(ref turns);
    }

    static async void Forgotten()
    {
        while (true)
            await Nested(1).ConfigureAwait(false);
    }

    static async Task CleansUp(string path)
    {
        try
        {
            System.IO.File.WriteAllText(path + " began", "");
            while (true)
                await Task.Delay(20);
        }
        finally
        {
            System.IO.File.WriteAllText(path + " ended", "");
        }
    }

    void OnCreate()
    {
        Task.Run(async () =>
        {
            while (true)
                await Nested(3);
        });
        Task.Run(async () =>
        {
            while (true)
                await Task.Yield();
        });
        Task.Run(() => Forgotten());
#if NET
        Task.Run(async () =>
        {
            await foreach (int tick in Ticks())
                await new ValueTask(Nested(0));
        });
#endif
    }

#if NET
    static async IAsyncEnumerable<int> Ticks()
    {
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(2));
        while (await timer.WaitForNextTickAsync())
            yield return 0;
    }
#endif

    static int Turns() => turns;

    static void Begin(string path)
    {
        Task.Run(() => CleansUp(path));
    }
}

#if NET
class ThrowsInWorkItem : Entity
{
    class Job : IThreadPoolWorkItem
    {
        public void Execute()
        {
            throw new Exception("job"); // here
        }
    }

    void OnCreate() => ThreadPool.UnsafeQueueUserWorkItem(new Job(), preferLocal: false);
}

class RecursesInWorkItem : Entity
{
    class Job : IThreadPoolWorkItem
    {
        void IThreadPoolWorkItem.Execute()
        {
            ((IThreadPoolWorkItem)this).Execute(); // here
        }
    }

    void OnCreate() => ThreadPool.UnsafeQueueUserWorkItem(new Job(), preferLocal: true);
}

class RecursesInAsyncIterator : Entity
{
    int Dive(int n)
    {
        return Dive(n + 1) + 1; // here
    }

    /// <summary>The halt has a long chain of iterators to pass, none of them on the stack.</summary>
    async IAsyncEnumerable<int> Chain(int length)
    {
        await Task.Yield();
        if (length == 0)
            yield return Dive(0);
        else
            await foreach (int item in Chain(length - 1))
                yield return item;
    }

    async void OnCreate() =>
        await Task.Run(async () =>
        {
            await foreach (int item in Chain(5000)) { }
        });
}

class LoopsInAsyncIterator : Entity
{
    async IAsyncEnumerable<int> Waves()
    {
        await Task.Delay(10);
        yield return 1;
        while (true) { } // here
    }

    async void OnCreate()
    {
        await foreach (int wave in Waves()) { }
    }
}
#endif
