using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>Coroutines, which the runtime schedules along with the other languages' tasks.</summary>
    static unsafe class Routines
    {
        /// <summary>An iterator that yields itself again and again would otherwise fill the heap.</summary>
        const int MaxNesting = 10000;

        /// <summary>How a step has ended. Rust knows these by their numbers.</summary>
        enum Step
        {
            Wait,
            Done,
            Exit,
        }

        internal static readonly Dictionary<long, Routine> All = new Dictionary<long, Routine>();

        /// <summary>Registers a coroutine, and returns the number by which Rust knows it.</summary>
        static long Add(Routine routine)
        {
            long number = Engine.NewToken();
            All[number] = routine;
            return number;
        }

        /// <summary>Starts a coroutine for a script, and returns the runtime's id for its task.</summary>
        internal static long Start(IEnumerator iterator, int priority, Entity owner)
        {
            Engine.RequireGameThread();
            if (Hooks.IsDetached(owner) && !owner.Attached)
                throw new InvalidOperationException("a detached instance cannot start a coroutine");

            var routine = new Routine { Name = Members.SourceName(iterator.GetType()) };
            // One that the default instance has started ends at its first step, before it can use that
            // instance's id.
            if (!Sample.Is(owner))
                routine.Stack.Add(iterator);

            long number = Add(routine);
            object slot = (object)owner != null && owner.Attached ? (object)owner.slot : null;
            return (long)Engine.Request(Service.StartTask, number, routine.Name, new[] { priority, slot });
        }

        /// <summary>
        /// Makes the body of a task that calls a function, and returns its number and name.
        /// </summary>
        internal static object[] Prepare(Callable function, object[] arguments)
        {
            Invoker overload = function.Choose(ref arguments);
            var routine = new Routine { Name = function.Name };
            // Calling an iterator runs none of its body, and gives an object that a reload can carry.
            if (IsIterator(overload.Method))
                Follow(routine, function.Invoke(overload, null, arguments));
            else
                routine.First = () => function.Invoke(overload, null, arguments);

            long number = Add(routine);
            return new object[] { number, routine.Name };
        }

        static bool IsIterator(MethodBase method) =>
            method.IsDefined(typeof(System.Runtime.CompilerServices.IteratorStateMachineAttribute), false);

        /// <summary>The same for each static <c>Main</c>, with the numbers and names in one list.</summary>
        internal static List<object> PrepareMain()
        {
            var reply = new List<object>();
            foreach (Type type in Assemblies.Types)
            {
                foreach (MethodInfo method in type.GetMethods(Members.Static))
                {
                    if (!IsMain(method))
                        continue;
                    Routine routine = BodyOfMain(method);
                    long number = Add(routine);
                    reply.Add(number);
                    reply.Add(routine.Name);
                }
            }
            return reply;
        }

        static bool IsMain(MethodInfo method) =>
            method.Name == "Main" && !method.ContainsGenericParameters && method.GetParameters().Length <= 1;

        static Routine BodyOfMain(MethodInfo main)
        {
            object[] arguments = main.GetParameters().Length == 0 ? null : new object[] { new string[0] };
            return new Routine
            {
                Name = Members.SourceName(main),
                IsMain = true,
                First = () => main.Invoke(null, arguments),
            };
        }

        internal static void Drop(long number) => All.Remove(number);

        /// <summary>
        /// Runs one step. Replies with a <see cref="Step"/> in A, and in B the seconds to wait or the exit
        /// code.
        /// </summary>
        internal static void Resume(long number, Request* reply)
        {
            double secondsOrCode = 0;
            Step outcome = Step.Exit;
            All.TryGetValue(number, out Routine routine);
            try
            {
                // A coroutine that a reload could not carry just ends.
                outcome = routine != null ? Advance(routine, ref secondsOrCode) : Step.Done;
            }
            catch (Exception exception) when (routine.IsMain && Halt.In(exception)?.ExitCode != null)
            {
                secondsOrCode = GameThread.AcceptExit(Halt.In(exception));
            }

            reply->A = (long)outcome;
            reply->B =
                outcome == Step.Exit ? (long)secondsOrCode : BitConverter.DoubleToInt64Bits(secondsOrCode);
        }

        /// <summary>Runs a coroutine until it waits or ends.</summary>
        static Step Advance(Routine routine, ref double secondsOrCode)
        {
            object result = null;
            if (routine.First != null)
            {
                Func<object> first = routine.First;
                routine.First = null;
                result = first();
                Follow(routine, result);
            }

            while (true)
            {
                if (routine.Awaited != null)
                {
                    var task = routine.Awaited as Task;
                    bool hasEnded = task != null ? task.IsCompleted : ((Coroutine)routine.Awaited).IsFinished;
                    if (!hasEnded)
                        return Step.Wait;
                    routine.Awaited = null;
                    // This throws the task's exception, if it has failed.
                    task?.GetAwaiter().GetResult();
                    result = (task as Task<int>)?.Result;
                }

                if (routine.Stack.Count == 0)
                    break;
                IEnumerator innermost = routine.Stack[routine.Stack.Count - 1];
                if (!innermost.MoveNext())
                {
                    routine.Stack.RemoveAt(routine.Stack.Count - 1);
                    continue;
                }

                bool goesOn = Follow(routine, innermost.Current);
                if (!goesOn)
                {
                    var wait = innermost.Current as WaitForSeconds;
                    secondsOrCode = wait == null ? 0 : Math.Max(wait.Seconds, 0);
                    return Step.Wait;
                }
            }

            if (!routine.IsMain || !(result is int))
                return Step.Done;
            secondsOrCode = (int)result;
            return Step.Exit;
        }

        /// <summary>
        /// Takes up what was yielded or returned, and tells whether it is something to run or to wait for the
        /// end of.
        /// </summary>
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
            {
                string message = "stack overflow: coroutines are nested " + MaxNesting + " deep";
                throw GameThread.BeginIn(inner.MoveNext, new Halt(Status.Script, message));
            }
            routine.Stack.Add(inner);
            return true;
        }
    }
}
