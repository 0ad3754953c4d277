using System;
using System.Collections.Generic;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// Counts the calls of each async method that are waiting, so that a reload can name those it ends.
    /// A restore ends those that began after its snapshot.
    /// </summary>
    static class PendingAwaits
    {
        /// <summary>The key of the awaits that belong to no instance.</summary>
        static readonly object Nobody = new object();

        static readonly Dictionary<object, List<Tally>> byOwner = new Dictionary<object, List<Tally>>(
            new IdentityComparer()
        );

        static readonly Predicate<Tally> leavesList = LeavesList;

        // Only the game's thread uses these.
        static bool isInPostedWork;
        static long? resumedBirth;

        /// <summary>
        /// The waiting calls of one method for one instance. Each has this in its state machine.
        /// </summary>
        sealed class Tally
        {
            internal RuntimeTypeHandle Machine;
            internal int Count;

            /// <summary>The snapshots' clock when the calls began.</summary>
            internal long Birth;
            internal volatile bool IsAbandoned;

            /// <summary>The list that it belongs in, and leaves while it is empty and out of date.</summary>
            internal List<Tally> Home;
            internal bool IsListed;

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
            if (!tally.IsListed)
                List(tally);
        }

        /// <summary>Returns false for a call that a restore has ended.</summary>
        internal static bool Resume(ref object held)
        {
            if (!(held is Tally tally))
                return true;
            if (tally.IsAbandoned)
                return false;
            Interlocked.Decrement(ref tally.Count);
            held = tally.Ticket;
            if (isInPostedWork && Engine.OnGameThread)
                resumedBirth = tally.Birth;
            return true;
        }

        /// <summary>
        /// The async methods that a resumed call starts count as part of it. Otherwise a restore could end
        /// them, and leave that one waiting for ever.
        /// </summary>
        internal static void RunPosted(SendOrPostCallback callback, object state)
        {
            isInPostedWork = true;
            try
            {
                callback(state);
            }
            finally
            {
                isInPostedWork = false;
                resumedBirth = null;
            }
        }

        static Tally TallyFor(RuntimeTypeHandle machine)
        {
            object owner = (SynchronizationContext.Current as AwaitContext)?.Owner ?? Nobody;
            long birth = (Engine.OnGameThread ? resumedBirth : null) ?? Snapshots.Clock;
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
                    if (known.Machine.Equals(machine) && known.Birth == birth)
                        return known;
                }

                tallies.RemoveAll(leavesList);
                var tally = new Tally
                {
                    Machine = machine,
                    Birth = birth,
                    Home = tallies,
                };
                tally.Ticket = new Ticket { Tally = tally };
                return tally;
            }
        }

        static bool LeavesList(Tally tally)
        {
            tally.IsListed = !tally.IsAbandoned && (tally.Count > 0 || tally.Birth == Snapshots.Clock);
            return !tally.IsListed;
        }

        static void List(Tally tally)
        {
            lock (byOwner)
            {
                if (!tally.IsListed)
                    tally.Home.Add(tally);
                tally.IsListed = true;
            }
        }

        /// <summary>
        /// Ends the calls that began at a time of the snapshots' clock or later, and those of the instances
        /// that are gone.
        /// </summary>
        internal static void AbandonSince(long time)
        {
            List<object> gone = null;
            lock (byOwner)
            {
                foreach (KeyValuePair<object, List<Tally>> owned in byOwner)
                {
                    bool isGone = Hooks.IsDetached(owned.Key);
                    foreach (Tally tally in owned.Value)
                        tally.IsAbandoned = tally.Count > 0 && (isGone || tally.Birth >= time);
                    owned.Value.RemoveAll(leavesList);
                    if (isGone)
                        (gone ?? (gone = new List<object>())).Add(owned.Key);
                }
                for (int i = 0; i < gone?.Count; i++)
                    byOwner.Remove(gone[i]);
            }
        }

        internal static int Count()
        {
            int count = 0;
            lock (byOwner)
            {
                foreach (KeyValuePair<object, List<Tally>> owned in byOwner)
                {
                    foreach (Tally tally in owned.Value)
                        count += tally.Count;
                }
            }
            return count;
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
                foreach (object owner in byOwner.Keys)
                    names.UnionWith(NamesOf(owner));
            }
            return names;
        }

        /// <summary>The same for one instance, or with null for none. They are sorted.</summary>
        internal static string[] NamesOf(object owner)
        {
            var names = new List<string>();
            lock (byOwner)
            {
                byOwner.TryGetValue(owner ?? Nobody, out List<Tally> tallies);
                for (int i = 0; i < tallies?.Count; i++)
                {
                    string name = Members.SourceName(Type.GetTypeFromHandle(tallies[i].Machine));
                    if (tallies[i].Count > 0 && !names.Contains(name))
                        names.Add(name);
                }
            }
            names.Sort(StringComparer.Ordinal);
            return names.ToArray();
        }
    }
}
