using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// The figures of a heap profile from when the heap was nearly full. A leak is what has grown since, and
    /// need not be what is largest. A baseline keeps none of the scripts' objects alive.
    /// </summary>
    sealed class Baseline
    {
        /// <summary>
        /// The bytes of each retainer, and of each instance's part of one if that is large, by key.
        /// </summary>
        readonly Dictionary<string, long> bytes = new Dictionary<string, long>();

        // The call that was running when the baseline was taken, and what its thread had allocated by then.
        readonly ulong call = GameThread.CallId;
        readonly long allocated = GC.GetAllocatedBytesForCurrentThread();

        /// <summary>The bytes that were live in the whole heap.</summary>
        internal readonly long Live;

        internal Baseline(Census census)
        {
            Live = census.Live;
            foreach (Holder holder in census.Holders)
            {
                bytes[holder.Key] = holder.Bytes;
                foreach (Share share in holder.Shares)
                {
                    if (holder.IsInstanceField && share.Bytes >= Heap.Slack)
                        bytes[KeyOf(holder, share)] = share.Bytes;
                }
            }
        }

        static string KeyOf(Holder holder, Share share) => holder.Key + " " + share.Instance.slot;

        long BytesOf(string key) => bytes.ContainsKey(key) ? bytes[key] : 0;

        internal long GrowthOf(Holder holder) => holder.Bytes - BytesOf(holder.Key);

        /// <summary>Whether an instance holds much, but no more than it did.</summary>
        internal bool IsSteady(Holder holder, Share share) =>
            share.Bytes >= Heap.Slack && share.Bytes <= BytesOf(KeyOf(holder, share));

        /// <summary>
        /// Whether the call that was running at the baseline still is, and has allocated most of this growth.
        /// </summary>
        internal bool IsRunningCallBehind(long growth) =>
            call == GameThread.CallId && GC.GetAllocatedBytesForCurrentThread() - allocated >= growth / 2;
    }
}
