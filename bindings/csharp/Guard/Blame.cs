using System;
using System.Collections.Generic;

namespace Plait.Hosting {
    /// <summary>
    /// Finds the instances that have filled the heap, since a slow leak may pass the limit while any script is running.
    /// While a case is open the alarm stays up, so that a culprit is halted at its next check, which has a line number.
    /// </summary>
    static class Blame {
        /// <summary>The halt that awaits each culprit's slot.</summary>
        static readonly Dictionary<long, Halt> sentences = new Dictionary<long, Halt>();
        /// <summary>The bytes allocated by each slot, while they are being counted.</summary>
        static Dictionary<long, long> tally;
        /// <summary>The slot that polled last, and the thread's count of bytes then.</summary>
        static long? runner;
        static long allocatedThen;

        internal static bool IsOpen;

        /// <summary>Gives a halt if the running script is a culprit.</summary>
        internal static Halt Poll() {
            if (!IsOpen) return null;
            long slot = Engine.Ask(Service.CurrentInstance);
            Count(next: slot);
            Halt halt;
            if (sentences.TryGetValue(slot, out halt)) sentences.Remove(slot);
            return halt;
        }

        internal static void Return() => Count(next: null);

        static void Count(long? next) {
            if (tally == null) return;
            long before = 0;
            if (runner != null) {
                tally.TryGetValue(runner.Value, out before);
                tally[runner.Value] = before + GC.GetAllocatedBytesForCurrentThread() - allocatedThen;
            }
            runner = next;
            allocatedThen = GC.GetAllocatedBytesForCurrentThread();
        }

        /// <summary>Blames the instances that hold the most, if fields hold most of what is live. Says whether it did.</summary>
        internal static bool Holders(long live, long excess) {
            List<Census.Holding> holdings = Census.Take(live);
            long held = 0;
            holdings.ForEach(holding => held += holding.Bytes);
            if (held < live / 2) return false;
            bool blamed = false;
            foreach (Census.Holding holding in holdings) {
                if (excess <= 0) break;
                excess -= holding.Bytes;
                string detail = ", and " + holding.Name + " holds about " + holding.Bytes;
                foreach (Entity instance in holding.Suspects()) {
                    Sentence(instance.slot, Heap.Exhausted(detail));
                    blamed = true;
                }
            }
            return blamed;
        }

        /// <summary>Blames whoever allocates the most in the next frame.</summary>
        internal static void BusiestAllocator() {
            IsOpen = true;
            tally = new Dictionary<long, long>();
            runner = null;
            AfterNextFrame(() => {
                var busiest = default(KeyValuePair<long, long>);
                foreach (KeyValuePair<long, long> entry in tally) if (entry.Value > busiest.Value) busiest = entry;
                tally = null;
                IsOpen = sentences.Count > 0;
                if (busiest.Value > 0) Sentence(busiest.Key, Heap.Exhausted());
            });
        }

        static void Sentence(long slot, Halt halt) {
            Entity instance = Instances.At(slot);
            IsOpen = true;
            sentences[slot] = halt;
            AfterNextFrame(() => {
                // It has come to no check, so its error has no line.
                if (sentences.Remove(slot)) Mailbox.Report(instance, halt);
                IsOpen = sentences.Count > 0 || tally != null;
            });
        }

        static void AfterNextFrame(Action work) => Mailbox.Post(null, _ => Mailbox.Post(null, __ => work(), null), null);
    }
}
