using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Estimates how much memory each field, coroutine and async method of the scripts keeps alive.
    /// </summary>
    sealed class HeapProfile
    {
        // Where there are many instances, each gets a quick walk. A thorough walk is kept for those that
        // stand out, and for a few typical ones. These say how many objects each kind of walk visits, and how
        // many elements of an array it samples.
        const int QuickObjects = 6;
        const int QuickSamples = 2;
        const int ThoroughObjects = 4000;
        const int ThoroughSamples = 256;

        /// <summary>How many of the largest parts of a retainer get a thorough walk.</summary>
        const int LargestCount = 4;

        /// <summary>How many of the other parts get one, to learn how far off the quick walks are.</summary>
        const int TypicalCount = 12;

        /// <summary>
        /// After this many objects in all, a thorough walk visits only <see cref="ShortObjects"/>.
        /// </summary>
        const int MaxVisits = 200000;
        const int ShortObjects = 400;

        /// <summary>
        /// The objects to visit in telling apart several structures that are too long for a thorough walk.
        /// </summary>
        const int TieBreakObjects = 100000;

        HeapWalk quickWalk = new HeapWalk(QuickSamples);
        HeapWalk thoroughWalk = new HeapWalk(ThoroughSamples);

        /// <summary>An object that two of them share counts for the first.</summary>
        internal readonly List<Retainer> Retainers = new List<Retainer>();

        /// <summary>The bytes that are live in the whole heap.</summary>
        internal readonly long Live;

        internal HeapProfile(long live)
        {
            Live = live;
            AddStatics();
            AddInstances();
            AddSuspendedMethods();
            foreach (Retainer retainer in Retainers)
                Measure(retainer);
            DistributeUnaccountedBytes();
            DropReferences();
        }

        /// <summary>
        /// Drops all references to the scripts' objects. On Mono a stale word on a stack may keep a profile
        /// alive, and that must not keep the leaked memory alive too.
        /// </summary>
        void DropReferences()
        {
            quickWalk = null;
            thoroughWalk = null;
            foreach (Retainer retainer in Retainers)
            {
                foreach (RetainedPart part in retainer.Parts)
                {
                    part.Root = null;
                    part.Traversal?.Waiting.Clear();
                }
            }
        }

        static string NameOf(FieldInfo field) => field.DeclaringType.Name + "." + Members.SourceName(field);

        Retainer AddRetainer(string name, string key)
        {
            var retainer = new Retainer { Name = name, Key = key };
            Retainers.Add(retainer);
            return retainer;
        }

        void AddStatics()
        {
            foreach (Type type in Statics.InUse())
            {
                foreach (FieldInfo field in type.GetFields(Members.Static))
                {
                    if (field.IsLiteral || !Members.HoldsReferences(field.FieldType))
                        continue;
                    Retainer retainer = AddRetainer(NameOf(field), type + "." + field.Name);
                    retainer.StaticField = field;
                    retainer.Add(HeapWalk.Read(field, null));
                }
            }
        }

        void AddInstances()
        {
            foreach (KeyValuePair<ScriptClass, List<Entity>> script in Instances.ByScript())
            {
                foreach (FieldInfo field in thoroughWalk.ReferencesOf(script.Key.Type))
                {
                    Retainer retainer = AddRetainer(NameOf(field), script.Key.Type + " " + NameOf(field));
                    retainer.IsInstanceField = true;
                    foreach (Entity instance in script.Value)
                        retainer.Add(HeapWalk.Read(field, instance), instance);
                }
            }
        }

        void AddSuspendedMethods()
        {
            var coroutines = new Dictionary<string, Retainer>();
            foreach (CoroutineBody body in CoroutineRunner.All.Values)
            {
                string name = "the coroutine " + body.Name;
                if (!coroutines.ContainsKey(name))
                    coroutines[name] = AddRetainer(name, name);
                coroutines[name].Add(body.Stack.ToArray());
            }

            Retainer awaiting = AddRetainer("an async method", "await");
            foreach (object continuation in Deadlocks.Continuations())
                awaiting.Add(continuation);
        }

        void Measure(Retainer retainer)
        {
            List<RetainedPart> parts = retainer.Parts;
            if (parts.Count <= LargestCount + TypicalCount)
            {
                foreach (RetainedPart part in parts)
                    WalkThoroughly(retainer, part);
                return;
            }

            foreach (RetainedPart part in parts)
                WalkQuickly(part);

            var ranked = new List<RetainedPart>(parts);
            ranked.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            foreach (RetainedPart part in ranked.GetRange(0, LargestCount))
                WalkThoroughly(retainer, part);

            List<RetainedPart> rough = parts.FindAll(part => part.Traversal == null && part.RoughBytes > 0);
            List<RetainedPart> typical = PickEvenly(rough, Math.Min(rough.Count, TypicalCount));
            foreach (RetainedPart part in typical)
                WalkThoroughly(retainer, part);
            if (typical.Count < rough.Count)
                Extrapolate(typical, rough.FindAll(part => part.Traversal == null));
        }

        static List<RetainedPart> PickEvenly(List<RetainedPart> parts, int count)
        {
            var picked = new List<RetainedPart>();
            for (int i = 0; i < count; i++)
                picked.Add(parts[i * parts.Count / count]);
            return picked;
        }

        /// <summary>
        /// Assumes that a quick walk is as far off for the others as it was for the typical ones.
        /// </summary>
        static void Extrapolate(List<RetainedPart> typical, List<RetainedPart> others)
        {
            // The largest is left out, since it may have been the first to reach something that all of them
            // share.
            typical.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            double thoroughBytes = 0;
            double quickBytes = 0;
            foreach (RetainedPart part in typical.GetRange(1, typical.Count - 1))
            {
                thoroughBytes += part.Bytes;
                quickBytes += part.RoughBytes;
            }

            bool areUnfinished = typical.FindAll(part => part.IsUnfinished).Count > typical.Count / 2;
            foreach (RetainedPart part in others)
            {
                part.Bytes = (long)(part.RoughBytes * thoroughBytes / quickBytes);
                part.IsUnfinished &= areUnfinished;
            }
        }

        void WalkQuickly(RetainedPart part)
        {
            var traversal = new HeapWalk.Traversal();
            quickWalk.Start(traversal, part.Root);
            quickWalk.Advance(traversal, QuickObjects);
            part.Bytes = (long)traversal.Bytes;
            part.IsUnfinished = !traversal.IsFinished;
            if (part.IsUnfinished || traversal.IsSampled)
                part.RoughBytes = part.Bytes;
        }

        void WalkThoroughly(Retainer retainer, RetainedPart part)
        {
            part.Traversal = new HeapWalk.Traversal
            {
                Containers = retainer.IsInstanceField ? null : new List<object>(),
            };
            thoroughWalk.Start(part.Traversal, part.Root);
            Advance(part, thoroughWalk.Visits < MaxVisits ? ThoroughObjects : ShortObjects);
        }

        void Advance(RetainedPart part, int objects)
        {
            thoroughWalk.Advance(part.Traversal, objects);
            part.Bytes = (long)part.Traversal.Bytes;
            part.IsUnfinished = !part.Traversal.IsFinished;
        }

        List<Retainer> UnfinishedRetainers() =>
            Retainers.FindAll(retainer => retainer.Parts.Exists(part => part.IsUnfinished));

        /// <summary>
        /// Gives the live bytes that nothing else accounts for to what was too long to walk.
        /// </summary>
        void DistributeUnaccountedBytes()
        {
            List<Retainer> unfinished = UnfinishedRetainers();
            if (unfinished.Count > 1)
            {
                WalkFurther(unfinished);
                unfinished = UnfinishedRetainers();
            }

            long unaccounted = Live;
            foreach (Retainer retainer in Retainers)
                unaccounted -= SumOfParts(retainer);
            unaccounted = Math.Max(unaccounted, 0);

            foreach (Retainer retainer in unfinished)
            {
                List<RetainedPart> parts = retainer.Parts.FindAll(part => part.IsUnfinished);
                foreach (RetainedPart part in parts)
                    part.Bytes += unaccounted / unfinished.Count / parts.Count;
            }

            foreach (Retainer retainer in Retainers)
                retainer.Bytes = SumOfParts(retainer);
        }

        /// <summary>Some of these may come to their end, which leaves fewer to share the rest.</summary>
        void WalkFurther(List<Retainer> unfinished)
        {
            foreach (Retainer retainer in unfinished)
            {
                List<RetainedPart> walked = retainer.Parts.FindAll(part =>
                    part.IsUnfinished && part.Traversal != null
                );
                foreach (RetainedPart part in walked)
                    Advance(part, TieBreakObjects / unfinished.Count / walked.Count);
            }
        }

        static long SumOfParts(Retainer retainer)
        {
            long bytes = 0;
            foreach (RetainedPart part in retainer.Parts)
                bytes += part.Bytes;
            return bytes;
        }

        /// <summary>
        /// The retainer with the highest score, or null if none has at least <paramref name="least"/>.
        /// </summary>
        internal Retainer Top(Func<Retainer, long> scoreOf, long least)
        {
            Retainer top = null;
            long topScore = least;
            foreach (Retainer retainer in Retainers)
            {
                long score = scoreOf(retainer);
                if (score >= topScore)
                {
                    top = retainer;
                    topScore = score;
                }
            }
            return top;
        }
    }
}
