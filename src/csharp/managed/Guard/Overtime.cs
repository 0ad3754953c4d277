using System;
using System.Diagnostics;

namespace Plait.Hosting
{
    /// <summary>
    /// Keeps a leak from ending as a timeout. A call gets its time limit again if the collector has had most of it, or
    /// if it is filling the heap so fast that the memory limit will soon stop it, with the better error.
    /// </summary>
    static unsafe class Overtime
    {
        /// <summary>
        /// Mono does not say how long its collector takes. But a running call polls every few milliseconds, so a
        /// longer gap with a collection in it is one.
        /// </summary>
        static readonly long ShortestPause = Stopwatch.Frequency / 100;

        /// <summary>An endless loop in a large heap must end too.</summary>
        const int MaxGrants = 3;

        static ulong call;
        static int collections,
            grants;

        // Since the call's first poll, or its last grant.
        static long pausedTicks;
        static long allocatedThen,
            usedThen;

        /// <summary>At each poll, with the ticks since the last.</summary>
        internal static void NotePoll(long gap)
        {
            int count = GC.CollectionCount(0);
            bool isPause = count != collections && gap > ShortestPause;
            collections = count;
            if (call != GameThread.CallId)
            {
                call = GameThread.CallId;
                grants = 0;
                Restart(ThreadNotes.Current.UsedThen);
                // The gap began before this call did. If the call is not overdue yet, little of it was the call's.
                isPause = isPause && Engine.IsOverdue();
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

        /// <summary>For a call that is overdue: whether it is to have its time again.</summary>
        internal static bool IsGranted()
        {
            if (grants == MaxGrants || Waits.WasInterrupted)
                return false;
            long much = Heap.Limit / (MaxGrants + 1);
            bool wasPaused = 2000.0 * pausedTicks / Stopwatch.Frequency >= Engine.Link->CallLimitMs;
            bool hasAllocatedMuch = GC.GetAllocatedBytesForCurrentThread() - allocatedThen >= much;
            if (!wasPaused && !hasAllocatedMuch)
                return false;

            GC.Collect(0);
            long used = GC.GetTotalMemory(false);
            if (used - (wasPaused ? 0 : usedThen) < much)
                return false;
            grants++;
            Restart(used);
            return true;
        }
    }
}
