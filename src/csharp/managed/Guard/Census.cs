using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Estimates how much memory each field, coroutine and async method of the scripts keeps alive.
    /// </summary>
    sealed class Census
    {
        // A crowd gets a glance at each instance, and a close look at those that stand out and at a few
        // others. Where there are many instances, each gets a quick walk. A thorough walk is kept for those
        // that stand out, and for a few typical ones. Each kind of walk visits so many objects, and so many
        // elements of an array.
        const int GlanceObjects = 6;
        const int GlanceSamples = 2;
        const int CloseObjects = 4000;
        const int CloseSamples = 256;

        /// <summary>How many of the largest parts of a retainer get a thorough walk.</summary>
        const int Outstanding = 4;

        /// <summary>How many of the other parts get one, to learn how far off the quick walks are.</summary>
        const int Typical = 12;

        /// <summary>
        /// After this many objects in all, a thorough walk visits only <see cref="ShortObjects"/>.
        /// </summary>
        const int MaxVisits = 200000;
        const int ShortObjects = 400;

        /// <summary>
        /// The objects to visit in telling apart several structures that are too long for a thorough walk.
        /// </summary>
        const int TieBreakObjects = 100000;

        HeapWalk glance = new HeapWalk(GlanceSamples);
        HeapWalk close = new HeapWalk(CloseSamples);

        /// <summary>An object that two of them share counts for the first.</summary>
        internal readonly List<Holder> Holders = new List<Holder>();

        /// <summary>The bytes that are live in the whole heap.</summary>
        internal readonly long Live;

        internal Census(long live)
        {
            Live = live;
            AddStatics();
            AddInstances();
            AddSuspendedMethods();
            foreach (Holder holder in Holders)
                Weigh(holder);
            ShareOutTheRest();
            LetGo();
        }

        /// <summary>
        /// Drops all references to the scripts' objects. On Mono a stale word on a stack may keep a profile
        /// alive, and that must not keep the leaked memory alive too.
        /// </summary>
        void LetGo()
        {
            glance = null;
            close = null;
            foreach (Holder holder in Holders)
            {
                foreach (Share share in holder.Shares)
                {
                    share.Root = null;
                    share.Trail?.Waiting.Clear();
                }
            }
        }

        static string NameOf(FieldInfo field) => field.DeclaringType.Name + "." + Members.SourceName(field);

        Holder AddHolder(string name, string key)
        {
            var holder = new Holder { Name = name, Key = key };
            Holders.Add(holder);
            return holder;
        }

        void AddStatics()
        {
            foreach (Type type in Statics.InUse())
            {
                foreach (FieldInfo field in type.GetFields(Members.Static))
                {
                    if (field.IsLiteral || !Members.HoldsReferences(field.FieldType))
                        continue;
                    Holder holder = AddHolder(NameOf(field), type + "." + field.Name);
                    holder.StaticField = field;
                    holder.Add(HeapWalk.Read(field, null));
                }
            }
        }

        void AddInstances()
        {
            foreach (KeyValuePair<ScriptClass, List<Entity>> script in Instances.ByScript())
            {
                foreach (FieldInfo field in close.ReferencesOf(script.Key.Type))
                {
                    Holder holder = AddHolder(NameOf(field), script.Key.Type + " " + NameOf(field));
                    holder.IsInstanceField = true;
                    foreach (Entity instance in script.Value)
                        holder.Add(HeapWalk.Read(field, instance), instance);
                }
            }
        }

        void AddSuspendedMethods()
        {
            var coroutines = new Dictionary<string, Holder>();
            foreach (Routine routine in Routines.All.Values)
            {
                string name = "the coroutine " + routine.Name;
                if (!coroutines.ContainsKey(name))
                    coroutines[name] = AddHolder(name, name);
                coroutines[name].Add(routine.Stack.ToArray());
            }

            Holder awaiting = AddHolder("an async method", "await");
            foreach (object continuation in Deadlocks.Continuations())
                awaiting.Add(continuation);
        }

        void Weigh(Holder holder)
        {
            List<Share> shares = holder.Shares;
            if (shares.Count <= Outstanding + Typical)
            {
                foreach (Share share in shares)
                    LookClosely(holder, share);
                return;
            }

            foreach (Share share in shares)
                Glance(share);

            var ranked = new List<Share>(shares);
            ranked.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            foreach (Share share in ranked.GetRange(0, Outstanding))
                LookClosely(holder, share);

            List<Share> rough = shares.FindAll(share => share.Trail == null && share.RoughBytes > 0);
            List<Share> typical = PickEvenly(rough, Math.Min(rough.Count, Typical));
            foreach (Share share in typical)
                LookClosely(holder, share);
            if (typical.Count < rough.Count)
                Extrapolate(typical, rough.FindAll(share => share.Trail == null));
        }

        static List<Share> PickEvenly(List<Share> shares, int count)
        {
            var picked = new List<Share>();
            for (int i = 0; i < count; i++)
                picked.Add(shares[i * shares.Count / count]);
            return picked;
        }

        /// <summary>
        /// Assumes that a quick walk is as far off for the others as it was for the typical ones.
        /// </summary>
        static void Extrapolate(List<Share> typical, List<Share> others)
        {
            // The largest is left out, since it may have been the first to reach something that all of them
            // share.
            typical.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            double thoroughBytes = 0;
            double quickBytes = 0;
            foreach (Share share in typical.GetRange(1, typical.Count - 1))
            {
                thoroughBytes += share.Bytes;
                quickBytes += share.RoughBytes;
            }

            bool areUnfinished = typical.FindAll(share => share.IsUnfinished).Count > typical.Count / 2;
            foreach (Share share in others)
            {
                share.Bytes = (long)(share.RoughBytes * thoroughBytes / quickBytes);
                share.IsUnfinished &= areUnfinished;
            }
        }

        void Glance(Share share)
        {
            var trail = new HeapWalk.Trail();
            glance.Start(trail, share.Root);
            glance.Advance(trail, GlanceObjects);
            share.Bytes = (long)trail.Bytes;
            share.IsUnfinished = !trail.IsFinished;
            if (share.IsUnfinished || trail.IsSampled)
                share.RoughBytes = share.Bytes;
        }

        void LookClosely(Holder holder, Share share)
        {
            share.Trail = new HeapWalk.Trail
            {
                Containers = holder.IsInstanceField ? null : new List<object>(),
            };
            close.Start(share.Trail, share.Root);
            Advance(share, close.Visits < MaxVisits ? CloseObjects : ShortObjects);
        }

        void Advance(Share share, int objects)
        {
            close.Advance(share.Trail, objects);
            share.Bytes = (long)share.Trail.Bytes;
            share.IsUnfinished = !share.Trail.IsFinished;
        }

        List<Holder> UnfinishedHolders() =>
            Holders.FindAll(holder => holder.Shares.Exists(share => share.IsUnfinished));

        /// <summary>
        /// Gives the live bytes that nothing else accounts for to what was too long to walk.
        /// </summary>
        void ShareOutTheRest()
        {
            List<Holder> unfinished = UnfinishedHolders();
            if (unfinished.Count > 1)
            {
                WalkFurther(unfinished);
                unfinished = UnfinishedHolders();
            }

            long unaccounted = Live;
            foreach (Holder holder in Holders)
                unaccounted -= SumOfParts(holder);
            unaccounted = Math.Max(unaccounted, 0);

            foreach (Holder holder in unfinished)
            {
                List<Share> shares = holder.Shares.FindAll(share => share.IsUnfinished);
                foreach (Share share in shares)
                    share.Bytes += unaccounted / unfinished.Count / shares.Count;
            }

            foreach (Holder holder in Holders)
                holder.Bytes = SumOfParts(holder);
        }

        /// <summary>Some of these may come to their end, which leaves fewer to share the rest.</summary>
        void WalkFurther(List<Holder> unfinished)
        {
            foreach (Holder holder in unfinished)
            {
                List<Share> walked = holder.Shares.FindAll(share =>
                    share.IsUnfinished && share.Trail != null
                );
                foreach (Share share in walked)
                    Advance(share, TieBreakObjects / unfinished.Count / walked.Count);
            }
        }

        static long SumOfParts(Holder holder)
        {
            long bytes = 0;
            foreach (Share share in holder.Shares)
                bytes += share.Bytes;
            return bytes;
        }

        /// <summary>
        /// The retainer with the highest score, or null if none has at least <paramref name="least"/>.
        /// </summary>
        internal Holder Top(Func<Holder, long> scoreOf, long least)
        {
            Holder top = null;
            long topScore = least;
            foreach (Holder holder in Holders)
            {
                long score = scoreOf(holder);
                if (score >= topScore)
                {
                    top = holder;
                    topScore = score;
                }
            }
            return top;
        }
    }
}
