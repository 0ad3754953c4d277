using System;
using System.Collections.Generic;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// Counts the calls of each async method that are waiting, so that a reload can name those it ends.
    /// </summary>
    static class PendingAwaits
    {
        /// <summary>The key of the awaits that belong to no instance.</summary>
        static readonly object Nobody = new object();

        static readonly Dictionary<object, List<Tally>> byOwner = new Dictionary<object, List<Tally>>(
            new IdentityComparer()
        );

        /// <summary>
        /// The waiting calls of one method for one instance. Each has this in its state machine.
        /// </summary>
        sealed class Tally
        {
            internal RuntimeTypeHandle Machine;
            internal int Count;

            /// <summary>
            /// What a call has in place of this while it runs, so that it need not look for it again.
            /// </summary>
            internal Ticket Ticket;
        }

        sealed class Ticket
        {
            internal Tally Tally;
        }

        internal static void Suspend(ref object held, RuntimeTypeHandle machine)
        {
            Tally tally = (held as Ticket)?.Tally ?? TallyFor(machine);
            Interlocked.Increment(ref tally.Count);
            held = tally;
        }

        internal static void Resume(ref object held)
        {
            if (!(held is Tally tally))
                return;
            Interlocked.Decrement(ref tally.Count);
            held = tally.Ticket;
        }

        static Tally TallyFor(RuntimeTypeHandle machine)
        {
            object owner = (SynchronizationContext.Current as AwaitContext)?.Owner ?? Nobody;
            lock (byOwner)
            {
                if (!byOwner.TryGetValue(owner, out List<Tally> tallies))
                {
                    tallies = new List<Tally>();
                    if (!Hooks.IsDetached(owner) && !DefaultInstance.Is(owner as Entity))
                        byOwner[owner] = tallies;
                }
                foreach (Tally known in tallies)
                {
                    if (known.Machine.Equals(machine))
                        return known;
                }

                var tally = new Tally { Machine = machine };
                tally.Ticket = new Ticket { Tally = tally };
                tallies.Add(tally);
                return tally;
            }
        }

        /// <summary>A detached instance's awaits have ended with it.</summary>
        internal static void Forget(Entity instance)
        {
            // Only an instance that has awaited has a context.
            if (instance.awaitContext == null)
                return;
            lock (byOwner)
                byOwner.Remove(instance);
        }

        /// <summary>The names of the methods that have a call waiting.</summary>
        internal static HashSet<string> Names()
        {
            var names = new HashSet<string>();
            lock (byOwner)
            {
                foreach (List<Tally> tallies in byOwner.Values)
                {
                    foreach (Tally tally in tallies)
                    {
                        if (tally.Count > 0)
                            names.Add(Members.SourceName(Type.GetTypeFromHandle(tally.Machine)));
                    }
                }
            }
            return names;
        }
    }
}
