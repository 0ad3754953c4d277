using System;
using System.Collections;
using Plait;

public class Door : Entity
{
    public bool unlocked;
    Coroutine ticking;

    IEnumerator Swing(string way)
    {
        Log.Info(way);
        yield return new WaitForSeconds(0.5);
    }

    IEnumerator Cycle()
    {
        yield return new WaitUntil(() => unlocked);
        yield return Swing("opening");
        yield return StartCoroutine(Swing("closing"));
        Log.Info("closed");
    }

    IEnumerator Tick()
    {
        for (int count = 1; ; count++)
        {
            Log.Info("tick " + count);
            yield return null;
        }
    }

    void Open() => StartCoroutine(Cycle());

    void Start() => ticking = StartCoroutine(Tick());

    void Pause() => ticking.Pause();

    void Resume() => ticking.Resume();

    void Stop() => StopCoroutine(ticking);

    string State() => ticking.State.ToString();

    IEnumerator OnKick()
    {
        yield return null;
        throw new Exception("unhinged");
    }
}

public static class Story
{
    static IEnumerator Tell(string name)
    {
        int page = 1;
        yield return new WaitForSeconds(1);
        Log.Info(name + " old " + page);
    }

    static IEnumerator Rewritten()
    {
        yield return new WaitForSeconds(1);
        // Rewritten's new yield
        Log.Info("never");
    }
}
