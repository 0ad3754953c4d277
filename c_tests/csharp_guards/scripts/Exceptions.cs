#define DEBUG
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;
using Plait;

class NullReference : Entity
{
    public int[] missing = null;

    void OnUpdate()
    {
        missing[0] = 1; // here
    }
}

class DividesByZero : Entity
{
    public int zero = 0;

    void OnUpdate()
    {
        zero = 1 / zero; // here
    }
}

class UsesBrokenStatics : Entity
{
    static class Table
    {
        public static int Size;

        static Table()
        {
            throw new Exception("no table"); // here
        }
    }

    void OnUpdate() => Table.Size++;
}

class HasBrokenStatics : Entity
{
    static HasBrokenStatics()
    {
        throw new Exception("no class"); // here
    }

    void OnUpdate() { }
}

class OnThread : Entity
{
    void OnCreate() =>
        new Thread(() =>
        {
            throw new Exception("thread"); // here
        }).Start();
}

class OnThreadWithArguments : Entity
{
    void OnCreate() =>
        new Thread(
            text =>
            {
                throw new Exception((string)text); // here
            },
            1 << 20
        ).Start("given");
}

class OnThreadOfThread : Entity
{
    void OnCreate() =>
        new Thread(() =>
            new Thread(() =>
            {
                throw new Exception("nested"); // here
            }).Start()
        ).Start();
}

class OnPool : Entity
{
    void OnCreate() =>
        ThreadPool.QueueUserWorkItem(_ =>
        {
            throw new Exception("pool"); // here
        });
}

class OnPoolWithState : Entity
{
    void OnCreate() =>
        ThreadPool.QueueUserWorkItem(
            number =>
            {
                throw new Exception("state " + number); // here
            },
            7,
            false
        );
}

class OnTimer : Entity
{
    Timer timer;

    void OnCreate()
    {
        timer = new Timer(
            _ =>
            {
                throw new Exception("timer"); // here
            },
            null,
            1,
            1
        );
    }

    void OnDestroy() => timer.Dispose();
}

class OnTimersEvent : Entity
{
    readonly System.Timers.Timer timer = new System.Timers.Timer(1);

    void Removed(object sender, EventArgs e) => throw new Exception("a removed handler ran");

    void OnCreate()
    {
        timer.Elapsed += Removed;
        timer.Elapsed -= Removed;
        timer.Elapsed += (sender, e) =>
        {
            throw new Exception("elapsed"); // here
        };
        timer.Start();
    }

    void OnDestroy() => timer.Dispose();
}

class OnCancel : Entity
{
    readonly CancellationTokenSource source = new CancellationTokenSource();

    void OnCreate()
    {
        source.Token.Register(() =>
        {
            throw new Exception("cancelled"); // here
        });
        source.CancelAfter(1);
    }
}

class InAsyncVoid : Entity
{
    async void OnCreate()
    {
        await Task.Delay(1);
        throw new Exception("later"); // here
    }
}

class InAsyncVoidAtOnce : Entity
{
    static async void Fail(bool now)
    {
        if (now)
            throw new Exception("at once"); // here
        await Task.Yield();
    }

    void OnCreate() => Fail(true);
}

class InAsyncVoidOnPool : Entity
{
    async void OnCreate()
    {
        await Task.Delay(20).ConfigureAwait(false);
        throw new Exception("away " + ID); // here
    }
}

class Exits : Entity
{
    void OnUpdate()
    {
        try
        {
            Environment.Exit(3); // here
        }
        catch { }
    }
}

class ExitsOnThread : Entity
{
    void OnCreate() =>
        new Thread(() =>
        {
            Environment.Exit(4); // here
        }).Start();
}

class ExitsByDelegate : Entity
{
    Action<int> exit = Environment.Exit;

    void OnUpdate()
    {
        exit(5); // here
    }
}

class FailsFast : Entity
{
    void OnUpdate()
    {
        Environment.FailFast("giving up", new Exception()); // here
    }
}

class Asserts : Entity
{
    void OnUpdate()
    {
        Debug.Assert(ID > 0);
        Debug.Assert(ID == 0, "wrong id", "detail"); // here
    }
}

class CallsEngineFromThread : Entity
{
    void OnCreate() =>
        new Thread(() =>
        {
            Host.Nothing(); // here
        }).Start();
}

class SendsFromThread : Entity
{
    async void OnCreate() =>
        await Task.Run(() =>
        {
            Send(ID, "Hello"); // here
        });
}

class Finalized
{
    ~Finalized()
    {
        throw new Exception("finalizer"); // here
    }

    static void Abandon()
    {
        var maker = new Thread(() => new Finalized().ToString());
        maker.Start();
        maker.Join();
    }

    static void Collect() => GC.Collect();
}

/// <summary>The guards must change nothing in what ordinary code does.</summary>
static class Ordinary
{
    static bool Catches<T>(Exception thrown)
        where T : Exception
    {
        try
        {
            throw thrown;
        }
        catch (T caught)
        {
            return caught == thrown;
        }
        catch
        {
            return false;
        }
    }

    static IEnumerable<int> Steps(List<string> log)
    {
        try
        {
            yield return 1;
            yield return 2;
        }
        finally
        {
            log.Add("disposed");
        }
    }

    static async Task<string> Failing()
    {
        try
        {
            await Task.Run(() =>
                {
                    throw new FormatException();
                })
                .ConfigureAwait(false);
        }
        catch (FormatException)
        {
            return "awaited";
        }
        return "missed";
    }

    static string Run()
    {
        var log = new List<string>();
        try
        {
            try
            {
                try
                {
                    throw new ArgumentNullException("x");
                }
                catch (FormatException)
                {
                    log.Add("wrong type");
                }
                catch (ArgumentException e) when (e.ParamName == "y")
                {
                    log.Add("wrong filter");
                }
                catch (ArgumentException e)
                {
                    log.Add(e.ParamName);
                    throw;
                }
            }
            finally
            {
                try
                {
                    do log.Add("finally");
                    while (log.Count < 3);
                }
                finally
                {
                    log.Add("inner");
                }
            }
        }
        catch (Exception e) when (e is ArgumentNullException)
        {
            log.Add("outer");
        }
        foreach (int step in Steps(log))
            if (step == 1)
                break;
        log.Add(
            Catches<FormatException>(new FormatException()) + "/" + Catches<FormatException>(new Exception())
        );
        log.Add(Failing().Result);
        return string.Join(" ", log);
    }
}
