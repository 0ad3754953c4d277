using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// The figures of a census from when the heap was nearly full. A leak is what has grown since, and need not be
    /// what is largest. It keeps none of the scripts' objects alive.
    /// </summary>
    sealed class Baseline
    {
        /// <summary>The bytes of each holder, and of each large share, by key.</summary>
        readonly Dictionary<string, long> bytes = new Dictionary<string, long>();
        readonly ulong call = GameThread.CallId;
        readonly long allocated = GC.GetAllocatedBytesForCurrentThread();

        internal readonly long Live;

        internal Baseline(Census census)
        {
            Live = census.Live;
            foreach (Census.Holder holder in census.Holders)
            {
                bytes[holder.Key] = holder.Bytes;
                foreach (Census.Share share in holder.Shares)
                    if (holder.IsInstanceField && share.Bytes >= Heap.Slack)
                        bytes[KeyOf(holder, share)] = share.Bytes;
            }
        }

        static string KeyOf(Census.Holder holder, Census.Share share) =>
            holder.Key + " " + share.Instance.slot;

        long BytesOf(string key) => bytes.ContainsKey(key) ? bytes[key] : 0;

        internal long GrowthOf(Census.Holder holder) => holder.Bytes - BytesOf(holder.Key);

        /// <summary>Whether an instance holds much, but no more than it did.</summary>
        internal bool IsSteady(Census.Holder holder, Census.Share share) =>
            share.Bytes >= Heap.Slack && share.Bytes <= BytesOf(KeyOf(holder, share));

        /// <summary>Whether the call that was running then still is, and has allocated most of this growth.</summary>
        internal bool IsRunningCallBehind(long growth) =>
            call == GameThread.CallId && GC.GetAllocatedBytesForCurrentThread() - allocated >= growth / 2;
    }
}
