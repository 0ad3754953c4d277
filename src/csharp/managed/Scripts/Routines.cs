using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>The body of one task.</summary>
    sealed class Routine
    {
        /// <summary>The iterators that it is inside, the innermost last.</summary>
        internal readonly List<IEnumerator> Stack = new List<IEnumerator>();

        /// <summary>A coroutine or a task whose end it waits for.</summary>
        internal object Awaited;

        /// <summary>The call that its first step makes, if it was started from a function.</summary>
        internal Func<object> First;
        internal bool IsMain;
        internal string Name;
    }

    /// <summary>Coroutines, which the runtime schedules along with the other languages' tasks.</summary>
    static unsafe class Routines
    {
        /// <summary>An iterator that yields itself again and again would otherwise fill the heap.</summary>
        const int MaxNesting = 10000;

        enum Step
        {
            Wait,
            Done,
            Exit,
        }

        internal static readonly Dictionary<long, Routine> All = new Dictionary<long, Routine>();

        /// <summary>The number and name of a new task.</summary>
        static object[] Add(Routine routine)
        {
            long number = ++Engine.Link->LastToken;
            All[number] = routine;
            return new object[] { number, routine.Name };
        }

        internal static long Start(IEnumerator iterator, int priority, Entity owner)
        {
            Engine.RequireGameThread();
            if (Hooks.IsDetached(owner) && !owner.Attached)
                throw new InvalidOperationException("a detached instance cannot start a coroutine");
            var routine = new Routine { Name = Members.SourceName(iterator.GetType()) };
            // One that the sample has started ends at its first step, before it can use the sample's id.
            if (!Sample.Is(owner))
                routine.Stack.Add(iterator);
            long number = (long)Add(routine)[0];
            object slot = (object)owner != null && owner.Attached ? (object)owner.slot : null;
            return (long)Engine.Request(Service.StartTask, number, routine.Name, new[] { priority, slot });
        }

        internal static object[] Prepare(Callable function, object[] arguments)
        {
            Invoker overload = function.Choose(ref arguments);
            var routine = new Routine { Name = function.Name };
            // Calling an iterator runs none of its body, and gives an object that a reload can carry.
            if (IsIterator(overload.Method))
                Follow(routine, function.Invoke(overload, null, arguments));
            else
                routine.First = () => function.Invoke(overload, null, arguments);
            return Add(routine);
        }

        static bool IsIterator(MethodBase method) =>
            method.IsDefined(typeof(System.Runtime.CompilerServices.IteratorStateMachineAttribute), false);

        /// <summary>A task for each static <c>Main</c>.</summary>
        internal static List<object> PrepareMain()
        {
            var reply = new List<object>();
            foreach (Type type in Assemblies.Types)
            {
                foreach (MethodInfo main in type.GetMethods(Members.Static))
                {
                    if (
                        main.Name != "Main"
                        || main.ContainsGenericParameters
                        || main.GetParameters().Length > 1
                    )
                        continue;
                    object[] arguments =
                        main.GetParameters().Length == 0 ? null : new object[] { new string[0] };
                    reply.AddRange(
                        Add(
                            new Routine
                            {
                                Name = Members.SourceName(main),
                                IsMain = true,
                                First = () => main.Invoke(null, arguments),
                            }
                        )
                    );
                }
            }
            return reply;
        }

        internal static void Drop(long number) => All.Remove(number);

        /// <summary>Replies with a <see cref="Step"/> in A, and its seconds or exit code in B.</summary>
        internal static void Resume(long number, Request* reply)
        {
            Routine routine;
            double seconds = 0;
            Step step = Step.Exit;
            // A coroutine that a reload could not carry just ends.
            All.TryGetValue(number, out routine);
            try
            {
                step = routine != null ? Advance(routine, ref seconds) : Step.Done;
            }
            catch (Exception exception) when (routine.IsMain && Halt.In(exception)?.ExitCode != null)
            {
                seconds = GameThread.AcceptExit(Halt.In(exception));
            }
            reply->A = (long)step;
            reply->B = step == Step.Exit ? (long)seconds : BitConverter.DoubleToInt64Bits(seconds);
        }

        static Step Advance(Routine routine, ref double amount)
        {
            object result = null;
            if (routine.First != null)
            {
                Func<object> first = routine.First;
                routine.First = null;
                Follow(routine, result = first());
            }
            while (true)
            {
                if (routine.Awaited != null)
                {
                    var task = routine.Awaited as Task;
                    if (!(task?.IsCompleted ?? ((Coroutine)routine.Awaited).IsFinished))
                        return Step.Wait;
                    routine.Awaited = null;
                    task?.GetAwaiter().GetResult();
                    result = (task as Task<int>)?.Result;
                }
                if (routine.Stack.Count == 0)
                    break;
                IEnumerator innermost = routine.Stack[routine.Stack.Count - 1];
                if (!innermost.MoveNext())
                {
                    routine.Stack.RemoveAt(routine.Stack.Count - 1);
                }
                else if (!Follow(routine, innermost.Current))
                {
                    amount = Math.Max((innermost.Current as WaitForSeconds)?.Seconds ?? 0, 0);
                    return Step.Wait;
                }
            }
            if (!routine.IsMain || !(result is int))
                return Step.Done;
            amount = (int)result;
            return Step.Exit;
        }

        /// <summary>Takes up what was yielded or returned, if it is something to run or to wait for.</summary>
        static bool Follow(Routine routine, object yielded)
        {
            if (yielded is Coroutine || yielded is Task)
            {
                routine.Awaited = yielded;
                return true;
            }
            if (!(yielded is IEnumerator))
                return false;
            IEnumerator inner = (yielded as IEnumerable)?.GetEnumerator() ?? (IEnumerator)yielded;
            if (routine.Stack.Count == MaxNesting)
                throw GameThread.BeginIn(
                    inner.MoveNext,
                    new Halt(Status.Script, "stack overflow: coroutines are nested " + MaxNesting + " deep")
                );
            routine.Stack.Add(inner);
            return true;
        }
    }
}
