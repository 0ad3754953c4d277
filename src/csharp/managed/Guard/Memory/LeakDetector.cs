using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds the script that has filled the heap. A slow leak may pass the limit while any script is running,
    /// so the running one need not be the cause. All of this runs on the game's thread.
    /// </summary>
    static class LeakDetector
    {
        /// <summary>
        /// If this many instances of a script leak, so will the others, and all are stopped.
        /// </summary>
        const int ManyInstances = 4;

        /// <summary>
        /// If a script's static field is not seen to grow for this many frames, the instances of that script
        /// are taken for the cause.
        /// </summary>
        const int FramesToTrack = 60;

        static HeapBaseline baseline;

        /// <summary>Null unless the cause is being sought by measuring around each call.</summary>
        static GrowthTracker tracker;

        internal static bool HasBaseline => baseline != null;

        internal static void KeepBaseline(HeapProfile profile) => baseline = new HeapBaseline(profile);

        /// <summary>Forgets what has been measured, since memory has been freed.</summary>
        internal static void DropBaseline()
        {
            baseline = null;
            tracker = null;
        }

        /// <summary>The end of the error's message, which names what holds the memory.</summary>
        internal static string Describe(Retainer retainer) =>
            retainer == null ? "" : ", and " + retainer.Name + " holds about " + retainer.Bytes;

        /// <summary>
        /// Looks for the cause of a heap that is full, or would be with <paramref name="wanted"/> bytes more.
        /// Returns a halt if the running call is the cause.
        /// </summary>
        internal static HaltException FindCause(HeapProfile profile, long wanted, bool isInCall)
        {
            if (LeakStopper.IsPending)
                return LeakStopper.StopNow(isInCall);

            long growth = baseline == null ? 0 : profile.Live - baseline.Live;
            bool hasGrown = growth > MemoryGuard.Slack / 4;

            // The cause has a quarter of the growth. With no growth to go by, it has three quarters of the
            // heap.
            Retainer cause = hasGrown
                ? profile.Top(baseline.GrowthOf, growth / 4)
                : profile.Top(retainer => retainer.Bytes, profile.Live / 4 * 3);

            // An array that is large by itself is refused, unless it is a leak that has left no room for it.
            bool isCausedByLeak =
                cause != null && wanted <= cause.Bytes && (hasGrown || wanted <= MemoryGuard.Limit / 4);
            if (wanted >= MemoryGuard.Slack && !isCausedByLeak)
                return MemoryGuard.OutOfMemory();

            if (isInCall && hasGrown && baseline.IsRunningCallBehind(growth))
            {
                if (cause == null && MayBeAnothersLeak(profile))
                    return null;
                return HaltRunningCall(Describe(cause));
            }

            if (cause != null && cause.IsInstanceField)
            {
                StopCulprits(HeaviestInstances(cause), Describe(cause));
                return isInCall ? LeakStopper.Poll() : null;
            }
            if (cause != null || hasGrown)
                return TrackGrowth(cause, profile.Live, isInCall);

            bool isFarPastLimit = profile.Live > MemoryGuard.Limit / 2 * 3;
            if (isInCall && isFarPastLimit)
                return HaltRunningCall("");
            if (baseline == null)
                KeepBaseline(profile);
            return null;
        }

        /// <summary>
        /// What a call needs for a moment may pass the limit only because another script's leak holds half of
        /// the heap. Such a call may go on; if it does hoard memory, it will soon be further past the limit.
        /// </summary>
        static bool MayBeAnothersLeak(HeapProfile profile)
        {
            bool isNearLimit = profile.Live < MemoryGuard.Limit / 4 * 5;
            return isNearLimit && profile.Top(retainer => retainer.Bytes, profile.Live / 2) != null;
        }

        static HaltException HaltRunningCall(string detail)
        {
            tracker = null;
            MemoryGuard.MarkAttributed();
            return MemoryGuard.OutOfMemory(detail);
        }

        /// <summary>
        /// The instances that hold the most in a field, out of those in which it has grown if there are any.
        /// </summary>
        static List<object> HeaviestInstances(Retainer field)
        {
            List<RetainedPart> parts = field.Parts.FindAll(part =>
                baseline == null || !baseline.IsSteady(field, part)
            );
            if (parts.Count == 0)
                parts = field.Parts;

            List<KeyValuePair<object, long>> weights = parts.ConvertAll(part => new KeyValuePair<
                object,
                long
            >(part.Instance, part.Bytes));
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

        static void StopCulprits(List<object> culprits, string detail)
        {
            tracker = null;
            MemoryGuard.MarkAttributed();
            if (culprits.Count == 0)
                return;

            ScriptClass script = (culprits[0] as Entity)?.script;
            if (script != null && culprits.Count >= ManyInstances)
            {
                List<Entity> allInstances = Instances.ByScript()[script];
                culprits = allInstances.ConvertAll(instance => (object)instance);
            }
            LeakStopper.Schedule(culprits, detail);
        }

        /// <summary>
        /// For a cause that belongs to no instance, or is unknown. The first time, this starts to measure
        /// around each call. Later it stops the scripts that were seen to add to the heap.
        /// </summary>
        static HaltException TrackGrowth(Retainer cause, long live, bool isInCall)
        {
            if (tracker == null)
            {
                tracker = new GrowthTracker(cause, live);
                Engine.TracksCalls = true;
                ScheduleNextFrame(tracker);
                return null;
            }

            tracker.EndCall();
            // With no better evidence than who allocates, wait until a thread that leaks would have been
            // halted.
            bool hasEvidence = tracker.HasSeenGrowth && !tracker.GrowsOnOtherThread;
            if (!hasEvidence && live < tracker.LiveAtStart + 3 * MemoryGuard.Slack)
                return null;

            List<object> culprits = tracker.Culprits();
            if (culprits.Count == 0)
                return isInCall ? HaltRunningCall(tracker.Detail) : null;
            StopCulprits(culprits, tracker.Detail);
            return isInCall ? LeakStopper.Poll() : null;
        }

        static void ScheduleNextFrame(GrowthTracker tracked) =>
            GameThreadQueue.Post(null, _ => OnFrame(tracked), null);

        /// <summary>
        /// Runs once in each frame, for as long as <paramref name="tracked"/> is the current tracker.
        /// </summary>
        static void OnFrame(GrowthTracker tracked)
        {
            if (tracker != tracked)
                return;

            tracker.CountFrame();
            Type declaringClass = tracker.StaticField?.DeclaringType;
            if (tracker.Frames == FramesToTrack && !tracker.HasSeenGrowth && declaringClass != null)
            {
                Entity[] instances = Array.FindAll(Instances.Slots, declaringClass.IsInstanceOfType);
                if (instances.Length > 0)
                    StopCulprits(new List<object>(instances), tracker.Detail);
            }
            ScheduleNextFrame(tracked);
        }

        /// <summary>
        /// An outermost call is about to begin. <paramref name="runner"/> is its instance, the function if
        /// the engine calls that for no instance, or null.
        /// </summary>
        internal static void BeginCall(object runner)
        {
            tracker?.BeginCall(runner);
            LeakStopper.BeginCall(runner);
        }

        /// <summary>That call has returned.</summary>
        internal static void EndCall()
        {
            LeakStopper.EndCall();
            tracker?.EndCall();
            if (tracker?.IsConclusive == true)
                StopCulprits(tracker.Culprits(), tracker.Detail);
            Engine.TracksCalls = tracker != null || LeakStopper.IsPending;
        }
    }
}
