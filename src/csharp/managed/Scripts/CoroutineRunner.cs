using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>Coroutines, which the runtime schedules along with the other languages' tasks.</summary>
    static unsafe class CoroutineRunner
    {
        /// <summary>An iterator that yields itself again and again would otherwise fill the heap.</summary>
        const int MaxNesting = 10000;

        /// <summary>How a step has ended. Rust knows these by their numbers.</summary>
        enum ResumeOutcome
        {
            Wait,
            Done,
            Exit,
        }

        internal static readonly Dictionary<long, CoroutineBody> All = new Dictionary<long, CoroutineBody>();

        /// <summary>Registers a coroutine, and returns the number by which Rust knows it.</summary>
        static long Add(CoroutineBody body)
        {
            long number = Engine.NewToken();
            All[number] = body;
            return number;
        }

        /// <summary>Starts a coroutine for a script, and returns the runtime's id for its task.</summary>
        internal static long Start(IEnumerator iterator, int priority, Entity owner)
        {
            Engine.RequireGameThread();
            if (Hooks.IsDetached(owner) && !owner.Attached)
                throw new InvalidOperationException("a detached instance cannot start a coroutine");

            var body = new CoroutineBody { Name = Members.SourceName(iterator.GetType()) };
            // One that the default instance has started ends at its first step, before it can use that
            // instance's id.
            if (!DefaultInstance.Is(owner))
                body.Stack.Add(iterator);

            long number = Add(body);
            object slot = (object)owner != null && owner.Attached ? (object)owner.slot : null;
            return (long)Engine.Request(Service.StartTask, number, body.Name, new[] { priority, slot });
        }

        /// <summary>
        /// Makes the body of a task that calls a function, and returns its number and name.
        /// </summary>
        internal static object[] Prepare(Callable function, object[] arguments)
        {
            Invoker overload = function.Choose(ref arguments);
            var body = new CoroutineBody { Name = function.Name };
            // Calling an iterator runs none of its body, and gives an object that a reload can carry.
            if (IsIterator(overload.Method))
                Follow(body, function.Invoke(overload, null, arguments));
            else
                body.FirstCall = () => function.Invoke(overload, null, arguments);

            long number = Add(body);
            return new object[] { number, body.Name };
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
                    CoroutineBody body = BodyOfMain(method);
                    long number = Add(body);
                    reply.Add(number);
                    reply.Add(body.Name);
                }
            }
            return reply;
        }

        static bool IsMain(MethodInfo method) =>
            method.Name == "Main" && !method.ContainsGenericParameters && method.GetParameters().Length <= 1;

        static CoroutineBody BodyOfMain(MethodInfo main)
        {
            object[] arguments = main.GetParameters().Length == 0 ? null : new object[] { new string[0] };
            return new CoroutineBody
            {
                Name = Members.SourceName(main),
                IsMain = true,
                FirstCall = () => main.Invoke(null, arguments),
            };
        }

        internal static void Drop(long number) => All.Remove(number);

        /// <summary>
        /// Runs one step. Replies with a <see cref="ResumeOutcome"/> in A, and in B the seconds to wait or
        /// the exit code.
        /// </summary>
        internal static void Resume(long number, Request* reply)
        {
            double secondsOrCode = 0;
            ResumeOutcome outcome = ResumeOutcome.Exit;
            All.TryGetValue(number, out CoroutineBody body);
            try
            {
                // A coroutine that a reload could not carry just ends.
                outcome = body != null ? Advance(body, ref secondsOrCode) : ResumeOutcome.Done;
            }
            catch (Exception exception)
                when (body.IsMain && HaltException.FindIn(exception)?.ExitCode != null)
            {
                secondsOrCode = GameThread.AcceptExit(HaltException.FindIn(exception));
            }

            reply->A = (long)outcome;
            reply->B =
                outcome == ResumeOutcome.Exit
                    ? (long)secondsOrCode
                    : BitConverter.DoubleToInt64Bits(secondsOrCode);
        }

        /// <summary>Runs a coroutine until it waits or ends.</summary>
        static ResumeOutcome Advance(CoroutineBody body, ref double secondsOrCode)
        {
            object result = null;
            if (body.FirstCall != null)
            {
                Func<object> first = body.FirstCall;
                body.FirstCall = null;
                result = first();
                Follow(body, result);
            }

            while (true)
            {
                if (body.Awaited != null)
                {
                    var task = body.Awaited as Task;
                    bool hasEnded = task != null ? task.IsCompleted : ((Coroutine)body.Awaited).IsFinished;
                    if (!hasEnded)
                        return ResumeOutcome.Wait;
                    body.Awaited = null;
                    // This throws the task's exception, if it has failed.
                    task?.GetAwaiter().GetResult();
                    result = (task as Task<int>)?.Result;
                }

                if (body.Stack.Count == 0)
                    break;
                IEnumerator innermost = body.Stack[body.Stack.Count - 1];
                if (!innermost.MoveNext())
                {
                    body.Stack.RemoveAt(body.Stack.Count - 1);
                    continue;
                }

                bool goesOn = Follow(body, innermost.Current);
                if (!goesOn)
                {
                    var wait = innermost.Current as WaitForSeconds;
                    secondsOrCode = wait == null ? 0 : Math.Max(wait.Seconds, 0);
                    return ResumeOutcome.Wait;
                }
            }

            if (!body.IsMain || !(result is int))
                return ResumeOutcome.Done;
            secondsOrCode = (int)result;
            return ResumeOutcome.Exit;
        }

        /// <summary>
        /// Takes up what was yielded or returned, and tells whether it is something to run or to wait for the
        /// end of.
        /// </summary>
        static bool Follow(CoroutineBody body, object yielded)
        {
            if (yielded is Coroutine || yielded is Task)
            {
                body.Awaited = yielded;
                return true;
            }
            if (!(yielded is IEnumerator))
                return false;

            IEnumerator inner = (yielded as IEnumerable)?.GetEnumerator() ?? (IEnumerator)yielded;
            if (body.Stack.Count == MaxNesting)
            {
                string message = "stack overflow: coroutines are nested " + MaxNesting + " deep";
                throw GameThread.BeginIn(inner.MoveNext, new HaltException(Status.Script, message));
            }
            body.Stack.Add(inner);
            return true;
        }
    }
}
