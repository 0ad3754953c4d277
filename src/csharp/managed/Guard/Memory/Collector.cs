using System;
using System.Diagnostics;

namespace Plait.Hosting
{
    /// <summary>
    /// Collects when the engine asks for it. Neither runtime can stop a collection at a deadline, so in spare
    /// time only the young objects are collected, and only if that is likely to fit.
    /// </summary>
    static class Collector
    {
        /// <summary>Less than this is far from bringing on a collection: Mono's nursery has 4 MiB.</summary>
        const long WorthwhileBytes = 512 << 10;

        /// <summary>
        /// The estimate shrinks by this each time that it is too long, so that one slow collection does not
        /// rule out all later ones.
        /// </summary>
        const double Forgetting = 0.99;

        static double expectedSeconds = 0.001;

        // As they were just after the last collection that was seen.
        static int collections;
        static long allocated;

        internal static void UseSpareTime(double seconds)
        {
            if (GC.CollectionCount(0) != collections)
                NoteCollection();
            // The engine may call from another thread than the last time.
            if (Math.Abs(GC.GetAllocatedBytesForCurrentThread() - allocated) < WorthwhileBytes)
                return;
            if (seconds < expectedSeconds)
            {
                expectedSeconds *= Forgetting;
                return;
            }

            long start = Stopwatch.GetTimestamp();
            GC.Collect(0);
            expectedSeconds = (Stopwatch.GetTimestamp() - start) / (double)Stopwatch.Frequency;
            NoteCollection();
        }

        static void NoteCollection()
        {
            collections = GC.CollectionCount(0);
            allocated = GC.GetAllocatedBytesForCurrentThread();
        }

        /// <summary>The wait is timed, since a script's finalizer may never end.</summary>
        internal static void CollectAll()
        {
            Snapshots.ForgetDropped();
            MemoryGuard.WipeStack();
            GameThread.OffTheClock(MemoryGuard.Collect);
            StandIns.WaitForPendingFinalizers();
            // This frees what the finalizers were keeping alive.
            GameThread.OffTheClock(MemoryGuard.Collect);
            EngineObjects.ReleaseDead();
        }
    }
}
