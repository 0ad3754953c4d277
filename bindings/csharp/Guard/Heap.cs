using System;

namespace Plait.Hosting {
    /// <summary>
    /// The memory limit. Only the whole heap can be measured, and on Mono that walks it, so a thread measures only
    /// when it has allocated enough to matter. Garbage never counts: a verdict follows a full collection.
    /// </summary>
    static unsafe class Heap {
        /// <summary>What the last of our collections left.</summary>
        static long live;
        /// <summary>What was live at the last verdict and has not been freed since. Nobody else is blamed for that.</summary>
        static long judged;

        static long Limit => (long)Math.Min(Engine.Link->MemoryLimit - 1, long.MaxValue / 8) + 1;

        /// <summary>Growth that is worth another full collection, when the heap stays near or over the limit.</summary>
        static long Slack => Limit / 16;

        internal static Halt Exhausted(string detail = "") =>
            new Halt(Status.Memory, "out of memory: scripts may use " + Limit + " bytes" + detail);

        /// <summary>Gives a halt if the running script has filled the heap, or would with <paramref name="wanted"/> bytes more.</summary>
        internal static Halt Look(long wanted) {
            if (wanted > Limit) return Exhausted();
            if (!Outgrows(wanted)) return null;
            bool isHeld = Engine.OnGameThread && wanted < Slack && Blame.Holders(live, live - Limit + Slack);
            return isHeld ? Blame.Poll() : Exhausted();
        }

        internal static void LookBetweenCalls() {
            if (!Blame.IsOpen && Outgrows(0) && !Blame.Holders(live, live - Limit + Slack)) Blame.BusiestAllocator();
        }

        static bool Outgrows(long wanted) {
            ThreadNotes thread = ThreadNotes.Current;
            long allocated = GC.GetAllocatedBytesForCurrentThread(), made = allocated - thread.AllocatedThen + wanted;
            if (made < Math.Min(Math.Max(Limit - thread.UsedThen, Slack / 2), Limit / 4)) return false;

            long used = GC.GetTotalMemory(false);
            bool othersFilledIt = used - thread.UsedThen > 4 * made;
            thread.AllocatedThen = allocated;
            thread.UsedThen = used;
            live = Math.Min(live, used);
            judged = Math.Min(judged, used);
            if (used + wanted <= Math.Max(Limit, live + Slack) || othersFilledIt) return false;

            GC.Collect();
            thread.UsedThen = live = GC.GetTotalMemory(false);
            judged = Math.Min(judged, live);
            if (live + wanted <= Math.Max(Limit, judged + Slack / 2)) return false;
            judged = live;
            return true;
        }
    }
}
