using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds the script that has filled the heap. A slow leak may pass the limit while any script is running,
    /// so the running one need not be the cause. All of this runs on the game's thread.
    /// </summary>
    static class Blame
    {
        /// <summary>
        /// If this many instances of a script leak, so will the others, and all are stopped.
        /// </summary>
        const int Crowd = 4;

        /// <summary>
        /// If a script's static field is not seen to grow for this many frames, the instances of that script
        /// are taken for the cause.
        /// </summary>
        const int FramesToWatch = 60;

        static Baseline baseline;

        /// <summary>Null unless the cause is being sought by measuring around each call.</summary>
        static GrowthWatch watch;

        internal static bool HasBaseline => baseline != null;

        internal static void KeepBaseline(Census census) => baseline = new Baseline(census);

        /// <summary>Forgets what has been measured, since memory has been freed.</summary>
        internal static void DropBaseline()
        {
            baseline = null;
            watch = null;
        }

        /// <summary>The end of the error's message, which names what holds the memory.</summary>
        internal static string Describe(Holder holder) =>
            holder == null ? "" : ", and " + holder.Name + " holds about " + holder.Bytes;

        /// <summary>
        /// Looks for the cause of a heap that is full, or would be with <paramref name="wanted"/> bytes more.
        /// Returns a halt if the running call is the cause.
        /// </summary>
        internal static Halt Judge(Census census, long wanted, bool isInCall)
        {
            if (Verdict.IsPending)
                return Verdict.EnforceNow(isInCall);

            long growth = baseline == null ? 0 : census.Live - baseline.Live;
            bool hasGrown = growth > Heap.Slack / 4;

            // The cause has a quarter of the growth. With no growth to go by, it has three quarters of the
            // heap.
            Holder cause = hasGrown
                ? census.Top(baseline.GrowthOf, growth / 4)
                : census.Top(holder => holder.Bytes, census.Live / 4 * 3);

            // An array that is large by itself is refused, unless it is a leak that has left no room for it.
            bool isLeakToBlame =
                cause != null && wanted <= cause.Bytes && (hasGrown || wanted <= Heap.Limit / 4);
            if (wanted >= Heap.Slack && !isLeakToBlame)
                return Heap.Exhausted();

            if (isInCall && hasGrown && baseline.IsRunningCallBehind(growth))
            {
                if (cause == null && MayBeAnothersLeak(census))
                    return null;
                return HaltRunningCall(Describe(cause));
            }

            if (cause != null && cause.IsInstanceField)
            {
                Convict(HeaviestInstances(cause), Describe(cause));
                return isInCall ? Verdict.Poll() : null;
            }
            if (cause != null || hasGrown)
                return Watch(cause, census.Live, isInCall);

            bool isFarPastLimit = census.Live > Heap.Limit / 2 * 3;
            if (isInCall && isFarPastLimit)
                return HaltRunningCall("");
            if (baseline == null)
                KeepBaseline(census);
            return null;
        }

        /// <summary>
        /// What a call needs for a moment may pass the limit only because another script's leak holds half of
        /// the heap. Such a call may go on; if it does hoard memory, it will soon be further past the limit.
        /// </summary>
        static bool MayBeAnothersLeak(Census census)
        {
            bool isNearLimit = census.Live < Heap.Limit / 4 * 5;
            return isNearLimit && census.Top(holder => holder.Bytes, census.Live / 2) != null;
        }

        static Halt HaltRunningCall(string detail)
        {
            watch = null;
            Heap.MarkJudged();
            return Heap.Exhausted(detail);
        }

        /// <summary>
        /// The instances that hold the most in a field, out of those in which it has grown if there are any.
        /// </summary>
        static List<object> HeaviestInstances(Holder field)
        {
            List<Share> shares = field.Shares.FindAll(share =>
                baseline == null || !baseline.IsSteady(field, share)
            );
            if (shares.Count == 0)
                shares = field.Shares;

            List<KeyValuePair<object, long>> weights = shares.ConvertAll(share => new KeyValuePair<
                object,
                long
            >(share.Instance, share.Bytes));
            return Heaviest(weights);
        }

        /// <summary>
        /// The keys whose weights make up half of the total, and all that are not far behind them. The
        /// heaviest comes first.
        /// </summary>
        internal static List<object> Heaviest(List<KeyValuePair<object, long>> weights)
        {
            const int FarBehindFactor = 16;
            weights.Sort((a, b) => b.Value.CompareTo(a.Value));

            long total = 0;
            foreach (KeyValuePair<object, long> entry in weights)
                total += entry.Value;

            long sum = 0;
            long weightedMedian = 0;
            foreach (KeyValuePair<object, long> entry in weights)
            {
                weightedMedian = entry.Value;
                sum += entry.Value;
                if (2 * sum >= total)
                    break;
            }

            return weights
                .FindAll(entry => entry.Value * FarBehindFactor >= weightedMedian)
                .ConvertAll(entry => entry.Key);
        }

        static void Convict(List<object> culprits, string detail)
        {
            watch = null;
            Heap.MarkJudged();
            if (culprits.Count == 0)
                return;

            ScriptClass script = (culprits[0] as Entity)?.script;
            if (script != null && culprits.Count >= Crowd)
            {
                List<Entity> allInstances = Instances.ByScript()[script];
                culprits = allInstances.ConvertAll(instance => (object)instance);
            }
            Verdict.Pass(culprits, detail);
        }

        /// <summary>
        /// For a cause that belongs to no instance, or is unknown. The first time, this starts to measure
        /// around each call. Later it stops the scripts that were seen to add to the heap.
        /// </summary>
        static Halt Watch(Holder cause, long live, bool isInCall)
        {
            if (watch == null)
            {
                watch = new GrowthWatch(cause, live);
                Engine.TakesTurns = true;
                WatchNextFrame(watch);
                return null;
            }

            watch.EndTurn();
            // With no better evidence than who allocates, wait until a thread that leaks would have been
            // halted.
            bool hasEvidence = watch.HasSeenGrowth && !watch.GrowsOnOtherThread;
            if (!hasEvidence && live < watch.LiveAtStart + 3 * Heap.Slack)
                return null;

            List<object> culprits = watch.Culprits();
            if (culprits.Count == 0)
                return isInCall ? HaltRunningCall(watch.Detail) : null;
            Convict(culprits, watch.Detail);
            return isInCall ? Verdict.Poll() : null;
        }

        static void WatchNextFrame(GrowthWatch watched) => Mailbox.Post(null, _ => OnFrame(watched), null);

        /// <summary>
        /// Runs once in each frame, for as long as <paramref name="watched"/> is the current tracker.
        /// </summary>
        static void OnFrame(GrowthWatch watched)
        {
            if (watch != watched)
                return;

            watch.CountFrame();
            Type declaringClass = watch.StaticField?.DeclaringType;
            if (watch.Frames == FramesToWatch && !watch.HasSeenGrowth && declaringClass != null)
            {
                Entity[] instances = Array.FindAll(Instances.Slots, declaringClass.IsInstanceOfType);
                if (instances.Length > 0)
                    Convict(new List<object>(instances), watch.Detail);
            }
            WatchNextFrame(watched);
        }

        /// <summary>
        /// An outermost call is about to begin. <paramref name="runner"/> is its instance, the function if
        /// the engine calls that for no instance, or null.
        /// </summary>
        internal static void BeginTurn(object runner)
        {
            watch?.BeginTurn(runner);
            Verdict.BeginTurn(runner);
        }

        /// <summary>That call has returned.</summary>
        internal static void EndTurn()
        {
            Verdict.EndTurn();
            watch?.EndTurn();
            if (watch?.IsConclusive == true)
                Convict(watch.Culprits(), watch.Detail);
            Engine.TakesTurns = watch != null || Verdict.IsPending;
        }
    }
}
