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

        // These are by the objects' numbers.
        readonly List<Traits> traits = new List<Traits>();
        readonly List<bool> isOfThirdParty = new List<bool>();

        /// <summary>
        /// The latest link to each object. Each link has the one before it, or else Nothing.
        /// </summary>
        readonly List<int> lastLinks = new List<int>();
        readonly List<int> earlierLinks = new List<int>();
        readonly List<int> linkSources = new List<int>();

        /// <summary>The dictionaries whose keys are types.</summary>
        readonly Dictionary<int, TypeTable> tables = new Dictionary<int, TypeTable>();

        /// <summary>The tasks that a <c>TaskCompletionSource</c> in the snapshot can complete.</summary>
        readonly HashSet<int> promised = new HashSet<int>();

        /// <summary>The object or static field whose contents are being written.</summary>
        int current = Nothing;

        sealed class TypeTable
        {
            internal HashSet<Type> Keys;
            internal bool HasPlainValues;
        }

        internal void AddStatic(bool isThirdParty)
        {
            current = traits.Count;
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
            bool isHeldByThirdParty = schema.FromLibrary && current != Nothing && isOfThirdParty[current];
            Add(own, schema.IsThirdParty || isHeldByThirdParty);
        }

        void Add(Traits own, bool isThirdParty)
        {
            traits.Add(own);
            isOfThirdParty.Add(isThirdParty);
            lastLinks.Add(Nothing);
        }

        internal void Enter(int number) => current = number;

        internal void Leave() => current = Nothing;

        internal void Mark(Traits added)
        {
            if (current != Nothing)
                traits[current] |= added;
        }

        internal void Link(int target)
        {
            if (current == Nothing)
                return;
            earlierLinks.Add(lastLinks[target]);
            lastLinks[target] = linkSources.Count;
            linkSources.Add(current);
        }

        internal void MarkTable(HashSet<Type> keys, Type valueType) =>
            tables[current] = new TypeTable
            {
                Keys = keys,
                HasPlainValues = valueType.IsPrimitive || valueType.IsEnum,
            };

        internal void MarkPromised(int task) => promised.Add(task);

        /// <summary>Gives each object the traits of all that it reaches.</summary>
        void Spread(List<object> objects)
        {
            foreach (int task in promised)
                traits[task] &= ~Traits.Unfinished;

            var changed = new Stack<int>();
            for (int number = 0; number < traits.Count; number++)
            {
                if (traits[number] != Traits.None)
                    changed.Push(number);
            }

            while (changed.Count > 0)
            {
                int number = changed.Pop();
                // A table is emptied by itself, so whatever holds it can be carried.
                Traits passed = tables.ContainsKey(number)
                    ? traits[number] & (Traits.HoldsGame | Traits.Unfinished)
                    : traits[number];
                for (int link = lastLinks[number]; link != Nothing; link = earlierLinks[link])
                {
                    int source = linkSources[link];
                    Traits added = passed & ~traits[source];
                    if ((added & Traits.Unfinished) != 0 && !IsContainerOfTasks(objects[source]))
                        added &= ~Traits.Unfinished;
                    if (added == Traits.None)
                        continue;
                    traits[source] |= added;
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
            for (int number = 0; number < traits.Count; number++)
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
            Traits reached = traits[number];
            if ((reached & Traits.Unfinished) != 0)
                return Fate.Unfinished;
            if (!tables.TryGetValue(number, out TypeTable table) && !(isStatic && isOfThirdParty[number]))
                return Fate.Carried;

            bool holdsGame = (reached & Traits.HoldsGame) != 0;
            if ((reached & Traits.Reflects) == 0)
            {
                // Such as the names of an enum's members. A number for each type is an id, which must stay.
                bool isDerived =
                    table != null && isOfThirdParty[number] && !holdsGame && !table.HasPlainValues;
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

        internal static Dictionary<int, Fate> ReadFates(GraphReader graph)
        {
            var fates = new Dictionary<int, Fate>();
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
