// Each script subscribes to Clock in its own way, and fails when it is called.
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Plait;

interface IListener
{
    void OnTick();
}

class Clock : Entity
{
    internal static event Action Tick;
    internal static event Func<int> Asked;
    internal static readonly List<IListener> Listeners = new List<IListener>();
    internal static readonly List<Action> Callbacks = new List<Action>();

    public int frames;
    public int caught;

    /// <summary>How often the subscribers have been called, in all.</summary>
    internal static int Calls;

    static int CountCalls() => Calls;

    static void Clear()
    {
        Tick = null;
        Asked = null;
        Listeners.Clear();
        Callbacks.Clear();
        Calls = 0;
    }

    static void Raise() => Tick?.Invoke();

    void OnUpdate()
    {
        try
        {
            Tick?.Invoke();
        }
        catch (IOException)
        {
            caught++;
        }
        Asked?.Invoke();
        foreach (IListener listener in Listeners)
            listener.OnTick();
        Callbacks.ForEach(callback => callback());
        frames++;
    }

    void RaiseForEver()
    {
        while (true) // here
            Tick(); // here
    }

    void RaiseAtEachLevel()
    {
        Tick();
        RaiseAtEachLevel();
        frames++;
    }
}

class Counts : Entity
{
    public int ticks;

    void OnCreate() => Clock.Tick += () => ticks++;
}

class ByLambda : Entity
{
    string label;

    void OnCreate() => Clock.Tick += () => Clock.Calls += ++Clock.Calls + label.Length; // here
}

class ByMethod : Entity
{
    void OnCreate() => Clock.Tick += OnTick;

    void OnTick()
    {
        Clock.Calls++;
        throw new Exception("mine"); // here
    }
}

class ByClosure : Entity
{
    void OnCreate()
    {
        string message = "mine " + ID;
        Clock.Tick += () => throw new Exception(message); // here
    }
}

class ByBareLambda : Entity
{
    void OnCreate() => Clock.Tick += () => throw new Exception("mine"); // here
}

class ByHelper : Entity
{
    class Label
    {
        internal Label() => Clock.Tick += Refresh;

        void Refresh()
        {
            throw new Exception("mine"); // here
        }
    }

    void OnCreate() => new Label();
}

class ByInterface : Entity, IListener
{
    void OnCreate() => Clock.Listeners.Add(this);

    void IListener.OnTick()
    {
        throw new Exception("mine"); // here
    }
}

class ByList : Entity
{
    void OnCreate() => Clock.Callbacks.Add(() => throw new Exception("mine " + ID)); // here
}

class WithResult : Entity
{
    void OnCreate() => Clock.Asked += () => throw new Exception("mine " + ID); // here
}

class ByAsyncMethod : Entity
{
    void OnCreate() => Clock.Tick += OnTick;

    async void OnTick()
    {
        await Task.Yield();
        throw new Exception("mine"); // here
    }
}

class Loops : Entity
{
    int turns;

    void OnCreate() => Clock.Tick += OnTick;

    void OnTick()
    {
        Clock.Calls++;
        while (true) // here
            turns++; // here
    }
}

class Waits : Entity
{
    readonly ManualResetEventSlim never = new ManualResetEventSlim();

    void OnCreate() => Clock.Tick += () => never.Wait(); // here
}

class Recurses : Entity
{
    void OnCreate() => Clock.Tick += () => Depth();

    int Depth() => Depth() + 1; // here
}

class IsCaught : Entity
{
    void OnCreate() => Clock.Tick += () => throw new FileNotFoundException("" + ID);
}

class Leaves : Entity
{
    void OnCreate() => Clock.Tick += OnTick;

    void OnTick()
    {
        Host.Destroy(this);
        throw new Exception("mine"); // here
    }
}
