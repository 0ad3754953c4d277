using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// Knows the objects that some roots reach, and copies them.
    /// <para>
    /// To look up each object at each take would cost many times what copying it does. So the objects stay
    /// listed from one take to the next, each in the same place, and only a reference that differs from the
    /// one in the copy is looked up. An object that has been dropped stays listed, which does no harm, until
    /// the list is made anew by the next <i>walk</i>.
    /// </para>
    /// </summary>
    sealed class ObjectTracker
    {
        /// <summary>After this many takes there is a walk, if any reference has changed.</summary>
        const int TakesPerWalk = 256;

        /// <summary>
        /// There is one sooner if the list has grown by half and by this many bytes more.
        /// </summary>
        const long LeastGrowth = 64 << 10;

        /// <summary>
        /// Or if this many references more than a quarter of its objects have become null, as when a level
        /// ends.
        /// </summary>
        const int LeastCleared = 256;

        /// <summary>What holds the parts of a delegate that has several, in an array.</summary>
        static readonly Func<object, object> PartsOf = Storage.GetterOf(
            Internals.Field(typeof(MulticastDelegate), Assemblies.OnMono ? "delegates" : "invocationList")
        );

        /// <summary>The objects of one layout.</summary>
        sealed class Group
        {
            internal CopyLayout Layout;
            internal int Index;

            /// <summary>Whether its objects are of a class that extends <see cref="Entity"/>.</summary>
            internal bool IsOfScript;

            internal object[] Objects = new object[0];
            internal Extent All;

            /// <summary>What the running take has copied.</summary>
            internal Extent Copied;
        }

        struct Extent
        {
            internal int Count;
            internal long References;
            internal long DataBytes;
        }

        /// <summary>
        /// Whether it also has ScriptCore's tables, and the fields that every instance has.
        /// </summary>
        readonly bool includesCore;

        readonly List<Group> groups = new List<Group>();

        /// <summary>The index of a group, by its objects' type or else by its layout.</summary>
        readonly IdentityTable groupIndices = new IdentityTable();
        readonly IdentityTable known = new IdentityTable();
        readonly List<Task> tasks = new List<Task>();
        readonly Stack<Group> uncopied = new Stack<Group>();
        readonly Stack<Delegate> unfollowed = new Stack<Delegate>();

        /// <summary>The copy that was taken last.</summary>
        StateCopy latest;
        long walk = 1;
        int takesSinceWalk;
        bool hasChangedSinceWalk;
        long clearedSinceWalk;
        long bytes;
        long bytesAfterWalk;
        int lostCount;

        // Most changed references in a row are of one type.
        Type lastType;
        Group lastGroup;

        internal ObjectTracker(bool includesCore)
        {
            this.includesCore = includesCore;
        }

        /// <summary>An object that this is true of is not tracked. It may be null.</summary>
        internal Predicate<object> IsLeftOut;

        /// <summary>About what its own tables take of the heap.</summary>
        internal long OwnBytes
        {
            get
            {
                long total = known.Bytes;
                foreach (Group group in groups)
                    total += group.Objects.LongLength * IntPtr.Size;
                return total;
            }
        }

        /// <summary>
        /// Begins a take. Returns true if the tracker has forgotten its objects, and needs the roots again.
        /// </summary>
        internal bool BeginTake()
        {
            bool hasGrown = bytes > bytesAfterWalk + bytesAfterWalk / 2 + LeastGrowth;
            bool hasShrunk = clearedSinceWalk > known.Count / 4 + LeastCleared;
            if (hasGrown || hasShrunk || (hasChangedSinceWalk && takesSinceWalk >= TakesPerWalk))
                Forget();
            return takesSinceWalk == 0;
        }

        /// <summary>Lets go of all objects, so that the next take is a walk.</summary>
        internal void Forget()
        {
            foreach (Group group in groups)
            {
                Array.Clear(group.Objects, 0, group.All.Count);
                group.All = default(Extent);
                group.Copied = default(Extent);
            }
            known.Clear();
            tasks.Clear();
            uncopied.Clear();
            unfollowed.Clear();
            latest = null;
            walk++;
            takesSinceWalk = 0;
            clearedSinceWalk = 0;
            bytes = 0;
            lostCount = 0;
        }

        /// <summary>Adds the static fields that a layout has, as roots.</summary>
        internal void AddStatics(CopyLayout layout)
        {
            if (known.Add(layout))
                Add(GroupOf(layout, layout), layout);
        }

        /// <summary>Fills a copy. Gives the number of the objects that it cannot hold.</summary>
        internal int Take(StateCopy copy)
        {
            // Every reference that a copy of this walk has is known already.
            if (copy.Walk != walk && latest?.Walk == walk)
                copy.AdoptReferences(latest);
            else if (copy.Walk != walk)
                copy.Clear();

            uncopied.Clear();
            foreach (Group group in groups)
            {
                group.Copied = default(Extent);
                if (group.All.Count > 0)
                    uncopied.Push(group);
            }
            while (uncopied.Count > 0)
                CopyRest(uncopied.Pop(), copy);

            if (takesSinceWalk == 0)
            {
                bytesAfterWalk = bytes;
                hasChangedSinceWalk = false;
            }
            takesSinceWalk = Math.Min(takesSinceWalk + 1, TakesPerWalk);
            copy.Walk = walk;
            latest = copy;
            return lostCount + CountRunningTasks();
        }

        void CopyRest(Group group, StateCopy copy)
        {
            Extent start = group.Copied;
            Extent end = group.All;
            StateCopy.Section section = copy.SectionAt(group.Index, group.Layout);
            section.Reserve(end.References, end.DataBytes);
            section.Count = end.Count;
            section.ReferenceCount = (int)end.References;

            // The copying may add to this very group.
            group.Copied = end;
            group.Layout.CopyOut(
                this,
                group.Objects,
                start.Count,
                end.Count,
                section.References,
                (int)start.References,
                (IntPtr)((long)section.Data + start.DataBytes)
            );
        }

        int CountRunningTasks()
        {
            int count = 0;
            foreach (Task task in tasks)
                count += task.IsCompleted ? 0 : 1;
            return count;
        }

        /// <summary>Tracks an object, unless it is tracked already or needs no copy.</summary>
        internal void Discover(object value)
        {
            hasChangedSinceWalk = true;
            if (value == null)
                clearedSinceWalk++;
            Visit(value);
            while (unfollowed.Count > 0)
                Follow(unfollowed.Pop());
        }

        void Visit(object value)
        {
            if (value == null)
                return;
            Group group = GroupOf(value.GetType());
            CopyLayout layout = group.Layout;
            if (layout.Treatment == Treatment.Ignored && !group.IsOfScript)
                return;
            if (layout.IsArray && ((Array)value).Length == 0)
                return;
            if (IsLeftOut?.Invoke(value) == true || !known.Add(value))
                return;

            if (group.IsOfScript && includesCore)
                Add(GroupOf(CopyLayout.OfEntities, CopyLayout.OfEntities), value);
            bytes += 2 * IntPtr.Size;

            if (layout.Treatment == Treatment.Delegate)
                unfollowed.Push((Delegate)value);
            else if (layout.Treatment == Treatment.Task)
                tasks.Add((Task)value);
            else if (layout.Treatment == Treatment.Lost || layout.IsPartlyLost)
                lostCount++;
            if (layout.Treatment == Treatment.Copied)
                Add(group, value);
        }

        /// <summary>
        /// The array of parts is not tracked itself: on .NET a later delegate may share it, and add to it.
        /// </summary>
        void Follow(Delegate function)
        {
            if (!(PartsOf(function) is object[] parts))
            {
                Visit(function.Target);
                return;
            }
            foreach (object part in parts)
                Visit(part);
        }

        void Add(Group group, object value)
        {
            long references = group.Layout.ReferencesOf(value);
            long dataBytes = group.Layout.DataBytesOf(value);
            if (dataBytes > int.MaxValue)
                throw Conversion.Refusal("a snapshot cannot hold an array of more than 2 GiB");

            if (group.All.Count == group.Objects.Length)
                Array.Resize(ref group.Objects, 2 * group.Objects.Length + 1);
            if (group.All.Count == group.Copied.Count)
                uncopied.Push(group);
            group.Objects[group.All.Count] = value;
            group.All.Count++;
            group.All.References += references;
            group.All.DataBytes += dataBytes;
            bytes += references * IntPtr.Size + dataBytes;
        }

        Group GroupOf(Type type)
        {
            if (ReferenceEquals(type, lastType))
                return lastGroup;
            int index = groupIndices.Find(type);
            if (index == IdentityTable.Absent)
            {
                index = GroupOf(type, CopyLayout.Of(type)).Index;
                groups[index].IsOfScript = type.IsSubclassOf(typeof(Entity));
            }
            lastType = type;
            return lastGroup = groups[index];
        }

        Group GroupOf(object key, CopyLayout layout)
        {
            if (groupIndices.Add(key, groups.Count))
                groups.Add(new Group { Layout = layout, Index = groups.Count });
            return groups[groupIndices.Find(key)];
        }
    }
}
