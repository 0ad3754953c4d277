// Faults in code for which a compiler or a runtime keeps no line of its own accord.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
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

class InOverloadOfNestedClass : Entity
{
    class Part<T>
        where T : class
    {
        readonly Func<int, int> twice = number => number * 2;
        readonly string brace = "} => {"; // } => {

        internal int Size
        {
            get => brace.Length;
            set => Log.Info(value);
        }

        internal void Show(int size) => Log.Info(twice(size));

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal void Show(string text) => Log.Info(text.Length); // here

        internal void Show(Part<T> other) => Log.Info(other.Size);
    }

    void OnUpdate() => new Part<string>().Show((string)null);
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
    {
        items.RemoveAt(3); // here
    }
}

class InLastCallOfMonitor : Entity
{
    void OnUpdate()
    {
        Monitor.Exit(this); // here
    }
}

class InArrayIndex : Entity
{
    int[] cells = new int[2];
    int at = 5;

    void OnUpdate()
    {
        cells[at] = checked(at * 2); // here
    }
}

class InCast : Entity
{
    object thing = 1;
    string text;

    void OnUpdate()
    {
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

class InStaticInitializer : Entity
{
    static class Table
    {
        internal static int Size = int.Parse("many"); // here
    }

    void OnUpdate() => Log.Info(Table.Size);
}

// In the rest, none of the script's code is running when the exception is thrown.

class InFailedTask : Entity // here
{
    IEnumerator OnCreate()
    {
        yield return Task.FromException(new Exception("lost"));
    }
}

class InReturnedTask : Entity // here
{
    Task OnCreate() => Task.FromException(new Exception("lost"));
}

class InLibraryMethodOnThread : Entity // here
{
    void OnCreate()
    {
        IList fixedItems = new List<int>().AsReadOnly();
        new Thread(fixedItems.Clear).Start();
    }
}

class InWrongParameters : Entity // here
{
    void OnCreate(int needed) { }
}
