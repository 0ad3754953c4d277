using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Plait;

static class Other
{
    /// <summary>Has another thread take something, and keep it.</summary>
    public static T Holds<T>(T thing, Action<T> take)
    {
        var taken = new ManualResetEventSlim();
        new Thread(() =>
        {
            take(thing);
            taken.Set();
            Thread.Sleep(Timeout.Infinite);
        })
        {
            IsBackground = true,
        }.Start();
        taken.Wait();
        return thing;
    }
}

class Naps : Entity
{
    void OnUpdate() => Thread.Sleep(1);
}

// ---- waits that never end ----

class OnLock : Entity
{
    readonly object gate = Other.Holds(new object(), Monitor.Enter);

    void OnUpdate()
    {
        lock (gate) { } // here
    }
}

class OnTryEnter : Entity
{
    readonly object gate = Other.Holds(new object(), Monitor.Enter);

    void OnUpdate()
    {
        Monitor.TryEnter(gate, TimeSpan.FromHours(1)); // here
    }
}

class OnPulse : Entity
{
    void OnUpdate()
    {
        lock (this) // here
            Monitor.Wait(this); // here
    }
}

class OnJoin : Entity
{
    Thread other;

    OnJoin()
    {
        Other.Holds(0, _ => other = Thread.CurrentThread);
    }

    void OnUpdate()
    {
        other.Join(); // here
    }
}

class OnSemaphore : Entity
{
    void OnUpdate()
    {
        new SemaphoreSlim(0).Wait(); // here
    }
}

class OnEvent : Entity
{
    void OnUpdate()
    {
        new AutoResetEvent(false).WaitOne(); // here
    }
}

class OnHandles : Entity
{
    readonly WaitHandle[] handles = { new Semaphore(0, 1), new ManualResetEvent(false) };

    void OnUpdate()
    {
        WaitHandle.WaitAny(handles); // here
    }
}

class OnMutex : Entity
{
    readonly Mutex mutex = Other.Holds(new Mutex(), each => each.WaitOne());

    void OnUpdate()
    {
        mutex.WaitOne(TimeSpan.FromHours(1)); // here
    }
}

class OnNamedMutex : Entity
{
    readonly Mutex mutex = Other.Holds(
        new Mutex(false, Guid.NewGuid().ToString("N")),
        each => each.WaitOne()
    );

    void OnUpdate()
    {
        mutex.WaitOne(); // here
    }

    void OnDestroy() => mutex.Dispose();
}

class OnReaderLock : Entity
{
    readonly ReaderWriterLockSlim gate = Other.Holds(
        new ReaderWriterLockSlim(),
        each => each.EnterWriteLock()
    );

    void OnUpdate()
    {
        gate.EnterReadLock(); // here
    }
}

class OnBarrier : Entity
{
    void OnUpdate()
    {
        new Barrier(2).SignalAndWait(); // here
    }
}

class OnCollection : Entity
{
    readonly BlockingCollection<int> queue = new BlockingCollection<int> { 1, 2 };

    void OnUpdate()
    {
        queue.GetConsumingEnumerable().Sum(); // here
    }
}

class OnSpinLock : Entity
{
    SpinLock gate = new SpinLock(false);

    void OnUpdate()
    {
        bool first = false,
            second = false;
        gate.Enter(ref first);
        gate.Enter(ref second); // here
    }
}

class OnSpinUntil : Entity
{
    void OnUpdate()
    {
        SpinWait.SpinUntil(() => false); // here
    }
}

class OnSpinWait : Entity
{
    void OnUpdate()
    {
        Thread.SpinWait(int.MaxValue); // here
    }
}

class OnLazy : Entity
{
    readonly Lazy<int> table;

    OnLazy()
    {
        var begun = new ManualResetEventSlim();
        table = new Lazy<int>(() =>
        {
            begun.Set();
            Thread.Sleep(Timeout.Infinite);
            return 1;
        });
        new Thread(() => table.Value.ToString()) { IsBackground = true }.Start();
        begun.Wait();
    }

    void OnUpdate()
    {
        table.Value.ToString(); // here
    }
}

class OnAnyTask : Entity
{
    void OnUpdate()
    {
        Task.WaitAny(new TaskCompletionSource<int>().Task); // here
    }
}

class ThroughReflection : Entity
{
    readonly MethodInfo wait = typeof(CountdownEvent).GetMethod("Wait", Type.EmptyTypes);

    void OnUpdate()
    {
        wait.Invoke(new CountdownEvent(1), null); // here
    } // here
}

class InAsyncMethod : Entity
{
    async void OnCreate()
    {
        await Task.Yield();
        new ManualResetEventSlim().Wait(); // here
    }
}

class Resists : Entity
{
    public int caught,
        cleaned;

    void OnUpdate()
    {
        try
        {
            try
            {
                new SemaphoreSlim(0).Wait(); // here
            }
            catch (ThreadInterruptedException)
            {
                caught++;
            }
            finally
            {
                foreach (int part in Enumerable.Range(1, 2))
                    cleaned += part;
                new SemaphoreSlim(0).Wait();
            }
        }
        catch
        {
            caught++;
        }
    }
}

static class Direct
{
    static void Wait()
    {
        new SemaphoreSlim(0).Wait(); // here
    }
}

// ---- tasks ----

static class Loader
{
    public static async Task<int> After(int milliseconds)
    {
        await Task.Delay(milliseconds);
        return 1;
    }

    public static async Task<int> Twice() => 2 * await After(1);

    public static async Task Soon() => await Task.Yield();
}

class OnResult : Entity
{
    void OnUpdate()
    {
        Loader.After(10).Result.ToString(); // here
    }
}

