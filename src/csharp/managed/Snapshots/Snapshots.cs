using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// The snapshots that the engine has taken. One keeps the game's objects alive, and a restore writes
    /// their contents back in place, so nothing is constructed and no reference goes stale.
    /// </summary>
    static class Snapshots
    {
        sealed class Taken
        {
            internal readonly StateCopy Copy = new StateCopy();

            /// <summary>The <see cref="Clock"/> just after it was taken.</summary>
            internal long Time;
        }

        /// <summary>Counts the takes. What is marked with this came after the snapshots up to it.</summary>
        internal static long Clock;

        /// <summary>
        /// By number. It is null while there is none, so that a game with none pays nothing.
        /// </summary>
        static Dictionary<long, Taken> all;
        static ObjectTracker tracker;

        /// <summary>The <see cref="Statics.Version"/> whose classes the tracker has.</summary>
        static int staticsVersion;
        static CopyLayout[] staticLayouts;

        internal static bool AreInUse => all != null;

        /// <summary>Gives the number of the things that the snapshot cannot hold.</summary>
        internal static int Take(long number)
        {
            if (all == null)
            {
                all = new Dictionary<long, Taken>();
                tracker = new ObjectTracker(includesCore: true);
            }
            if (!all.TryGetValue(number, out Taken taken))
                all[number] = taken = new Taken();
            Clock++;
            taken.Time = Clock;

            bool isWhole = false;
            try
            {
                bool hasNewClasses = UpdateStaticLayouts();
                if (tracker.BeginTake() || hasNewClasses)
                    AddRoots(tracker);
                int lostCount = tracker.Take(taken.Copy) + PendingAwaits.Count();
                isWhole = true;
                return lostCount;
            }
            finally
            {
                if (!isWhole)
                {
                    tracker.Forget();
                    Free(number);
                }
            }
        }

        static bool UpdateStaticLayouts()
        {
            if (staticLayouts != null && staticsVersion == Statics.Version)
                return false;
            staticsVersion = Statics.Version;
            staticLayouts = Statics.WithState().ConvertAll(CopyLayout.OfStatics).ToArray();
            return true;
        }

        static void AddRoots(ObjectTracker to)
        {
            to.AddStatics(CopyLayout.OfCore);
            foreach (CopyLayout layout in staticLayouts)
                to.AddStatics(layout);
        }

        internal static void Restore(long number)
        {
            if (all == null || !all.TryGetValue(number, out Taken taken))
                throw Conversion.Refusal("this snapshot was not taken whole");

            // The copy brings back those that it has.
            Instances.AbandonAll();
            LateStatics.RestoreSince(taken.Time);
            taken.Copy.Restore();

            PendingAwaits.AbandonSince(taken.Time);
            ForgetWhatIsStale();
        }

        /// <summary>For when the game's state has been replaced, by a snapshot or by a saved world.</summary>
        internal static void ForgetWhatIsStale()
        {
            Functions.ForgetRecent();
            GameThreadQueue.ReleaseAllHeld();
            LeakDetector.DropBaseline();
            LeakStopper.Cancel();
        }

        internal static void Free(long number)
        {
            if (all == null || !all.TryGetValue(number, out Taken taken))
                return;
            all.Remove(number);
            taken.Copy.Dispose();
            if (all.Count == 0)
                FreeAll();
        }

        internal static void FreeAll()
        {
            if (all == null)
                return;
            foreach (Taken taken in all.Values)
                taken.Copy.Dispose();
            all = null;
            tracker = null;
            LateStatics.Clear();
            MemoryGuard.BytesOfSnapshots = 0;
        }

        /// <summary>Before a collection that the engine has asked for, lets go of dropped objects.</summary>
        internal static void ForgetDropped() => tracker?.Forget();

        /// <summary>Estimates how much of the heap would be freed along with all snapshots.</summary>
        internal static long MeasureOwnBytes()
        {
            if (all == null)
                return 0;
            var counted = new IdentityTable();
            var fresh = new ObjectTracker(includesCore: true);
            AddRoots(fresh);
            using (var live = new StateCopy())
            {
                fresh.Take(live);
                CountNewBytes(live, counted);
            }

            long bytes = tracker.OwnBytes;
            foreach (Taken taken in all.Values)
                bytes += CountNewBytes(taken.Copy, counted);
            foreach (StateCopy copy in LateStatics.Copies())
                bytes += CountNewBytes(copy, counted);
            return bytes;
        }

        static long CountNewBytes(StateCopy copy, IdentityTable counted)
        {
            long bytes = 0;
            foreach (StateCopy.Section section in copy.Sections)
            {
                bytes += section.References.LongLength * IntPtr.Size;
                foreach (object value in section.References)
                {
                    if (value != null && counted.Add(value))
                        bytes += BytesOf(value);
                }
            }
            return bytes;
        }

        static long BytesOf(object value)
        {
            const int HeaderBytes = 16;
            if (value is string text)
                return HeaderBytes + (long)sizeof(char) * text.Length;
            CopyLayout layout = CopyLayout.Of(value.GetType());
            return HeaderBytes + layout.ReferencesOf(value) * IntPtr.Size + layout.DataBytesOf(value);
        }
    }
}
