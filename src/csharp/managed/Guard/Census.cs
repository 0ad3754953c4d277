using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Estimates how much memory each field, coroutine and async method of the scripts keeps alive.</summary>
    sealed class Census
    {
        // A crowd gets a glance at each instance, and a close look at those that stand out and at a few others.
        const int GlanceObjects = 6,
            GlanceSamples = 2;
        const int CloseObjects = 4000,
            CloseSamples = 256;
        const int Outstanding = 4,
            Typical = 12;

        /// <summary>After this many objects, a close look is cut short too.</summary>
        const int MaxVisits = 200000,
            ShortObjects = 400;

        /// <summary>What is spent on telling apart several structures that are too long for a close look.</summary>
        const int TieBreakObjects = 100000;

        /// <summary>One instance's part of a holder.</summary>
        internal sealed class Share
        {
            /// <summary>Null unless the holder is a field of instances.</summary>
            internal Entity Instance;
            internal object Root;
            internal long Bytes;

            /// <summary>Whether there was too much to walk, as in a long linked list.</summary>
            internal bool IsUnfinished;

            /// <summary>What a glance has made of it, if that is only a rough figure; else 0.</summary>
            internal long RoughBytes;

            /// <summary>Null if it has had no close look.</summary>
            internal HeapWalk.Trail Trail;
        }

        /// <summary>A field in all instances of one script, a static field, or all coroutines of one method.</summary>
        internal sealed class Holder
        {
            /// <summary>The name is for people, and the key is the same in every census.</summary>
            internal string Name,
                Key;
            internal FieldInfo StaticField;
            internal bool IsInstanceField;
            internal readonly List<Share> Shares = new List<Share>();
            internal long Bytes;

            internal void Add(object root, Entity instance = null)
            {
                if (root != null)
                    Shares.Add(new Share { Root = root, Instance = instance });
            }
        }

        HeapWalk glance = new HeapWalk(GlanceSamples),
            close = new HeapWalk(CloseSamples);

        /// <summary>What two of them share counts for the first.</summary>
        internal readonly List<Holder> Holders = new List<Holder>();

        /// <summary>The bytes that are live in the whole heap.</summary>
        internal readonly long Live;

        internal Census(long live)
        {
            Live = live;
            AddStatics();
            AddInstances();
            AddSuspendedMethods();
            Holders.ForEach(Weigh);
            ShareOutTheRest();
            LetGo();
        }

        /// <summary>
        /// A stale word on a stack may keep a census alive on Mono, and that must not keep the leak.
        /// </summary>
        void LetGo()
        {
            glance = close = null;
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
            Holders.Add(new Holder { Name = name, Key = key });
            return Holders[Holders.Count - 1];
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
            shares.ForEach(Glance);
            var ranked = new List<Share>(shares);
            ranked.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            foreach (Share share in ranked.GetRange(0, Outstanding))
                LookClosely(holder, share);

            List<Share> unseen = shares.FindAll(share => share.Trail == null && share.RoughBytes > 0);
            int count = Math.Min(unseen.Count, Typical);
            var typical = new List<Share>();
            for (int i = 0; i < count; i++)
                typical.Add(unseen[i * unseen.Count / count]);
            foreach (Share share in typical)
                LookClosely(holder, share);
            if (count < unseen.Count)
                Extrapolate(typical, unseen.FindAll(share => share.Trail == null));
        }

        /// <summary>A glance is taken to be as far off for the others as it was for the typical ones.</summary>
        static void Extrapolate(List<Share> typical, List<Share> others)
        {
            // The largest is left out, since it may have been the first to reach something that all of them share.
            typical.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            double seenClosely = 0,
                glanced = 0;
            foreach (Share share in typical.GetRange(1, typical.Count - 1))
            {
                seenClosely += share.Bytes;
                glanced += share.RoughBytes;
            }
            bool areUnfinished = typical.FindAll(share => share.IsUnfinished).Count > typical.Count / 2;
            foreach (Share share in others)
            {
                share.Bytes = (long)(share.RoughBytes * seenClosely / glanced);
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

        /// <summary>What was too long to walk gets the live bytes that nothing else accounts for.</summary>
        void ShareOutTheRest()
        {
            List<Holder> unfinished = UnfinishedHolders();
            if (unfinished.Count > 1)
            {
                foreach (Holder holder in unfinished)
                {
                    List<Share> walked = holder.Shares.FindAll(share =>
                        share.IsUnfinished && share.Trail != null
                    );
                    foreach (Share share in walked)
                        Advance(share, TieBreakObjects / unfinished.Count / walked.Count);
                }
                unfinished = UnfinishedHolders();
            }

            long rest = Live;
            foreach (Holder holder in Holders)
            foreach (Share share in holder.Shares)
                rest -= share.Bytes;
            foreach (Holder holder in unfinished)
            {
                List<Share> shares = holder.Shares.FindAll(share => share.IsUnfinished);
                foreach (Share share in shares)
                    share.Bytes += Math.Max(rest, 0) / unfinished.Count / shares.Count;
            }
            foreach (Holder holder in Holders)
            foreach (Share share in holder.Shares)
                holder.Bytes += share.Bytes;
        }

        /// <summary>The holder with the highest score, if that is at least <paramref name="least"/>.</summary>
        internal Holder Top(Func<Holder, long> score, long least)
        {
            Holder top = null;
            foreach (Holder holder in Holders)
            {
                if (score(holder) < least)
                    continue;
                least = score(holder);
                top = holder;
            }
            return top;
        }
    }
}