class OnGetResult : Entity
{
    void OnUpdate()
    {
        Loader.After(10).GetAwaiter().GetResult(); // here
    }
}

class OnYielded : Entity
{
    void OnUpdate()
    {
        Loader.Soon().Wait(); // here
    }
}

class OnLongAwait : Entity
{
    Task<int> loading;

    void OnCreate() => loading = Loader.After(3600000);

    void OnUpdate()
    {
        loading.Wait(); // here
    }
}

class OnAllOfChain : Entity
{
    void OnUpdate()
    {
        Task.WaitAll(Task.WhenAll(Loader.Twice(), Task.Delay(1)), Task.Delay(1)); // here
    }
}

class OnDelay : Entity
{
    void OnUpdate()
    {
        // Neither await has to do with the wait.
        Task.WhenAll(Loader.After(1), Loader.After(3600000));
        Task.Delay(3600000).Wait(); // here
    }
}

class Works : Entity
{
    Task work;
    bool HasEnded => work.IsCompleted;

    void OnCreate() =>
        work = Task.Run(() =>
        {
            while (true)
                Thread.Sleep(0);
        });
}

class OnEndlessTask : Entity
{
    Task work;
    bool HasEnded => work.IsCompleted;

    void OnUpdate()
    {
        work = Task.Run(() =>
        {
            while (true) // here
                Thread.Sleep(0); // here
        });
        work.Wait(); // here
    }
}

// ---- regular expressions ----

static class Words
{
    public const string Pattern = @"^(\w+\s?)*$";
    public const string Text = "the quick brown fox jumps over the lazy dog again and again and again!";
    public static readonly Regex Shared = new Regex(Pattern);
}

class MatchesStatic : Entity
{
    void OnUpdate()
    {
        try
        {
            Regex.IsMatch(Words.Text, Words.Pattern); // here
        }
        catch (TimeoutException) { }
    }
}

class MatchesInstance : Entity
{
    void OnUpdate()
    {
        Words.Shared.Match(Words.Text, 0); // here
    }
}

class MatchesCompiled : Entity
{
    readonly Regex words = new Regex(Words.Pattern, RegexOptions.Compiled);

    MatchesCompiled()
    {
        words.IsMatch("short");
    }

    void OnUpdate()
    {
        words.IsMatch(Words.Text); // here
    }
}

class MatchesForEver : Entity
{
    void OnUpdate()
    {
        Regex.Split(Words.Text, Words.Pattern, RegexOptions.None, Regex.InfiniteMatchTimeout); // here
    }
}

class MatchesLazily : Entity
{
    void OnUpdate()
    {
        Regex.Matches(Words.Text, Words.Pattern, RegexOptions.IgnoreCase).Count.ToString(); // here
    }
}

class Replaces : Entity
{
    readonly Regex words = new Regex(Words.Pattern, RegexOptions.None, TimeSpan.FromHours(1));

    void OnUpdate()
    {
        words.Replace(Words.Text, ""); // here
    }
}

class MatchesByDelegate : Entity
{
    void OnUpdate()
    {
        new[] { Words.Text }.Any(Words.Shared.IsMatch); // here
    }
}

// ---- what does end ----

static class Finite
{
    static void Expect(bool condition)
    {
        if (!condition)
            throw new InvalidOperationException("this is not as in plain C#");
    }

    static void Throws<T>(Action action)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T)
        {
            return;
        }
        Expect(false);
    }

    static void Waits()
    {
        Expect(
            Task.Run(() =>
            {
                Thread.Sleep(20);
                return 7;
            }).Result == 7
        );
        Expect(!new SemaphoreSlim(0).Wait(10) && !new AutoResetEvent(false).WaitOne(10));
        Expect(!Monitor.TryEnter(Other.Holds(new object(), Monitor.Enter), 10));
        Expect(!Other.Holds(new Mutex(), each => each.WaitOne()).WaitOne(TimeSpan.FromMilliseconds(10)));
        Expect(new Mutex().WaitOne() && Task.WaitAny(Task.Delay(3600000), Task.Delay(1)) == 1);
        Throws<ArgumentOutOfRangeException>(() => new Mutex().WaitOne(-2));
        Throws<AggregateException>(() => Task.Run(() => Expect(false)).Wait());
        Throws<OperationCanceledException>(() =>
            new SemaphoreSlim(0).Wait(new CancellationTokenSource(10).Token)
        );
        Throws<ThreadInterruptedException>(() =>
        {
            Thread.CurrentThread.Interrupt();
            new SemaphoreSlim(0).Wait();
        });
        GC.WaitForPendingFinalizers();
    }

    static void Matches()
    {
        Expect(Words.Shared.IsMatch("two words") && Words.Shared.MatchTimeout == Regex.InfiniteMatchTimeout);
        Expect(Regex.Replace("a1b22", @"\d+", match => "<" + match.Length + ">") == "a<1>b<2>");
        Expect(Regex.Split("aXb", "x", RegexOptions.IgnoreCase).Length == 2);
        Expect(new Regex("x").Matches("xX").Count == 1);
        Expect(new Regex("x", RegexOptions.IgnoreCase | RegexOptions.Compiled).Matches("xX").Count == 2);
        Expect(new Regex(@"(?<digit>\d)").Match("1 2").NextMatch().Groups["digit"].Value == "2");
        Throws<NullReferenceException>(() => ((Regex)null).IsMatch(""));
        TimeSpan moment = TimeSpan.FromMilliseconds(5);
        Throws<RegexMatchTimeoutException>(() =>
            Regex.IsMatch(Words.Text, Words.Pattern, RegexOptions.None, moment)
        );
    }
}
