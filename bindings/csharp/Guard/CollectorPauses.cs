using System;
using System.Diagnostics;

namespace Plait.Hosting {
    /// <summary>
    /// The collector's own pauses grow with the heap, so a leak would end as a timeout of whoever happens to run. Mono
    /// does not say how long they take; but a running call polls every few milliseconds, so a longer gap with a
    /// collection in it is one.
    /// </summary>
    static unsafe class CollectorPauses {
        static readonly long ShortestPause = Stopwatch.Frequency / 100;
        /// <summary>An endless loop in a large heap must end too.</summary>
        const int MaxExcuses = 3;

        static ulong call;
        static int collections, excuses;
        /// <summary>In ticks, since the call began or was last excused.</summary>
        static long paused;

        /// <summary>At each poll, with the ticks since the last.</summary>
        internal static void Note(long gap) {
            int count = GC.CollectionCount(0);
            bool isPause = count != collections && gap > ShortestPause;
            collections = count;
            if (call != GameThread.CallId) {
                call = GameThread.CallId;
                paused = excuses = 0;
                // The gap began before this call did. If the call is not overdue yet, little of it was the call's.
                isPause = isPause && Engine.IsOverdue();
            }
            if (isPause) paused += gap;
        }

        /// <summary>Whether the call is overdue mostly by such pauses, and is to have its time again.</summary>
        internal static bool ExcuseRunningCall() {
            double pausedMs = 1000.0 * paused / Stopwatch.Frequency;
            if (paused == 0 || pausedMs < Engine.Link->CallLimit / 2 || excuses == MaxExcuses) return false;
            if (Waits.WasInterrupted || !Engine.IsOverdue() || !Heap.IsLarge) return false;
            excuses++;
            paused = 0;
            return true;
        }
    }
}
