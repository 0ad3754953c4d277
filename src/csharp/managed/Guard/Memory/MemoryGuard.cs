using System;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Measures the heap against the memory limit; <see cref="LeakDetector"/> finds who has filled it. Only
    /// the whole heap can be measured, and on Mono that walks it, so a thread measures only when it has
    /// allocated enough to matter. Garbage never counts, since a script is stopped only after a full
    /// collection.
    /// </summary>
    static unsafe class MemoryGuard
    {
        /// <summary>The highest limit, which leaves room to multiply it with no overflow.</summary>
        const long MaxLimit = long.MaxValue / 8;

        /// <summary>What only snapshots kept alive at the last of our collections.</summary>
        internal static long BytesOfSnapshots;

        /// <summary>The bytes that the last of our collections left.</summary>
        static long live;

        /// <summary>
        /// The same plus the garbage from making a profile, which must not bring on the next collection.
        /// </summary>
        static long liveWithOwnGarbage;

        /// <summary>
        /// What was live when a culprit was last found, and has not been freed since. No other script is held
        /// responsible for that.
        /// </summary>
        static long attributed;

        /// <summary>
        /// What may be allocated on top of <see cref="attributed"/> before another culprit is sought.
        /// </summary>
        static long headroom;

        /// <summary>
        /// Another thread has found the heap full, and only the game's can look for the cause.
        /// </summary>
        static volatile bool isCheckDue;

        /// <summary>
        /// The memory limit in bytes. The engine's 0 for no limit wraps round, and so becomes the highest.
        /// </summary>
        internal static long Limit => (long)Math.Min(Engine.Shared->MemoryLimit - 1, MaxLimit) + 1;

        /// <summary>
        /// Growth that is worth another full collection, when the heap stays near or over the limit.
        /// </summary>
        internal static long Slack => Limit / 16;

        /// <summary>Below this, the heap is no longer nearly full, and the baseline is dropped.</summary>
        static long LowWaterMark => Limit - 3 * Slack;

        /// <summary>Above this, a culprit is sought.</summary>
        static long Ceiling => Math.Max(Limit, attributed + headroom);

        /// <summary>
        /// Above this, the heap is profiled. The first profile is made a little early, as the baseline for
        /// the next.
        /// </summary>
        static long Threshold => LeakDetector.HasBaseline ? Ceiling : Ceiling - 2 * Slack;

        internal static HaltException OutOfMemory(string detail = "") =>
            new HaltException(Status.Memory, "out of memory: scripts may use " + Limit + " bytes" + detail);

        /// <summary>
        /// Gives a halt if the running script has filled the heap, or would with some bytes more.
        /// </summary>
        internal static HaltException Check(long wanted)
        {
            if (wanted > Limit)
                return OutOfMemory();
            if (!MayBeFull(wanted))
                return null;
            return Engine.OnGameThread ? Examine(wanted, isInCall: true) : ExamineOnWorkerThread(wanted);
        }

        internal static void CheckBetweenCalls()
        {
            if (MayBeFull(0))
                Examine(0, isInCall: false);
        }

        /// <summary>Records that a culprit has been found for what is live now.</summary>
        internal static void MarkAttributed()
        {
            attributed = live;
            headroom = Slack / 2;
        }

        /// <summary>
        /// The culprit is stopped, or soon will be. What it has left in a static field stays, and the others
        /// need room to work; but one leak after another must not go on raising the limit.
        /// </summary>
        internal static void MakeRoom() => headroom = attributed < 2 * Limit ? Limit / 4 : Slack / 2;

        internal static void Collect()
        {
            GC.Collect();
            // Far from the limit, it does not matter whose the bytes are.
            if (Snapshots.AreInUse && Engine.OnGameThread)
                BytesOfSnapshots = GC.GetTotalMemory(false) > Limit / 2 ? MeasureSnapshots() : 0;
            ThreadGuardState thread = ThreadGuardState.Current;
            live = HeapBytes();
            liveWithOwnGarbage = live;
            thread.LastHeapBytes = live;
            NoteAtMost(live);
        }

        static long MeasureSnapshots()
        {
            long bytes = Snapshots.MeasureOwnBytes();
            // The measuring has made garbage.
            GC.Collect();
            return bytes;
        }

        /// <summary>What scripts answer for, garbage included.</summary>
        static long HeapBytes() => GC.GetTotalMemory(false) - BytesOfSnapshots;

        /// <summary>
        /// Zeroes the unused stack just below this frame. Mono takes any word of a stack for a reference,
        /// even one that was left there by a frame that has long returned.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void WipeStack()
        {
            const int Words = 2048;
            long* words = stackalloc long[Words];
            for (int i = 0; i < Words; i++)
                words[i] = 0;
        }

        /// <summary>
        /// Lowers the recorded figures, since the heap has been seen to hold no more than this.
        /// </summary>
        static void NoteAtMost(long bytes)
        {
            live = Math.Min(live, bytes);
            liveWithOwnGarbage = Math.Min(liveWithOwnGarbage, bytes);
            attributed = bytes <= Limit - Slack ? 0 : Math.Min(attributed, bytes);
        }

        /// <summary>The cheap tests, which spare nearly every check a full collection.</summary>
        static bool MayBeFull(long wanted)
        {
            if (isCheckDue && Engine.OnGameThread)
            {
                isCheckDue = false;
                return true;
            }

            // Has this thread allocated enough since it last measured the heap?
            ThreadGuardState thread = ThreadGuardState.Current;
            long allocated = GC.GetAllocatedBytesForCurrentThread();
            long newBytes = allocated - thread.LastAllocated + wanted;
            long roomThen = Math.Max(Threshold - thread.LastHeapBytes, Slack / 2);
            if (newBytes < Math.Min(roomThen, Limit / 4))
                return false;

            // Is the heap full, garbage included, and is that this thread's doing?
            long used = HeapBytes();
            bool othersFilledIt = used - thread.LastHeapBytes > 4 * newBytes;
            thread.LastAllocated = allocated;
            thread.LastHeapBytes = used;
            NoteAtMost(used);
            if (Engine.OnGameThread && used + wanted < LowWaterMark)
                LeakDetector.DropBaseline();
            long trigger = Math.Max(Threshold, liveWithOwnGarbage + Slack);
            if (used + wanted <= trigger || othersFilledIt)
                return false;

            // Most garbage is young, and that is far cheaper to collect.
            GC.Collect(0);
            thread.LastHeapBytes = HeapBytes();
            return thread.LastHeapBytes + wanted > trigger;
        }

        /// <summary>
        /// Collects all garbage, and looks for a culprit if the heap is still full. Only the game's thread
        /// may call it.
        /// </summary>
        static HaltException Examine(long wanted, bool isInCall)
        {
            HeapProfile profile = null;
            GameThread.OffTheClock(() =>
            {
                Collect();
                if (live + wanted > Threshold)
                    profile = new HeapProfile(live);
            });
            WipeStack();

            if (profile != null && live + wanted > Ceiling)
            {
                GC.Collect(0);
                liveWithOwnGarbage = HeapBytes();
                return LeakDetector.FindCause(profile, wanted, isInCall);
            }

            if (profile != null)
                LeakDetector.KeepBaseline(profile);
            else if (live + wanted < LowWaterMark)
                LeakDetector.DropBaseline();
            return null;
        }

        /// <summary>
        /// The thread is halted only once the game's thread has had its chance to find another cause.
        /// </summary>
        static HaltException ExamineOnWorkerThread(long wanted)
        {
            Collect();
            if (live + wanted <= Ceiling + 2 * Slack)
            {
                if (live + wanted > Threshold)
                    isCheckDue = true;
                return null;
            }
            MarkAttributed();
            return OutOfMemory();
        }
    }
}
