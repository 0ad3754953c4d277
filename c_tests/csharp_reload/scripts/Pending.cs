using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Plait;

public class Level : Entity
{
    readonly List<string> log = new List<string>();
    List<Task> delays = new List<Task>();
    Task<string> finished;
    SynchronizationContext context;

    void OnCreate()
    {
        WaitForLoad();
        StartCoroutine(WaitInCoroutine());
        Listen();
        Think();
        EndSoon();
        finished = Task.FromResult("result");
        delays.Add(Task.Delay(Timeout.Infinite));
    }

    static Task<int> Load()
    {
        var done = new TaskCompletionSource<int>();
        Events.On(new Action(() => done.SetResult(7)));
        return done.Task;
    }

    async void WaitForLoad() => log.Add("awaited " + await Load());

    IEnumerator WaitInCoroutine()
    {
        Task<int> loading = Load();
        yield return loading;
        log.Add("loaded " + loading.Result);
    }

    // Both lambdas have one closure, but only the first needs the variable that is lost.
    void Listen()
    {
        var stream = new MemoryStream();
        string word = "heard";
        Events.On(new Action(() => stream.WriteByte(1)));
        Events.On(new Action(() => log.Add(word)));
    }

    async void Think()
    {
        context = SynchronizationContext.Current;
        while (true)
        {
            await Task.Yield();
            context = SynchronizationContext.Current;
        }
    }

    async void EndSoon() => await Task.Yield();

    void Post() => context.Post(word => log.Add((string)word), "posted");

    void Verify()
    {
        Expect.Equal("heard, posted, loaded 7", string.Join(", ", log));
        Expect.Equal(("result", 0), (finished.Result, delays.Count));
    }
}

// Its await has ended with it, before the reload.
public class Leaver : Entity
{
    async void OnCreate() => await new TaskCompletionSource<int>().Task;
}
