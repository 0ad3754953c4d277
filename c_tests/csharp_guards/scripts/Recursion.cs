using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Plait;

class InTail : Entity
{
    void OnUpdate()
    {
        OnUpdate(); // here
    }
}

class Mutual : Entity
{
    int Ping(int n)
    {
        return Pong(n + 1) + 1; // here
    }

    int Pong(int n)
    {
        return Ping(n + 1) + 1; // here
    }

    void OnUpdate() => Ping(0);
}

class InOwnProperty : Entity
{
    int Health
    {
        get { return Health; } // here
    }

    void OnUpdate() => Health.ToString();
}

class ThroughInterface : Entity, IComparable
{
    public int CompareTo(object other)
    {
        return ((IComparable)other).CompareTo(this) + 1; // here
    }

    void OnUpdate() => CompareTo(this);
}

class ThroughDelegate : Entity
{
    Action again;

    void OnUpdate()
    {
        again = () => again(); // here
        again();
    }
}

class ThroughLibrary : Entity
{
    public override string ToString()
    {
        return string.Format("({0})", this); // here
    }

    void OnUpdate() => ToString();
}

class ThroughReflection : Entity
{
    public void OnUpdate()
    {
        GetType().GetMethod("OnUpdate").Invoke(this, null); // here
    }
}

class ThroughNew : Entity
{
    static T Make<T>()
        where T : new()
    {
        return new T(); // here
    }

    class Service
    {
        public Service other = Make<Service>(); // here
    }

    void OnUpdate() => Make<Service>();
}

class InGeneric : Entity
{
    static class Box<T>
    {
        public static int Depth<U>(U item)
        {
            return Box<T>.Depth<U>(item) + 1; // here
        }
    }

    void OnUpdate() => Box<int>.Depth("");
}

class InConstructor : Entity
{
    class Node
    {
        public Node next = new Node(); // here
    }

    void OnUpdate() => new Node().ToString();
}

class InIterator : Entity
{
    IEnumerable<int> Walk()
    {
        foreach (int step in Walk()) // here
            yield return step; // here
    }

    void OnUpdate() => Walk().Count();
}

class InNestedCoroutines : Entity
{
    System.Collections.IEnumerator Patrol()
    {
        yield return Patrol(); // here
    }

    void OnCreate() => StartCoroutine(Patrol());
}

class InAsyncMethod : Entity
{
    async Task Dive()
    {
        await Dive(); // here
    }

    async void OnCreate() => await Dive();
}

class Retries : Entity
{
    void OnUpdate()
    {
        try
        {
            OnUpdate(); // here
        }
        catch
        {
            OnUpdate(); // here
        }
    }
}

class RetriesInFinally : Entity
{
    void OnUpdate()
    {
        try
        {
            OnUpdate(); // here
        }
        finally
        {
            OnUpdate(); // here
        }
    }
}

class RetriesAfterThrow : Entity
{
    void OnUpdate()
    {
        try
        {
            throw new Exception("again"); // here
        }
        catch (Exception)
        {
            OnUpdate(); // here
        }
    }
}

class StackAllocates : Entity
{
    int size = 1 << 28;

    unsafe void OnUpdate()
    {
        byte* bytes = stackalloc byte[size]; // here
        bytes[size / 2] = 1; // here
    }
}

class OnOwnThread : Entity
{
    static void Dive()
    {
        try
        {
            Dive(); // here
        }
        finally
        {
            Dive(); // here
        }
    }

    void OnCreate() => new Thread(Dive).Start();
}

class InAwaitedTask : Entity
{
    static int Dive(int n)
    {
        return Dive(n + 1) + 1; // here
    }

    async void OnCreate() => await Task.Run(() => Dive(0));
}

class CleansUpEachLevel : Entity
{
    public int levels,
        cleaned;
    public bool outermostRan;

    void Dive()
    { // here
        levels++; // here
        try
        {
            Dive(); // here
        }
        catch (FormatException) { }
        finally
        {
            Thread.Sleep(1); // here
            cleaned++; // here
        }
    }

    void OnUpdate()
    {
        try
        {
            Dive();
        }
        finally
        {
            outermostRan = levels.ToString() != "";
        }
    }
}

static class Finite
{
    static int Depth(int n) => n == 0 ? 0 : Depth(n - 1) + 1;

    static int DepthOnThread(int n) => Task.Run(() => Depth(n)).Result;

    /// <summary>On .NET each of these handlers runs on top of the last.</summary>
    static void Rethrow(int n)
    {
        try
        {
            if (n == 0)
                throw new Exception("bottom");
            Rethrow(n - 1);
        }
        catch (Exception)
        {
            throw;
        }
    }
}
