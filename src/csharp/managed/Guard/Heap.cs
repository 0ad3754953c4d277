using System;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Measures the heap against the memory limit; <see cref="Blame"/> says who has filled it. Only the whole heap can
    /// be measured, and on Mono that walks it, so a thread measures only when it has allocated enough to matter.
    /// Garbage never counts: a verdict follows a full collection.
    /// </summary>
    static unsafe class Heap
    {
        /// <summary>What the last of our collections left.</summary>
        static long live;

        /// <summary>The same with our own garbage, which must not bring on the next collection.</summary>
        static long settled;

        /// <summary>What was live at the last verdict and has not been freed since. Nobody else is blamed for that.</summary>
        static long judged;

        /// <summary>What may be allocated on top of that before the next verdict.</summary>
        static long headroom;

        /// <summary>Another thread has found the heap full, and only the game's can look for the cause.</summary>
        static volatile bool isLookDue;

        internal static long Limit => (long)Math.Min(Engine.Link->MemoryLimit - 1, long.MaxValue / 8) + 1;

        /// <summary>Growth that is worth another full collection, when the heap stays near or over the limit.</summary>
        internal static long Slack => Limit / 16;

        /// <summary>Above this, somebody is blamed.</summary>
        static long Ceiling => Math.Max(Limit, judged + headroom);

        /// <summary>
        /// Above this a census is taken. The first is a little early, for the next to be compared with.
        /// </summary>
        static long Threshold => Blame.HasBaseline ? Ceiling : Ceiling - 2 * Slack;

        internal static Halt Exhausted(string detail = "") =>
            new Halt(Status.Memory, "out of memory: scripts may use " + Limit + " bytes" + detail);

        /// <summary>Gives a halt if the running script has filled the heap, or would with some bytes more.</summary>
        internal static Halt Look(long wanted)
        {
            if (wanted > Limit)
                return Exhausted();
            if (!MayBeFull(wanted))
                return null;
            return Engine.OnGameThread ? Examine(wanted, isInCall: true) : ExamineOnOwnThread(wanted);
        }

        internal static void LookBetweenCalls()
        {
            if (MayBeFull(0))
                Examine(0, isInCall: false);
        }

        /// <summary>There is a culprit for what is live now.</summary>
        internal static void MarkJudged()
        {
            judged = live;
            headroom = Slack / 2;
        }

        /// <summary>
        /// The culprit is stopped, or soon will be. What it has left in a static field stays, and the others need room
        /// to work; but one leak after another must not go on raising the limit.
        /// </summary>
        internal static void MakeRoom() => headroom = judged < 2 * Limit ? Limit / 4 : Slack / 2;

        internal static void Collect()
        {
            GC.Collect();
            ThreadNotes.Current.UsedThen = settled = live = GC.GetTotalMemory(false);
            NoteAtMost(live);
        }

        /// <summary>
        /// Mono takes any word of a stack for a reference, even one that a frame long gone has left there.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void WipeStack()
        {
            const int Words = 2048;
            long* words = stackalloc long[Words];
            for (int i = 0; i < Words; i++)
                words[i] = 0;
        }

        static void NoteAtMost(long bytes)
        {
            live = Math.Min(live, bytes);
            settled = Math.Min(settled, bytes);
            judged = bytes <= Limit - Slack ? 0 : Math.Min(judged, bytes);
        }

        static bool MayBeFull(long wanted)
        {
            if (isLookDue && Engine.OnGameThread)
            {
                isLookDue = false;
                return true;
            }
            ThreadNotes thread = ThreadNotes.Current;
            long allocated = GC.GetAllocatedBytesForCurrentThread(),
                made = allocated - thread.AllocatedThen + wanted;
            if (made < Math.Min(Math.Max(Threshold - thread.UsedThen, Slack / 2), Limit / 4))
                return false;

            long used = GC.GetTotalMemory(false);
            bool othersFilledIt = used - thread.UsedThen > 4 * made;
            thread.AllocatedThen = allocated;
            thread.UsedThen = used;
            NoteAtMost(used);
            if (Engine.OnGameThread && used + wanted < Limit - 3 * Slack)
                Blame.DropBaseline();
            long trigger = Math.Max(Threshold, settled + Slack);
            if (used + wanted <= trigger || othersFilledIt)
                return false;

            // Most garbage is young, and that is far cheaper to collect.
            GC.Collect(0);
            thread.UsedThen = GC.GetTotalMemory(false);
            return thread.UsedThen + wanted > trigger;
        }

        static Halt Examine(long wanted, bool isInCall)
        {
            Census census = null;
            GameThread.OffTheClock(() =>
            {
                Collect();
                if (live + wanted > Threshold)
                    census = new Census(live);
            });
            WipeStack();
            if (census != null && live + wanted > Ceiling)
            {
                GC.Collect(0);
                settled = GC.GetTotalMemory(false);
                return Blame.Judge(census, wanted, isInCall);
            }
            if (census != null)
                Blame.KeepBaseline(census);
            else if (live + wanted < Limit - 3 * Slack)
                Blame.DropBaseline();
            return null;
        }

        /// <summary>
        /// The thread is halted only once the game's thread has had its chance to find another cause.
        /// </summary>
        static Halt ExamineOnOwnThread(long wanted)
        {
            Collect();
            if (live + wanted <= Ceiling + 2 * Slack)
            {
                if (live + wanted > Threshold)
                    isLookDue = true;
                return null;
            }
            MarkJudged();
            return Exhausted();
        }
    }
}
