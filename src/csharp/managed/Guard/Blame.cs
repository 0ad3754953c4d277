using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds who has filled the heap, since a slow leak may pass the limit while any script is running. All of this is
    /// on the game's thread.
    /// </summary>
    static class Blame
    {
        /// <summary>If this many instances of a script leak, so will the others.</summary>
        const int Crowd = 4;

        /// <summary>
        /// The frames after which a script's static field that has not grown is laid to that script.
        /// </summary>
        const int FramesToWatch = 60;

        static Baseline baseline;
        static GrowthWatch watch;

        internal static bool HasBaseline => baseline != null;

        internal static void KeepBaseline(Census census) => baseline = new Baseline(census);

        /// <summary>Memory has been freed.</summary>
        internal static void DropBaseline()
        {
            baseline = null;
            watch = null;
        }

        internal static string Describe(Census.Holder holder) =>
            holder == null ? "" : ", and " + holder.Name + " holds about " + holder.Bytes;

        /// <summary>
        /// The heap is full, or would be with some bytes more. Gives a halt if the running call is the cause.
        /// </summary>
        internal static Halt Judge(Census census, long wanted, bool isInCall)
        {
            if (Verdict.IsPending)
                return Verdict.EnforceNow(isInCall);

            long growth = baseline == null ? 0 : census.Live - baseline.Live;
            bool hasGrown = growth > Heap.Slack / 4;
            Census.Holder cause = hasGrown
                ? census.Top(baseline.GrowthOf, growth / 4)
                : census.Top(holder => holder.Bytes, census.Live / 4 * 3);

            // An array that is large by itself is refused, unless it is a leak that has left no room for it.
            bool isLeakToBlame =
                cause != null && wanted <= cause.Bytes && (hasGrown || wanted <= Heap.Limit / 4);
            if (wanted >= Heap.Slack && !isLeakToBlame)
                return Heap.Exhausted();

            if (isInCall && hasGrown && baseline.IsRunningCallBehind(growth))
            {
                // What a call needs for a moment may be the last straw after another's leak. A hoarder will go on.
                bool mayPass =
                    cause == null
                    && census.Live < Heap.Limit / 4 * 5
                    && census.Top(holder => holder.Bytes, census.Live / 2) != null;
                return mayPass ? null : HaltRunningCall(Describe(cause));
            }
            if (cause?.IsInstanceField == true)
            {
                Convict(HeaviestInstances(cause), Describe(cause));
                return isInCall ? Verdict.Poll() : null;
            }
            if (cause != null || hasGrown)
                return Watch(cause, census.Live, isInCall);

            if (isInCall && census.Live > Heap.Limit / 2 * 3)
                return HaltRunningCall("");
            if (baseline == null)
                KeepBaseline(census);
            return null;
        }

        static Halt HaltRunningCall(string detail)
        {
            watch = null;
            Heap.MarkJudged();
            return Heap.Exhausted(detail);
        }

        static List<object> HeaviestInstances(Census.Holder field)
        {
            List<Census.Share> shares = field.Shares.FindAll(share =>
                baseline?.IsSteady(field, share) != true
            );
            if (shares.Count == 0)
                shares = field.Shares;
            return Heaviest(
                shares.ConvertAll(share => new KeyValuePair<object, long>(share.Instance, share.Bytes))
            );
        }

        /// <summary>
        /// Those that make up half of the total, and all that are not far behind them; the heaviest first.
        /// </summary>
        internal static List<object> Heaviest(List<KeyValuePair<object, long>> weights)
        {
            const int FarBehind = 16;
            weights.Sort((a, b) => b.Value.CompareTo(a.Value));
            long total = 0,
                sum = 0,
                median = 0;
            foreach (KeyValuePair<object, long> entry in weights)
                total += entry.Value;
            foreach (KeyValuePair<object, long> entry in weights)
            {
                median = entry.Value;
                sum += entry.Value;
                if (2 * sum >= total)
                    break;
            }
            return weights.FindAll(entry => entry.Value * FarBehind >= median).ConvertAll(entry => entry.Key);
        }

        static void Convict(List<object> culprits, string detail)
        {
            watch = null;
            Heap.MarkJudged();
            if (culprits.Count == 0)
                return;
            ScriptClass script = (culprits[0] as Entity)?.script;
            bool isCrowd = culprits.Count >= Crowd && script != null;
            Verdict.Pass(
                isCrowd ? Instances.ByScript()[script].ConvertAll(each => (object)each) : culprits,
                detail
            );
        }

        /// <summary>The cause belongs to no instance, or is unknown.</summary>
        static Halt Watch(Census.Holder cause, long live, bool isInCall)
        {
            if (watch == null)
            {
                watch = new GrowthWatch(cause, live);
                Engine.TakesTurns = true;
                WatchNextFrame(watch);
                return null;
            }
            watch.EndTurn();
            // With no better evidence than who allocates, wait until a thread that leaks would have been halted.
            bool hasEvidence = watch.HasSeenGrowth && !watch.GrowsOnOtherThread;
            if (!hasEvidence && live < watch.LiveAtStart + 3 * Heap.Slack)
                return null;

            List<object> culprits = watch.Culprits();
            if (culprits.Count == 0)
                return isInCall ? HaltRunningCall(watch.Detail) : null;
            Convict(culprits, watch.Detail);
            return isInCall ? Verdict.Poll() : null;
        }

        static void WatchNextFrame(GrowthWatch watched) =>
            Mailbox.Post(
                null,
                _ =>
                {
                    if (watch != watched)
                        return;
                    Type home = watch.StaticField?.DeclaringType;
                    if (watch.CountFrame() == FramesToWatch && !watch.HasSeenGrowth && home != null)
                    {
                        Entity[] residents = Array.FindAll(Instances.Slots, home.IsInstanceOfType);
                        if (residents.Length > 0)
                            Convict(new List<object>(residents), watch.Detail);
                    }
                    WatchNextFrame(watched);
                },
                null
            );

        /// <summary>An instance, a function that the engine calls for none, or null, is about to run.</summary>
        internal static void BeginTurn(object runner)
        {
            watch?.BeginTurn(runner);
            Verdict.BeginTurn(runner);
        }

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
