using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Threading;

class Spins
{
    ~Spins()
    {
        Interlocked.Increment(ref Crowd.Begun);
        while (true) { } // here
    }
}

class SpinsInHelper
{
    static void Spin()
    {
        while (true) { } // here
    }

    ~SpinsInHelper()
    {
        Interlocked.Increment(ref Crowd.Begun);
        try
        {
            Spin();
        }
        finally
        {
            Spin();
        }
    }
}

class Recurses
{
    static int Dive(int n)
    {
        return Dive(n + 1) + 1; // here
    }

    ~Recurses()
    {
        Interlocked.Increment(ref Crowd.Begun);
        Dive(0);
    }
}

class InheritsSpin : SpinningBase<int>
{
    ~InheritsSpin()
    {
        GC.KeepAlive(this);
    }
}

class SpinningBase<T>
{
    ~SpinningBase()
    {
        Interlocked.Increment(ref Crowd.Begun); // here
        while (true) // here
            Thread.Sleep(1); // here
    }
}

/// <summary>Its finalizer is the library's.</summary>
class SpinsInHandle : SafeHandle
{
    public SpinsInHandle()
        : base(IntPtr.Zero, true) { }

    public override bool IsInvalid => false;

    protected override bool ReleaseHandle()
    {
        Interlocked.Increment(ref Crowd.Begun);
        while (true) { } // here
    }
}

class Innocent
{
    ~Innocent()
    {
        Interlocked.Add(ref Crowd.Finished, GetType().Name.Length / "Innocent".Length);
    }
}

/// <summary>Makes a file when it is released.</summary>
class Marker : SafeHandle
{
    readonly string path;

    internal Marker(string path)
        : base(IntPtr.Zero, true)
    {
        this.path = path;
    }

    public override bool IsInvalid => false;

    protected override bool ReleaseHandle()
    {
        File.WriteAllText(path, "");
        return true;
    }
}

static class Crowd
{
    const int Size = 10000;

    internal static int Begun,
        Finished;

    [NonSerialized]
    static readonly System.Collections.ArrayList kept = new System.Collections.ArrayList();

    static void Keep(string type)
    {
        for (int i = 0; i < Size; i++)
            kept.Add(Activator.CreateInstance(Type.GetType(type)));
    }

    /// <summary>On a thread of its own, since Mono takes any word on a stack for a reference.</summary>
    static void Abandon(string type)
    {
        var maker = new Thread(() =>
        {
            Keep(type);
            Keep("Innocent");
            kept.Clear();
        });
        maker.Start();
        maker.Join();
    }

    static void KeepMarker(string path) => kept.Add(new Marker(path));

    static void Collect() => GC.Collect();

    static int CountBegun() => Begun;

    static int CountFinished() => Finished;
}
