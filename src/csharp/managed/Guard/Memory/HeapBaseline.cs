using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// The figures of a heap profile from when the heap was nearly full. A leak is what has grown since, and
    /// need not be what is largest. A baseline keeps none of the scripts' objects alive.
    /// </summary>
    sealed class HeapBaseline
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

        internal HeapBaseline(HeapProfile profile)
        {
            Live = profile.Live;
            foreach (Retainer retainer in profile.Retainers)
            {
                bytes[retainer.Key] = retainer.Bytes;
                foreach (RetainedPart part in retainer.Parts)
                {
                    if (retainer.IsInstanceField && part.Bytes >= MemoryGuard.Slack)
                        bytes[KeyOf(retainer, part)] = part.Bytes;
                }
            }
        }

        static string KeyOf(Retainer retainer, RetainedPart part) => retainer.Key + " " + part.Instance.slot;

        long BytesOf(string key) => bytes.ContainsKey(key) ? bytes[key] : 0;

        internal long GrowthOf(Retainer retainer) => retainer.Bytes - BytesOf(retainer.Key);

        /// <summary>Whether an instance holds much, but no more than it did.</summary>
        internal bool IsSteady(Retainer retainer, RetainedPart part) =>
            part.Bytes >= MemoryGuard.Slack && part.Bytes <= BytesOf(KeyOf(retainer, part));

        /// <summary>
        /// Whether the call that was running at the baseline still is, and has allocated most of this growth.
        /// </summary>
        internal bool IsRunningCallBehind(long growth) =>
            call == GameThread.CallId && GC.GetAllocatedBytesForCurrentThread() - allocated >= growth / 2;
    }
}
