using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// Tells whether a thread is blocked on a task that needs the game's thread. It follows the continuations
    /// of each <c>await</c> that will resume there, in search of the event that <c>Task.Wait</c> adds to
    /// them.
    /// </summary>
    static class Deadlocks
    {
        /// <summary>
        /// Far more than a chain of awaits has, and few enough to walk in some milliseconds.
        /// </summary>
        const int MaxObjects = 20000;

        /// <summary>
        /// A ring buffer of the last unfinished tasks that were awaited on the game's thread.
        /// </summary>
        static readonly WeakReference[] awaited = new WeakReference[64];
        static uint awaits;

        /// <summary>A task's private field that holds its continuation, or a list of them.</summary>
        static readonly FieldInfo continuations = typeof(Task).GetField(
            "m_continuationObject",
            Members.Instance
        );

        internal static void Awaiting(Task task)
        {
            if (task == null || task.IsCompleted || !Engine.OnGameThread)
                return;

            long place = awaits % awaited.Length;
            awaits++;
            if (awaited[place] == null)
                awaited[place] = new WeakReference(task);
            else
                awaited[place].Target = task;
        }

        /// <summary>
        /// The continuations that are ready for the game's thread, and those of the last awaits.
        /// </summary>
        internal static List<object> Continuations()
        {
            List<object> found = GameThreadQueue.PendingStates();
            foreach (WeakReference task in awaited)
            {
                object target = task?.Target;
                if (target == null)
                    continue;

                object attached = continuations?.GetValue(target);
                object[] allAttached = (attached as List<object>)?.ToArray() ?? new[] { attached };
                // Whoever is blocked on the awaited task itself, and not on its awaiter, needs no other
                // thread.
                foreach (object each in allAttached)
                {
                    if (each != null && !(each is ManualResetEventSlim))
                        found.Add(each);
                }
            }
            return found;
        }

        internal static bool WaitsForGameThread()
        {
            var seen = new HashSet<object>(new IdentityComparer());
            List<object> stack = Continuations();
            while (stack.Count > 0 && seen.Count < MaxObjects)
            {
                object next = stack[stack.Count - 1];
                stack.RemoveAt(stack.Count - 1);
                if (next == null || !seen.Add(next))
                    continue;
                if (IsEventOfTaskWait(next))
                    return true;
                AddSuccessors(next, stack);
            }
            return false;
        }

        static bool IsEventOfTaskWait(object value) =>
            value is ManualResetEventSlim && value.GetType().DeclaringType == typeof(Task);

        /// <summary>Adds what runs or completes because <paramref name="value"/> does.</summary>
        static void AddSuccessors(object value, List<object> successors)
        {
            if (value is Task)
            {
                successors.Add(continuations?.GetValue(value));
            }
            else if (value is Delegate)
            {
                successors.Add(((Delegate)value).Target);
            }
            else if (value is List<object>)
            {
                successors.AddRange(((List<object>)value).ToArray());
            }
            else if (value is IAsyncStateMachine || IsPartOfAwait(value.GetType()))
            {
                foreach (FieldInfo field in Members.InstanceFields(value.GetType()))
                {
                    // A method's other fields are its locals, and what it is itself waiting for.
                    if (value is IAsyncStateMachine && !field.FieldType.Name.Contains("MethodBuilder"))
                        continue;
                    if (!field.FieldType.IsPointer)
                        successors.Add(field.GetValue(value));
                }
            }
        }

        static bool IsPartOfAwait(Type type) =>
            type.Namespace == "System.Threading.Tasks" || type.Namespace == "System.Runtime.CompilerServices";
    }
}
