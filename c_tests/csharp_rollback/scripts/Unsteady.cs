using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;
using Plait;

public class Unsteady : Entity
{
    Random unseeded = new Random(); // here
    Random seeded = new Random(1);
    WeakReference weak;
    Entity other;
    string name = "";

    void Clocks()
    {
        Log.Info(DateTime.Now); // here
        Log.Info(DateTime.UtcNow); // here
        Log.Info(DateTime.Today); // here
        Log.Info(Stopwatch.StartNew()); // here
        Log.Info(Environment.TickCount); // here
        Log.Info(new DateTime(2020, 1, 1));
    }

    void Threads()
    {
        new Thread(Clocks).Start(); // here
        Task.Run(() => 1); // here
        Parallel.For(0, 2, i => { }); // here
    }

    async void Waits()
    {
        await Task.Delay(1); // here
        await Task.Yield(); // here
    }

    void Others(object anything)
    {
        Log.Info(Guid.NewGuid()); // here
        Log.Info(name.GetHashCode()); // here
        Log.Info(anything.GetHashCode()); // here
        Log.Info(other.GetHashCode() + ID.GetHashCode());
        Log.Info(weak.IsAlive); // here
        Log.Info(GC.CollectionCount(0)); // here
        Log.Info(name.CompareTo("a")); // here
        Log.Info(string.Compare(name, "a", StringComparison.Ordinal));
    }

    IEnumerable Maths(double x)
    {
        yield return Math.Sin(x); // here
        yield return Math.Sqrt(x) + Math.Floor(x) + PortableMath.Sin(x);
        Func<double, double> log = Math.Log10; // here
        yield return log(x);
    }

    public override int GetHashCode() => name.GetHashCode();
}
