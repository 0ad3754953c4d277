// Faults in code for which a compiler or a runtime keeps no line of its own accord.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Plait;

class InExpressionProperty : Entity
{
    int bonus;
    int Health => Health + bonus; // here

    void OnUpdate()
    {
        Log.Info(Health);
    }
}

class InExpressionMethod : Entity
{
    string label;

    void OnUpdate() => Log.Info(label.Length); // here
}

class InExpressionConstructor : Entity
{
    class Part
    {
        public Part(string name) => Log.Info(name.Length); // here
    }

    void OnUpdate()
    {
        new Part(null);
    }
}

class InExpressionLambda : Entity
{
    void OnUpdate()
    {
        Func<int, int> inverse = number => 1 / number; // here
        Log.Info(new[] { 0 }.Sum(inverse));
    }
}

class InLastLibraryCall : Entity
{
    List<int> items = new List<int>();

    void OnUpdate()
    { // here
        items.RemoveAt(3); // here
    }
}

class InLastCallOfMonitor : Entity
{
    void OnUpdate()
    { // here
        Monitor.Exit(this); // here
    }
}

class InArrayIndex : Entity
{
    int[] cells = new int[2];
    int at = 5;

    void OnUpdate()
    { // here
        cells[at] = checked(at * 2); // here
    }
}

class InCast : Entity
{
    object thing = 1;
    string text;

    void OnUpdate()
    { // here
        text = (string)thing; // here
    }
}

class InForeachOverNull : Entity
{
    List<int> items;

    IEnumerator OnCreate()
    {
        foreach (int item in items) // here
            yield return null;
    }
}

class InAwaitOfNull : Entity
{
    Task nothing;

    async void OnCreate() => await nothing; // here
}

class InFailedTask : Entity // here
{
    IEnumerator OnCreate() // here
    {
        yield return Task.FromException(new Exception("lost")); // here
    }
}

class InReturnedTask : Entity // here
{
    Task OnCreate() => Task.FromException(new Exception("lost")); // here
}

class InLibraryMethodOnThread : Entity // here
{
    void OnCreate() // here
    {
        new Thread(new List<int>().AsReadOnly().Cast<int>().ToList<int>().GetEnumerator().Dispose).Start();
        new Thread(((IList)new int[1].ToList().AsReadOnly()).Clear).Start();
    }
}

class InStaticInitializer : Entity
{
    static class Table
    {
        internal static int Size = int.Parse("many"); // here
    }

    void OnUpdate() => Log.Info(Table.Size);
}

class InWrongParameters : Entity // here
{
    void OnCreate(int needed) { } // here
}
