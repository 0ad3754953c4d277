using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// The task of an instance's own async method ends with that instance, and never completes. This warns
    /// when another instance is left waiting for one. Only the game's thread takes part.
    /// </summary>
    static class InstanceTasks
    {
        sealed class Origin
        {
            internal Entity Owner;
            internal string Method;

            /// <summary>The latest other instance to await the task.</summary>
            internal Entity Waiter;
        }

        static readonly ConditionalWeakTable<Task, Origin> origins = new ConditionalWeakTable<Task, Origin>();

        /// <summary>Each instance's tasks that another has awaited.</summary>
        static readonly Dictionary<object, HashSet<Task>> awaited = new Dictionary<object, HashSet<Task>>(
            new IdentityComparer()
        );

        /// <summary>The methods that have been warned of, once each.</summary>
        static readonly HashSet<string> warned = new HashSet<string>();

        internal static void Started(Task task, Entity owner, string method)
        {
            if (!task.IsCompleted && Engine.OnGameThread && owner.Attached)
                origins.Add(task, new Origin { Owner = owner, Method = method });
        }

        internal static void Awaiting(Task task)
        {
            if (
                task == null
                || task.IsCompleted
                || !Engine.OnGameThread
                || !origins.TryGetValue(task, out Origin origin)
            )
                return;
            Entity waiter = Engine.CurrentInstance;
            if ((object)waiter == null || ReferenceEquals(waiter, origin.Owner))
                return;

            origin.Waiter = waiter;
            if (origin.Owner.detached)
            {
                GameThreadQueue.Post(null, WarnIfStuck, task);
                return;
            }
            if (!awaited.TryGetValue(origin.Owner, out HashSet<Task> tasks))
                awaited[origin.Owner] = tasks = new HashSet<Task>();
            if (tasks.Add(task))
                task.ContinueWith(
                    _ => GameThreadQueue.Post(null, __ => tasks.Remove(task), null),
                    TaskContinuationOptions.ExecuteSynchronously
                );
        }

        /// <summary>
        /// The warning waits for the next frame, since the waiter may be detached along with this one.
        /// </summary>
        internal static void OnDetached(Entity owner)
        {
            if (!awaited.TryGetValue(owner, out HashSet<Task> tasks))
                return;
            awaited.Remove(owner);
            foreach (Task task in tasks)
                GameThreadQueue.Post(null, WarnIfStuck, task);
        }

        static void WarnIfStuck(object state)
        {
            var task = (Task)state;
            if (task.IsCompleted || !origins.TryGetValue(task, out Origin origin) || origin.Waiter.detached)
                return;
            if (warned.Add(origin.Owner.GetType() + "." + origin.Method))
                Log.Warn(
                    $"{origin.Waiter} awaits {origin.Method}, which will never finish, "
                        + $"since {origin.Owner} has been detached"
                );
        }
    }
}
