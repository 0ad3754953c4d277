using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Plait;

/// <summary>Each of its threads makes a file when it has begun, and another when it has ended.</summary>
class Busy : Entity
{
    [NonSerialized]
    static Timer timer;

    static void Mark(string path) => File.WriteAllText(path, "");

    static void Until(string path, Action endless)
    {
        try
        {
            Mark(path + " began");
            endless();
        }
        finally
        {
            Mark(path + " ended");
        }
    }

    void Begin(string folder)
    {
        new Thread(() =>
            Until(
                folder + "/spins",
                () =>
                {
                    while (true)
                    {
                        try
                        {
                            while (true) { }
                        }
                        catch { }
                    }
                }
            )
        ).Start();
        new Thread(() =>
            Until(
                folder + "/sleeps",
                () =>
                {
                    while (true)
                    {
                        try
                        {
                            Thread.Sleep(Timeout.Infinite);
                        }
                        catch { }
                    }
                }
            )
        ).Start();
        Task.Run(() =>
            Until(
                folder + "/naps",
                () =>
                {
                    while (true)
                        Thread.Sleep(5);
                }
            )
        );
        timer = new Timer(_ => Mark(folder + "/ticked"), null, 1, 5);
    }
}

class Awaits : Entity
{
    public static TaskCompletionSource<int> Gate = new TaskCompletionSource<int>();

    async void Wait(int milliseconds)
    {
        int thread = Thread.CurrentThread.ManagedThreadId;
        await (milliseconds > 0 ? Task.Delay(milliseconds) : Gate.Task);
        Host.Nothing();
        Log.Info(ID + (thread == Thread.CurrentThread.ManagedThreadId ? " resumed" : " moved"));
    }

    static void Open() => Gate.SetResult(0);

    /// <summary>Resumes when a file appears, which may be after a reload.</summary>
    async void WaitFor(string path)
    {
        await Task.Run(() =>
        {
            while (!File.Exists(path))
                Thread.Sleep(1);
        });
        Log.Info("old code resumed");
    }
}

abstract class Listener<T> : Entity
{
    protected void OnAny(T value) => Log.Info("generic " + ID);

    protected Action<U> Wrap<U>(string text) => value => Log.Info(text + ID);
}

class Listens : Listener<int>
{
    static event Action<int> Scored;

    void OnCreate()
    {
        Scored += OnScored;
        Scored += points => Log.Info("lambda " + ID);
        string captured = "closure ";
        for (int i = 0; i < 1; i++)
        {
            int copy = i;
            Scored += points => Log.Info(captured + (ID + (ulong)copy));
        }
        Scored += OnAny;
        Scored += Wrap<int>("wrapped ");
    }

    void OnScored(int points) => Log.Info("method " + ID);

    void Leave() => Scored -= OnScored;

    static void Score() => Scored(1);
}
