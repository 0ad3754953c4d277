using System;
using Plait;

public static class Radio
{
    static Radio() => Events.On(new Action(Play));

    public static void Play() { }
}

public class Bell
{
    public int rings;

    public void Ring() => rings++;

    // A handle must not depend on this, which changes.
    public override int GetHashCode() => rings;
}

public class Ear : Entity
{
    Bell bell = new Bell();
    Action lambda;
    WeakReference lastBell;

    public Ear()
    {
        Radio.Play();
        Events.On(new Action(Hear));
    }

    void OnCreate() => lambda = () => bell.Ring();

    void Hear() { }

    void Subscribe()
    {
        Events.On(new Action(bell.Ring));
        Events.On(lambda);
        bell.Ring();
    }

    void Unsubscribe()
    {
        Events.Off(new Action(Hear));
        Events.Off(new Action(bell.Ring));
        Events.Off(lambda);
        lastBell = new WeakReference(bell);
        bell = null;
    }

    // Mono's collector may find a stale address on the stack, so only .NET's is sure to free the bell.
    void HasLetGo()
    {
        Expect.Collect();
        Expect.That(!lastBell.IsAlive || Type.GetType("Mono.Runtime") != null);
    }
}
