using System;
using System.Collections.Generic;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>Work that any thread leaves for the game's thread, which does it once a frame.</summary>
    static unsafe class GameThreadQueue
    {
        /// <summary>
        /// A thread that posts faster than frames deliver is slowed down, so that it does not fill the heap.
        /// </summary>
        const int MaxItems = 100000;

        /// <summary>
        /// How long such a thread waits at each post, unless a frame empties the queue sooner.
        /// </summary>
        const int FullQueueWaitMs = 100;

        internal struct WorkItem
        {
            internal Entity Owner;
            internal SendOrPostCallback Callback;
            internal object State;

            /// <summary>The context that it was posted to, if any.</summary>
            internal AwaitContext Context;
        }

        static readonly SendOrPostCallback throwWrapped = ThrowWrapped;

        /// <summary>
        /// The work that waits for its instance to be switched on or revived. Only the game's thread uses it.
        /// </summary>
        static readonly Dictionary<object, List<WorkItem>> held = new Dictionary<object, List<WorkItem>>(
            new IdentityComparer()
        );

        static readonly object gate = new object();

        // Two lists take turns: one gathers new work while the game's thread runs what it has taken.
        static List<WorkItem> posted = new List<WorkItem>();
        static List<WorkItem> taken = new List<WorkItem>();

        /// <summary>
        /// The callback runs on behalf of <paramref name="owner"/>, and not at all if that is gone by then.
        /// </summary>
        internal static void Post(
            Entity owner,
            SendOrPostCallback callback,
            object state,
            AwaitContext context = null
        )
        {
            lock (gate)
            {
                if (posted.Count >= MaxItems && !Engine.OnGameThread)
                    Monitor.Wait(gate, FullQueueWaitMs);
                if (Engine.Retired)
                    return;

                var item = new WorkItem
                {
                    Owner = owner,
                    Callback = callback,
                    State = state,
                    Context = context,
                };
                posted.Add(item);
                Volatile.Write(ref Engine.Shared->HasPostedWork, 1);
            }
        }

        /// <summary>
        /// Makes an exception a fault of <paramref name="owner"/>, or with null an error of no instance.
        /// </summary>
        internal static void Report(Entity owner, Exception exception) =>
            Post(IsEnding(owner) ? null : owner, throwWrapped, exception);

        /// <summary>
        /// Whether an instance is in <c>OnDestroy</c>, or in a method that has destroyed it. It will be gone
        /// by the time of the report, which must not be dropped with it.
        /// </summary>
        static bool IsEnding(Entity owner) =>
            (object)owner != null
            && Engine.OnGameThread
            && Instances.IsRunning(owner)
            && !GuardServices.IsLive(owner.slot);

        /// <summary>Thrown bare, the exception would lose its stack trace.</summary>
        static void ThrowWrapped(object cause) => throw new TargetInvocationException((Exception)cause);

        /// <summary>Reports a task's failure, which nobody else is there to see.</summary>
        internal static void Observe(Task task, Entity owner) =>
            task.ContinueWith(
                failed => Report(owner, failed.Exception.InnerException),
                TaskContinuationOptions.OnlyOnFaulted | TaskContinuationOptions.ExecuteSynchronously
            );

        /// <summary>The same for the task of the call that the loop over a roster has just made.</summary>
        internal static void ObserveInRoster(Task task)
        {
            if (task != null && task.Status != TaskStatus.RanToCompletion)
                Observe(task, Instances.At(*Engine.Shared->Instance));
        }

        /// <summary>The method that makes a task of a <c>ValueTask</c>, or null for any other type.</summary>
        internal static MethodInfo AsTaskMethodOf(Type type) =>
            type.IsValueType && type.Namespace == typeof(Task).Namespace ? type.GetMethod("AsTask") : null;

        /// <summary>Takes what has been posted so far, and returns the owner of each item.</summary>
        internal static OptionalSlotSlice Take()
        {
            lock (gate)
            {
                List<WorkItem> emptied = taken;
                emptied.Clear();
                taken = posted;
                posted = emptied;
                Monitor.PulseAll(gate);
            }

            var owners = (long*)Scratch.Allocate((long)taken.Count * sizeof(long));
            for (int i = 0; i < taken.Count; i++)
                owners[i] = Instances.SlotOf(taken[i].Owner);
            return new OptionalSlotSlice(owners, taken.Count);
        }

        /// <summary>The items that are held, and those that the next frame would take.</summary>
        internal static List<WorkItem> Waiting()
        {
            var items = new List<WorkItem>();
            foreach (List<WorkItem> ofOne in held.Values)
                items.AddRange(ofOne);
            lock (gate)
                items.AddRange(posted);
            return items;
        }

        /// <summary>
        /// The state of each item that has yet to run, the latest last. Any thread may call it.
        /// </summary>
        internal static List<object> PendingStates()
        {
            var states = new List<object>();
            lock (gate)
            {
                foreach (WorkItem item in taken.ToArray())
                    states.Add(item.State);
                foreach (WorkItem item in posted)
                    states.Add(item.State);
            }
            return states;
        }

        /// <summary>
        /// Runs one of the items that have been taken. If its owner cannot run now, it is dropped or held.
        /// Returns whether it is held.
        /// </summary>
        internal static bool Run(int index, InstanceCondition owner)
        {
            WorkItem item = taken[index];
            taken[index] = default(WorkItem);
            if (Hooks.IsDetached(item.Owner) || item.Context?.HasEnded == true)
                return false;

            bool isReport = ReferenceEquals(item.Callback, throwWrapped);
            if (owner == InstanceCondition.Enabled || (owner == InstanceCondition.SwitchedOff && isReport))
            {
                AwaitContext.Enter(item.Owner);
                PendingAwaits.RunPosted(item.Callback, item.State);
                return false;
            }

            // One that has faulted may never run again, and keeps only its awaits, which cannot pile up.
            bool mustWait =
                owner == InstanceCondition.SwitchedOff
                || (owner == InstanceCondition.Faulted && !isReport && !PostedWork.IsOfScript(item.Callback));
            if (!mustWait)
                return false;
            if (!held.TryGetValue(item.Owner, out List<WorkItem> items))
                held[item.Owner] = items = new List<WorkItem>();
            items.Add(item);
            return true;
        }

        /// <summary>
        /// Puts the work that is held for some instances ahead of all that has been posted.
        /// </summary>
        internal static void ReleaseHeld(SlotSlice owners)
        {
            var released = new List<WorkItem>();
            for (int i = 0; i < owners.Length; i++)
            {
                Entity owner = Instances.At(owners.Start[i]);
                if ((object)owner != null && held.TryGetValue(owner, out List<WorkItem> items))
                {
                    released.AddRange(items);
                    held.Remove(owner);
                }
            }
            lock (gate)
                posted.InsertRange(0, released);
            Volatile.Write(ref Engine.Shared->HasPostedWork, 1);
        }

        /// <summary>The same for all, since the game's state has been replaced.</summary>
        internal static void ReleaseAllHeld()
        {
            if (held.Count == 0)
                return;
            lock (gate)
            {
                foreach (List<WorkItem> ofOne in held.Values)
                    posted.InsertRange(0, ofOne);
            }
            held.Clear();
            Volatile.Write(ref Engine.Shared->HasPostedWork, 1);
        }

        internal static void DropHeld(Entity owner)
        {
            if (held.Count > 0)
                held.Remove(owner);
        }
    }
}
