using System;
using System.Collections.Generic;
using System.Reflection;
using System.Threading;

partial class Programs
{
    [Program]
    void NestedHandlers()
    {
        try
        {
            try
            {
                try
                {
                    throw new ArgumentNullException("name" + Pass(1));
                }
                catch (FormatException)
                {
                    Show("wrong type");
                }
                catch (ArgumentException caught)
                {
                    Show(caught.ParamName);
                    throw;
                }
                finally
                {
                    for (int i = 0; i < Pass(2); i++)
                        Show("inner " + i);
                }
            }
            catch (Exception caught)
            {
                throw new InvalidOperationException("outer", caught);
            }
        }
        catch (InvalidOperationException caught)
        {
            Show(caught.Message + " " + caught.InnerException.GetType().Name);
        }
    }

    [Program]
    void Filters()
    {
        Func<string, bool, bool> note = (text, answer) =>
        {
            Show(text);
            return answer;
        };
        int[] missing = null;
        try
        {
            try
            {
                throw new FormatException();
            }
            catch (FormatException) when (note("first", false))
            {
                Show("refused");
            }
            catch (Exception) when (missing[0] == 0)
            {
                Show("a filter that throws is false");
            }
            finally
            {
                Show("finally");
            }
        }
        catch when (note("second", Pass(2) == 2))
        {
            Show("caught");
        }
    }

    [Program]
    void LeavingFinallyBlocks()
    {
        for (int i = 0; i < Pass(4); i++)
        {
            try
            {
                try
                {
                    if (i == 0)
                        continue;
                    if (i == 2)
                        break;
                    throw new FormatException();
                }
                finally
                {
                    try
                    {
                        do Show("a" + i);
                        while (i < 0);
                    }
                    finally
                    {
                        Show("b");
                    }
                    if (i == 1)
                        throw new TimeoutException();
                }
            }
            catch (TimeoutException)
            {
                Show("replaced");
            }
        }
        Show(ReturnsThroughFinally(Pass(5)));
    }

    int ReturnsThroughFinally(int number)
    {
        try
        {
            return number;
        }
        finally
        {
            Show(++number);
        }
    }

    [Program]
    void GenericHandlers()
    {
        Show(
            Catches<FormatException>(new FormatException()) + " " + Catches<FormatException>(new Exception())
        );
        Show(Catcher<ArgumentException>.Name(new ArgumentNullException()) + Pass(1));
    }

    static bool Catches<T>(Exception thrown)
        where T : Exception
    {
        try
        {
            throw thrown;
        }
        catch (T caught)
        {
            return caught == thrown;
        }
        catch
        {
            return false;
        }
    }

    static class Catcher<T>
        where T : Exception
    {
        internal static string Name(Exception thrown)
        {
            try
            {
                throw thrown;
            }
            catch (T caught) when (caught.Message != null)
            {
                return caught.GetType().Name;
            }
        }
    }

    [Program]
    void ThrowThroughManyFrames()
    {
        int cleaned = 0;
        try
        {
            Descend(Pass(150), ref cleaned);
        }
        catch (FormatException)
        {
            Show(cleaned);
        }
    }

    static void Descend(int depth, ref int cleaned)
    {
        try
        {
            if (depth == 0)
                throw new FormatException();
            Descend(depth - 1, ref cleaned);
        }
        catch (TimeoutException)
        {
            cleaned = -1;
        }
        finally
        {
            cleaned += depth.ToString().Length;
        }
    }

    [Program]
    void FaultsOfTheRuntime()
    {
        object text = "text",
            nothing = null;
        int negative = Pass(-1);
        ShowFailure(() => nothing.ToString());
        ShowFailure(() => Show((int)text));
        ShowFailure(() => Show(new long[negative]));
        ShowFailure(() => ((object[])new string[1])[0] = negative);
    }

    [Program]
    void ExceptionsThatTheLibraryWraps()
    {
        var numbers = new List<int> { Pass(2), 1 };
        ShowFailure(() =>
            numbers.Sort(
                (a, b) =>
                {
                    throw new FormatException();
                }
            )
        );
        ShowFailure(() => new Action(Fail).DynamicInvoke());
        ShowFailure(() =>
            typeof(Programs)
                .GetMethod("Fail", BindingFlags.Static | BindingFlags.NonPublic)
                .Invoke(null, null)
        );
        var source = new CancellationTokenSource();
        source.Token.Register(Fail);
        ShowFailure(source.Cancel);
        Show(SortedFirst(new[] { 3, Pass(1), 2 }) + " " + new Sorted(2, 1).First);
    }

    static void Fail()
    {
        throw new FormatException();
    }

    static ref int SortedFirst(int[] numbers)
    {
        Array.Sort(numbers);
        return ref numbers[0];
    }

    class Sorted : List<int>
    {
        internal readonly int First;

        internal Sorted(params int[] numbers)
            : base(numbers)
        {
            Sort();
            First = this[0];
        }
    }

    [Program]
    void UsingAndLock()
    {
        var log = new List<string>();
        using (
            Scope outer = new Scope(log, "outer"),
                inner = new Scope(log, "inner" + Pass(1))
        )
        using ((IDisposable)null)
        {
            lock (log)
                log.Add("held " + Monitor.IsEntered(log));
        }
        try
        {
            lock (log)
                throw new FormatException();
        }
        catch (FormatException)
        {
            log.Add("held " + Monitor.IsEntered(log));
        }
        ShowAll(log);
    }

    struct Scope : IDisposable
    {
        readonly List<string> log;
        readonly string name;

        internal Scope(List<string> log, string name)
        {
            this.log = log;
            this.name = name;
        }

        public void Dispose() => log.Add(name);
    }
}
