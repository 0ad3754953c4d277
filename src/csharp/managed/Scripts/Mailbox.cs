using System;
using System.Collections.Generic;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>Work that any thread leaves for the game's thread, which does it once a frame.</summary>
    static unsafe class Mailbox
    {
        /// <summary>A thread that posts faster than frames deliver is slowed down, so that it does not fill the heap.</summary>
        const int MaxLetters = 100000;

        struct Letter
        {
            internal Entity Owner;
            internal SendOrPostCallback Callback;
            internal object State;
        }

        static readonly object gate = new object();
        static List<Letter> posted = new List<Letter>(),
            taken = new List<Letter>();

        /// <summary>The callback runs on behalf of <paramref name="owner"/>, and not at all if that is gone by then.</summary>
        internal static void Post(Entity owner, SendOrPostCallback callback, object state)
        {
            lock (gate)
            {
                if (posted.Count >= MaxLetters && !Engine.OnGameThread)
                    Monitor.Wait(gate, 100);
                if (Engine.Retired)
                    return;
                posted.Add(
                    new Letter
                    {
                        Owner = owner,
                        Callback = callback,
                        State = state,
                    }
                );
                Volatile.Write(ref Engine.Link->HasMail, 1);
            }
        }

        /// <summary>Makes an exception a fault of <paramref name="owner"/>, or with null an error of no instance.</summary>
        internal static void Report(Entity owner, Exception exception) =>
            Post(
                owner,
                cause =>
                {
                    throw new TargetInvocationException((Exception)cause);
                },
                exception
            );

        /// <summary>Reports a task's failure, which nobody else is there to see.</summary>
        internal static void Observe(Task task, Entity owner) =>
            task.ContinueWith(
                failed => Report(owner, failed.Exception.InnerException),
                TaskContinuationOptions.OnlyOnFaulted | TaskContinuationOptions.ExecuteSynchronously
            );

        /// <summary>Takes what has been posted so far, and replies with each letter's slot, or -1.</summary>
        internal static void Take(Request* reply)
        {
            lock (gate)
            {
                List<Letter> emptied = taken;
                emptied.Clear();
                taken = posted;
                posted = emptied;
                Monitor.PulseAll(gate);
            }
            reply->Values = Scratch.Values(reply->Count = taken.Count);
            for (int i = 0; i < taken.Count; i++)
            {
                Entity owner = taken[i].Owner;
                Outgoing.Put(reply->Values + i, owner?.Attached == true ? owner.slot : -1L);
            }
        }

        /// <summary>
        /// What the letters that have yet to be delivered would work on, the latest last. Any thread.
        /// </summary>
        internal static List<object> PendingStates()
        {
            var states = new List<object>();
            lock (gate)
            {
                foreach (Letter letter in taken.ToArray())
                    states.Add(letter.State);
                foreach (Letter letter in posted)
                    states.Add(letter.State);
            }
            return states;
        }

        internal static void Deliver(int index, bool wanted)
        {
            Letter letter = taken[index];
            taken[index] = default(Letter);
            if (!wanted || Hooks.IsDetached(letter.Owner))
                return;
            AwaitContext.Enter(letter.Owner);
            letter.Callback(letter.State);
        }
    }

    /// <summary>Brings an instance's <c>await</c> back to the game's thread.</summary>
    sealed class AwaitContext : SynchronizationContext
    {
        static readonly AwaitContext ownerless = new AwaitContext(null);

        /// <summary>Whether the game's thread may have a context of ours, which would keep this code loaded.</summary>
        static bool entered;

        internal readonly Entity Owner;

        AwaitContext(Entity owner)
        {
            Owner = owner;
        }

        /// <summary>Gives the next await to <paramref name="self"/> if that is an instance, else to the running one.</summary>
        internal static void Enter(Entity self)
        {
            if (!Engine.OnGameThread)
                return;
            bool isInstance = (object)self != null && (self.Attached || self.detached || Sample.Is(self));
            Entity owner = isInstance ? self : Engine.CurrentInstance;
            entered = true;
            SetSynchronizationContext(
                (object)owner == null
                    ? ownerless
                    : owner.awaitContext ?? (owner.awaitContext = new AwaitContext(owner))
            );
        }

        internal static void Leave()
        {
            if (!entered)
                return;
            entered = false;
            SetSynchronizationContext(null);
        }

        public override void Post(SendOrPostCallback callback, object state) =>
            Mailbox.Post(Owner, callback, state);

        public override void Send(SendOrPostCallback callback, object state)
        {
            Engine.RequireGameThread();
            callback(state);
        }

        public override SynchronizationContext CreateCopy() => this;
    }
}
