using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>What an object is, or reaches.</summary>
    [Flags]
    enum Traits : byte
    {
        None = 0,

        /// <summary>A member or an attribute from reflection, or code that was emitted at run time.</summary>
        Reflects = 1,

        /// <summary>Something that cannot be carried.</summary>
        Broken = 2,

        /// <summary>An instance, or an object or a method of the game's own.</summary>
        HoldsGame = 4,

        /// <summary>A task that has failed, or that nothing in the new code could complete.</summary>
        Unfinished = 8,
    }

    /// <summary>What becomes of an object or a static field, given all that it reaches.</summary>
    enum Fate : byte
    {
        Carried,

        /// <summary>A task that is lost, or a container that is lost with one.</summary>
        Unfinished,

        /// <summary>It only describes the old code, and starts afresh. Nothing is lost by that.</summary>
        Cache,

        /// <summary>It starts afresh too, but it also held something of the game's.</summary>
        CacheWithState,
    }

    /// <summary>
    /// Notes which of a snapshot's objects refer to which, and from that finds the caches of reflection. One
    /// that was carried would describe classes as they were before the edit.
    /// </summary>
    sealed class Reachability
    {
        const int Nothing = -1;

        internal static readonly Loss CacheLoss = new Loss("it holds reflection data about the old code");

        /// <summary>By the objects' numbers. The first <see cref="count"/> are in use.</summary>
        Node[] nodes = new Node[64];
        int count;

        // For each reference, the object that has it, and the link before it that leads to the same object.
        readonly List<int> linkSources = new List<int>();
        readonly List<int> earlierLinks = new List<int>();

        /// <summary>The dictionaries whose keys are types.</summary>
        readonly Dictionary<int, TypeTable> tables = new Dictionary<int, TypeTable>();

        /// <summary>The object or static field whose contents are being written.</summary>
        int current = Nothing;

        struct Node
        {
            internal Traits Traits;
            internal bool IsOfThirdParty;

            /// <summary>
            /// Whether it is a task that a <c>TaskCompletionSource</c> in the snapshot can complete.
            /// </summary>
            internal bool IsPromised;

            /// <summary>The latest link that leads to it, or Nothing.</summary>
            internal int LastLink;
        }

        sealed class TypeTable
        {
            internal HashSet<Type> Keys;
            internal bool HasPlainValues;
        }

        internal void AddStatic(bool isThirdParty)
        {
            current = count;
            Add(Traits.None, isThirdParty);
        }

        internal void AddObject(object value, TypeSchema schema)
        {
            Traits own = Traits.None;
            if (value is Attribute)
                own = Traits.Reflects;
            else if (schema.IsOfGame && schema.Fields.Length > 0)
                own = Traits.HoldsGame;

            // An object of the class library belongs to whoever holds it.
            bool isHeldByThirdParty =
                schema.FromLibrary && current != Nothing && nodes[current].IsOfThirdParty;
            Add(own, schema.IsThirdParty || isHeldByThirdParty);
        }

        void Add(Traits own, bool isThirdParty)
        {
            if (count == nodes.Length)
                Array.Resize(ref nodes, 2 * count);
            nodes[count] = new Node
            {
                Traits = own,
                IsOfThirdParty = isThirdParty,
                LastLink = Nothing,
            };
            count++;
        }

        internal void Enter(int number) => current = number;

        internal void Leave() => current = Nothing;

        internal void Mark(Traits added)
        {
            if (current != Nothing)
                nodes[current].Traits |= added;
        }

        internal void Link(int target)
        {
            if (current == Nothing)
                return;
            earlierLinks.Add(nodes[target].LastLink);
            nodes[target].LastLink = linkSources.Count;
            linkSources.Add(current);
        }

        internal void MarkTable(HashSet<Type> keys, Type valueType) =>
            tables[current] = new TypeTable
            {
                Keys = keys,
                HasPlainValues = valueType.IsPrimitive || valueType.IsEnum,
            };

        internal void MarkPromised(int task) => nodes[task].IsPromised = true;

        /// <summary>Gives each object the traits of all that it reaches.</summary>
        void Spread(List<object> objects)
        {
            var changed = new Stack<int>();
            for (int number = 0; number < count; number++)
            {
                if (nodes[number].IsPromised)
                    nodes[number].Traits &= ~Traits.Unfinished;
                if (nodes[number].Traits != Traits.None)
                    changed.Push(number);
            }

            while (changed.Count > 0)
            {
                int number = changed.Pop();
                // A table is emptied by itself, so whatever holds it can be carried.
                Traits passed = tables.ContainsKey(number)
                    ? nodes[number].Traits & (Traits.HoldsGame | Traits.Unfinished)
                    : nodes[number].Traits;
                for (int link = nodes[number].LastLink; link != Nothing; link = earlierLinks[link])
                {
                    int source = linkSources[link];
                    Traits added = passed & ~nodes[source].Traits;
                    if ((added & Traits.Unfinished) != 0 && !IsContainerOfTasks(objects[source]))
                        added &= ~Traits.Unfinished;
                    if (added == Traits.None)
                        continue;
                    nodes[source].Traits |= added;
                    changed.Push(source);
                }
            }
        }

        static bool IsContainerOfTasks(object value) =>
            value != null
            && TypeSchema.Of(value.GetType()).FromLibrary
            && TaskReplica.IsNamedBy(value.GetType());

        /// <summary>
        /// Writes the fates that are not <see cref="Fate.Carried"/>. With each come the types of which one
        /// must have changed for it to hold, if it depends on that.
        /// </summary>
        internal void WriteFates(GraphWriter graph, List<object> objects)
        {
            Spread(objects);
            for (int number = 0; number < count; number++)
            {
                Fate fate = Judge(
                    number,
                    isStatic: objects[number] == null,
                    condition: out HashSet<Type> condition
                );
                if (fate == Fate.Carried)
                    continue;
                graph.Out.Write(number);
                graph.Out.Write((byte)fate);
                graph.Out.Write(condition != null);
                if (condition != null)
                    TypeShapes.Write(graph, condition);
            }
            graph.Out.Write(Nothing);
        }

        Fate Judge(int number, bool isStatic, out HashSet<Type> condition)
        {
            condition = null;
            Traits reached = nodes[number].Traits;
            if ((reached & Traits.Unfinished) != 0)
                return Fate.Unfinished;
            if (
                !tables.TryGetValue(number, out TypeTable table)
                && !(isStatic && nodes[number].IsOfThirdParty)
            )
                return Fate.Carried;

            bool holdsGame = (reached & Traits.HoldsGame) != 0;
            if ((reached & Traits.Reflects) == 0)
            {
                // Such as the names of an enum's members. A number for each type is an id, which must stay.
                bool isDerived =
                    table != null && nodes[number].IsOfThirdParty && !holdsGame && !table.HasPlainValues;
                condition = table?.Keys;
                return isDerived ? Fate.Cache : Fate.Carried;
            }
            if (!holdsGame)
                return Fate.Cache;
            if ((reached & Traits.Broken) != 0)
                return Fate.CacheWithState;

            // Such as the subscribers of each type of event, which are good while those types stay the same.
            condition = table?.Keys;
            return table != null ? Fate.CacheWithState : Fate.Carried;
        }

        /// <summary>Gives each object's fate, by its number.</summary>
        internal static Fate[] ReadFates(GraphReader graph, int objectCount)
        {
            var fates = new Fate[objectCount];
            for (int number = graph.In.ReadInt32(); number != Nothing; number = graph.In.ReadInt32())
            {
                var fate = (Fate)graph.In.ReadByte();
                bool hasCondition = graph.In.ReadBoolean();
                if (!hasCondition || TypeShapes.ReadWhetherChanged(graph))
                    fates[number] = fate;
            }
            return fates;
        }
    }
}
