using System;
using System.Diagnostics;

namespace Plait.Hosting
{
    /// <summary>
    /// Keeps a leak from ending as a timeout. A call gets its time limit again if the collector has had most
    /// of it, or if it is filling the heap so fast that the memory limit will soon stop it, with the better
    /// error.
    /// </summary>
    static unsafe class TimeExtension
    {
        /// <summary>
        /// Mono does not say how long its collector takes. But a running call polls every few milliseconds,
        /// so a gap of over 10 ms with a collection in it is taken for the collector's pause.
        /// </summary>
        static readonly long ShortestPause = Stopwatch.Frequency / 100;

        /// <summary>
        /// How often one call gets its time again. An endless loop in a large heap must end too.
        /// </summary>
        const int MaxGrants = 3;

        static ulong call;
        static int collections;
        static int grants;

        // Since the call's first poll, or its last grant.
        static long pausedTicks;
        static long allocatedThen;
        static long usedThen;

        /// <summary>Called at each poll, with the ticks since the last.</summary>
        internal static void NotePoll(long gap)
        {
            int count = GC.CollectionCount(0);
            bool isPause = count != collections && gap > ShortestPause;
            collections = count;

            if (call != GameThread.CallId)
            {
                call = GameThread.CallId;
                grants = 0;
                Restart(ThreadGuardState.Current.LastHeapBytes);
                // The gap began before this call did. If the call is not overdue yet, little of it was the
                // call's.
                isPause = isPause && AnyThreadServices.IsOverdue();
            }
            if (isPause)
                pausedTicks += gap;
        }

        static void Restart(long used)
        {
            pausedTicks = 0;
            allocatedThen = GC.GetAllocatedBytesForCurrentThread();
            usedThen = used;
        }

        /// <summary>
        /// For a call that is overdue: decides whether it is to have its time again, and counts that.
        /// </summary>
        internal static bool IsGranted()
        {
            if (grants == MaxGrants || Waits.WasInterrupted)
                return false;

            // A call that fills this much in each of its time limits reaches the memory limit in the last.
            long much = MemoryGuard.Limit / (MaxGrants + 1);
            double pausedMs = 1000.0 * pausedTicks / Stopwatch.Frequency;
            bool wasPaused = 2 * pausedMs >= Engine.Shared->CallLimitMs;
            bool hasAllocatedMuch = GC.GetAllocatedBytesForCurrentThread() - allocatedThen >= much;
            if (!wasPaused && !hasAllocatedMuch)
                return false;

            GC.Collect(0);
            long used = GC.GetTotalMemory(false);
            // Pauses are excused only in a large heap, and allocations only if they have stayed live.
            long evidence = wasPaused ? used : used - usedThen;
            if (evidence < much)
                return false;

            grants++;
            Restart(used);
            return true;
        }
    }
}
