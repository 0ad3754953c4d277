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

        [GameState]
        internal static readonly Dictionary<long, CoroutineBody> All = new Dictionary<long, CoroutineBody>();

        /// <summary>Registers a coroutine, and returns the number by which Rust knows it.</summary>
        internal static long Add(CoroutineBody body)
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
            // instance's id. So does one from a constructor that is only running again.
            if (!DefaultInstance.Is(owner) && !Rehearsal.IsOn)
                body.Stack.Add(iterator);

            long number = Add(body);
            return ScriptCalls.StartTask(number, body.Name, priority, owner);
        }

        /// <summary>Registers a coroutine that Rust has asked for, and describes it for the reply.</summary>
        static CoroutineDescription AddAndDescribe(CoroutineBody body)
        {
            long number = Add(body);
            return new CoroutineDescription { Token = number, Name = Outgoing.Text(body.Name) };
        }

        /// <summary>Makes the body of a task that calls a function.</summary>
        internal static CoroutineDescription Prepare(Callable function, object[] arguments)
        {
            Invoker overload = function.Choose(ref arguments);
            var body = new CoroutineBody { Name = function.Name };
            // Calling an iterator runs none of its body, and gives an object that a reload can carry.
            if (IsIterator(overload.Method))
                Follow(body, function.Invoke(overload, null, arguments));
            else
                body.FirstCall = new FirstCall(function, overload, arguments);
            return AddAndDescribe(body);
        }

        static bool IsIterator(MethodBase method) =>
            method.IsDefined(typeof(System.Runtime.CompilerServices.IteratorStateMachineAttribute), false);

        /// <summary>Makes the body of a task for each static <c>Main</c>.</summary>
        internal static CoroutineDescriptionSlice PrepareMain()
        {
            var mains = new List<MethodInfo>();
            foreach (Type type in Assemblies.Types)
                mains.AddRange(Array.FindAll(type.GetMethods(Members.Static), IsMain));

            long size = (long)mains.Count * sizeof(CoroutineDescription);
            var coroutines = (CoroutineDescription*)Scratch.Allocate(size);
            for (int i = 0; i < mains.Count; i++)
                coroutines[i] = AddAndDescribe(BodyOfMain(mains[i]));
            return new CoroutineDescriptionSlice(coroutines, mains.Count);
        }

        static bool IsMain(MethodInfo method) =>
            method.Name == "Main" && !method.ContainsGenericParameters && method.GetParameters().Length <= 1;

        static CoroutineBody BodyOfMain(MethodInfo main)
        {
            var function = new Callable(new[] { main });
            object[] arguments = main.GetParameters().Length == 0 ? null : new object[] { new string[0] };
            return new CoroutineBody
            {
                Name = Members.SourceName(main),
                IsMain = true,
                FirstCall = new FirstCall(function, function.FirstOverload, arguments),
            };
        }

        internal static void Drop(long number) => All.Remove(number);

        /// <summary>Runs one step.</summary>
        internal static void Resume(long number, out ResumeReply reply)
        {
            reply = default(ResumeReply);
            All.TryGetValue(number, out CoroutineBody body);
            try
            {
                // A coroutine that a reload could not carry just ends.
                reply.Outcome = body != null ? Advance(body, ref reply) : ResumeOutcome.Done;
            }
            catch (Exception exception)
                when (body.IsMain && HaltException.FindIn(exception)?.ExitCode != null)
            {
                reply.Outcome = ResumeOutcome.Exit;
                reply.ExitCode = GameThread.AcceptExit(HaltException.FindIn(exception));
            }
        }

        /// <summary>
        /// Runs a coroutine until it waits or ends. The seconds to wait or the exit code go in the reply.
        /// </summary>
        static ResumeOutcome Advance(CoroutineBody body, ref ResumeReply reply)
        {
            object result = null;
            if (body.FirstCall != null)
            {
                FirstCall first = body.FirstCall;
                body.FirstCall = null;
                result = first.Make();
                Follow(body, result);
            }

            while (true)
            {
                // The runtime resumes it only once the event has come.
                if (body.Awaited is ScriptEventBase heard)
                {
                    body.Awaited = null;
                    Events.EndWait(heard);
                }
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

                object yielded = innermost.Current;
                if (!Follow(body, yielded))
                {
                    reply.Seconds = BeginWait(body, yielded);
                    return ResumeOutcome.Wait;
                }
            }

            if (!body.IsMain || !(result is int))
                return ResumeOutcome.Done;
            reply.ExitCode = (int)result;
            return ResumeOutcome.Exit;
        }

        /// <summary>
        /// Tells the runtime of a wait for anything but game time. Gives the seconds to wait.
        /// </summary>
        static double BeginWait(CoroutineBody body, object yielded)
        {
            if (yielded == null)
                return 0;
            if (yielded is WaitForSeconds wait)
                return Math.Max(wait.Seconds, 0);
            if (yielded is WaitForUnscaledSeconds unscaled)
            {
                ScriptServices.UseUnscaledTime();
                return Math.Max(unscaled.Seconds, 0);
            }
            if (yielded is ScriptEventBase awaited)
            {
                Events.BeginWait(awaited);
                body.Awaited = awaited;
            }
            return 0;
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
