using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Plait;

/// <summary>Marks a method for <c>run</c> to copy into each placement.</summary>
class ProgramAttribute : Attribute
{
    /// <summary>The placements where the language does not allow it, with spaces between them.</summary>
    public string NotIn { get; set; }
}

/// <summary>What a placement throws to reach its handler.</summary>
class Signal : Exception { }

/// <summary>Suspends whatever awaits it until it is opened.</summary>
class Gate : INotifyCompletion
{
    readonly ConcurrentQueue<Action> waiting = new ConcurrentQueue<Action>();

    public Gate GetAwaiter() => this;

    public bool IsCompleted => false;

    public void OnCompleted(Action continuation) => waiting.Enqueue(continuation);

    public void GetResult() { }

    public void Open()
    {
        Action continuation;
        while (waiting.TryDequeue(out continuation))
            continuation();
    }
}

/// <summary>
/// A script's class, since the weaver does the most to those. Each placement runs on a new object.
/// </summary>
partial class Programs : Entity
{
    readonly List<string> shown = new List<string>();
    readonly Gate gate = new Gate();
    readonly Queue<Func<Task>> steps = new Queue<Func<Task>>();
    Task running = Task.CompletedTask;
    readonly Body body = new Entity(1).GetComponent<Body>();

    /// <summary>
    /// In a placement that uses the engine, each call of this goes through a component and a host function.
    /// </summary>
    static int Pass(int number) => number;

    static void Require(bool condition)
    {
        if (!condition)
            throw new InvalidOperationException("a requirement failed");
    }

    void Show(object value) => shown.Add(value?.ToString() ?? "null");

    void ShowAll(IEnumerable values) => Show(string.Join(",", values.Cast<object>()));

    /// <summary>Shows the class of the exception that some code must throw.</summary>
    void ShowFailure(Action fails)
    {
        try
        {
            fails();
        }
        catch (Exception failure)
        {
            Show(failure.GetType().Name + "/" + failure.InnerException?.GetType().Name);
            return;
        }
        Require(false);
    }

    /// <summary>
    /// Starts a task once the placement and the earlier tasks have ended, and shows how it ends.
    /// </summary>
    void ShowLater<T>(Func<Task<T>> start) =>
        steps.Enqueue(async () =>
        {
            try
            {
                Show(await start());
            }
            catch (Exception failure)
                when (failure is FormatException || failure is OperationCanceledException)
            {
                Show(failure.GetType().Name);
            }
        });

    internal void Begin(MethodInfo placement) =>
        steps.Enqueue(() =>
        {
            object result = placement.Invoke(this, null);
            (result as IEnumerable<int>)?.Count();
            return result as Task ?? Task.CompletedTask;
        });

    /// <summary>Goes on as far as it can in this frame, and tells whether it has ended.</summary>
    internal bool Advance()
    {
        for (gate.Open(); running.IsCompleted; gate.Open())
        {
            Task ended = running;
            running = Task.CompletedTask;
            try
            {
                ended.GetAwaiter().GetResult();
                if (steps.Count == 0)
                    return true;
                running = steps.Dequeue()();
            }
            catch (Exception failure)
            {
                Show("UNCAUGHT " + failure.GetBaseException());
            }
        }
        return false;
    }

    internal string Shown => string.Join(" | ", shown).Replace('\n', ' ');
}

public static class Rig
{
    const BindingFlags Hidden = BindingFlags.Instance | BindingFlags.NonPublic;

    static readonly SortedDictionary<string, Programs> runs = new SortedDictionary<string, Programs>(
        StringComparer.Ordinal
    );

    /// <summary>The weaver turns each catch into a filter.</summary>
    public static bool IsWoven() =>
        typeof(Programs)
            .GetMethod("Advance", Hidden)
            .GetMethodBody()
            .ExceptionHandlingClauses.Any(clause => clause.Flags == ExceptionHandlingClauseOptions.Filter);

    /// <summary>
    /// Once in each frame, since a woven await resumes in a later one. Tells whether all have ended.
    /// </summary>
    public static bool Advance()
    {
        if (runs.Count == 0)
        {
            foreach (MethodInfo method in typeof(Programs).GetMethods(Hidden))
            {
                if (!method.Name.EndsWith("_alone") && !method.Name.EndsWith("_engine"))
                    continue;
                (runs[method.Name] = new Programs()).Begin(method);
            }
        }
        return runs.Values.Count(run => !run.Advance()) == 0;
    }

    /// <summary>A line for each placement: its name, a tab, and what it showed.</summary>
    public static string Lines() => string.Join("\n", runs.Select(run => run.Key + "\t" + run.Value.Shown));
}
