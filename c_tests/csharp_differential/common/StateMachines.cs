using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

partial class Programs
{
    [Program]
    void Iterators()
    {
        foreach (int step in Steps(Pass(5)))
        {
            Show(step);
            if (step == 2)
                break;
        }
        ShowAll(Tree(Pass(3)));
        ShowFailure(() => Steps(-1).Count());
    }

    IEnumerable<int> Steps(int count)
    {
        try
        {
            if (count < 0)
                throw new FormatException();
            for (int i = 0; i < count; i++)
            {
                try
                {
                    yield return i;
                }
                finally
                {
                    Show("after " + i);
                }
            }
        }
        finally
        {
            Show("disposed");
        }
    }

    static IEnumerable<int> Tree(int depth)
    {
        if (depth == 0)
            yield break;
        foreach (int left in Tree(depth - 1))
            yield return left;
        yield return depth;
        foreach (int right in Tree(depth - 1))
            yield return right;
    }

    // Mono's compiler builds an async lambda in an iterator wrongly if it captures nothing but `this`.
    [Program]
    void Awaits()
    {
        int count = Pass(4);
        ShowLater(() => SumLater(gate, count));
        ShowLater(async () => 1 + await Later(gate, count) * await Task.FromResult(5));
        ShowLater(() => AwaitsInHandlers(gate));
    }

    static async Task<T> Later<T>(Gate own, T value)
    {
        await own;
        return value;
    }

    static async Task<int> SumLater(Gate own, int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += await Later(own, i).ConfigureAwait(false);
        return count == 0 ? 0 : sum + await SumLater(own, count - 1);
    }

    async Task<string> AwaitsInHandlers(Gate own)
    {
        try
        {
            await own;
            throw new FormatException();
        }
        catch (FormatException failure) when (failure.InnerException == null)
        {
            await own;
            return failure.GetType().Name;
        }
        finally
        {
            await own;
            Show("finally");
        }
    }

    [Program]
    void FailedTasks()
    {
        Gate own = gate;
        ShowLater<int>(async () =>
        {
            await own;
            throw new FormatException();
        });
        ShowLater<int>(async () =>
        {
            await own;
            throw new OperationCanceledException();
        });
        var source = new TaskCompletionSource<int>();
        Task<int> relayed = RelayFailure(source);
        Show(relayed.Result + Pass(1) + " " + source.Task.Status);
    }

    static async Task<int> RelayFailure(TaskCompletionSource<int> source)
    {
        try
        {
            return await Task.FromException<int>(new FormatException());
        }
        catch (Exception failure)
        {
            source.SetException(failure);
            return -1;
        }
    }

    [Program]
    void AsyncVoidAndOwnAwaiters()
    {
        var own = new Gate();
        Announce(own, Pass(3));
        Show("started");
        own.Open();
    }

    async void Announce(Gate own, int number) => Show(await new Doubling { Gate = own, Number = number });

    struct Doubling : ICriticalNotifyCompletion
    {
        internal Gate Gate;
        internal int Number;

        public Doubling GetAwaiter() => this;

        public bool IsCompleted => false;

        public int GetResult() => Number * 2;

        public void OnCompleted(Action continuation) => Require(false);

        public void UnsafeOnCompleted(Action continuation)
        {
            Require(Number == 3);
            Gate.OnCompleted(continuation);
        }
    }

    [Program]
    void OtherThreads()
    {
        int count = Pass(100),
            sum = 0;
        var thread = new Thread(given => sum = Fibonacci((int)given));
        thread.Start(10);
        thread.Join();
        Parallel.For(0, count, i => Interlocked.Add(ref sum, i));
        var done = new ManualResetEventSlim();
        ThreadPool.QueueUserWorkItem(_ =>
        {
            sum++;
            done.Set();
        });
        done.Wait();
        Show(sum + Task.Run(() => count * 2).ContinueWith(task => task.Result + 1).Result);
        ShowFailure(() => Task.Run(new Action(Fail)).Wait());
    }

    [Program]
    void AsyncLocals()
    {
        var changes = new List<int>();
        var local = new AsyncLocal<int>(change =>
        {
            if (!change.ThreadContextChanged)
                changes.Add(change.CurrentValue);
        });
        local.Value = Pass(4);
        local.Value = 0;
        ShowAll(changes);
    }
}
