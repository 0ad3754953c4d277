using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The slots that removals have left in a <c>Dictionary</c> or a <c>HashSet</c>. Later additions go into
    /// those, the latest first, and loops go by slot. So they decide the order of loops to come, and have to
    /// be saved although no public member tells of them. They are the same on both runtimes.
    /// </summary>
    sealed class FreeSlots
    {
        /// <summary>.NET subtracts a free slot's link from this, to tell it from one in use.</summary>
        const int DotNetLinkBase = -3;
        const int NoSlot = -1;

        readonly ConstructorInfo constructor;
        readonly FieldInfo slots;
        readonly FieldInfo firstFree;

        /// <summary>How many slots have ever been used.</summary>
        readonly FieldInfo usedCount;

        /// <summary>Null in Mono's set.</summary>
        readonly FieldInfo freeCount;

        // These are of a slot.
        readonly FieldInfo link;
        readonly FieldInfo hash;

        FreeSlots(Type type)
        {
            constructor = type.GetConstructor(
                new[] { typeof(int), type.GetProperty("Comparer").PropertyType }
            );
            slots = Internals.Field(type, "entries") ?? Internals.Field(type, "slots");
            firstFree = Internals.Field(type, "freeList");
            usedCount = Internals.Field(type, "lastIndex") ?? Internals.Field(type, "count");
            freeCount = Internals.Field(type, "freeCount");

            Type slot = slots.FieldType.GetElementType();
            link = Internals.Field(slot, "next") ?? Internals.Field(slot, "Next");
            hash = Internals.Field(slot, "hashCode");
        }

        /// <summary>Null for any other type.</summary>
        internal static FreeSlots For(Type type)
        {
            Type definition = TypeCatalog.DefinitionOf(type);
            return definition == typeof(Dictionary<,>) || definition == typeof(HashSet<>)
                ? new FreeSlots(type)
                : null;
        }

        /// <summary>Whether an object is, or extends, such a collection, and has a free slot.</summary>
        internal static bool AreIn(object value)
        {
            Type type = value.GetType();
            while (!Assemblies.IsLibrary(type.Assembly))
                type = type.BaseType;
            return Shapes.Of(type) is KeyedShape shape && shape.HasFreeSlots(value);
        }

        /// <summary>In the order in which they will be used. Null if there is none.</summary>
        internal int[] Of(object collection)
        {
            var array = (Array)slots.GetValue(collection);
            if (array == null || (freeCount != null && (int)freeCount.GetValue(collection) == 0))
                return null;

            // Threads may have left a circle.
            var free = new List<int>();
            int slot = (int)firstFree.GetValue(collection);
            for (
                ;
                slot >= 0 && free.Count < array.Length;
                slot = Translate((int)link.GetValue(array.GetValue(slot)))
            )
                free.Add(slot);
            return free.Count == 0 ? null : free.ToArray();
        }

        /// <summary>Turns a link into a slot, or a slot into a link.</summary>
        static int Translate(int number) => Assemblies.OnMono ? number : DotNetLinkBase - number;

        /// <summary>Null if the item is nil.</summary>
        internal static int[] Read(ValueReader reader, WorldItem item, int usedCount)
        {
            if (item.Kind == WorldItemKind.Nil)
                return null;
            WorldNode list = reader.Claim(item);
            var free = new int[list.ItemCount];
            for (int i = 0; i < free.Length; i++)
                free[i] = list.IndexAt(i, (long)usedCount + free.Length);
            if (free.Length == 0 || new HashSet<int>(free).Count != free.Length)
                throw list.Damaged("has a free slot twice, or none");
            return free;
        }

        /// <summary>
        /// Constructs a collection whose contents lie around these free slots. Returns false as soon as an
        /// insertion does, and then the collection must be constructed again.
        /// </summary>
        internal bool Fill(
            object collection,
            object comparer,
            int[] free,
            List<object[]> contents,
            Predicate<object[]> insert
        )
        {
            int total = contents.Count + free.Length;
            constructor.Invoke(collection, new[] { total, comparer });
            var array = (Array)slots.GetValue(collection);
            var isFree = new bool[total];
            for (int i = 0; i < free.Length; i++)
            {
                object slot = array.GetValue(free[i]);
                link.SetValue(slot, Translate(i + 1 < free.Length ? free[i + 1] : NoSlot));
                if (Assemblies.OnMono)
                    hash.SetValue(slot, -1);
                array.SetValue(slot, free[i]);
                isFree[free[i]] = true;
            }

            // While the collection knows of no free slot, it puts each item in the first unused one.
            int next = 0;
            foreach (object[] arguments in contents)
            {
                while (isFree[next])
                    next++;
                usedCount.SetValue(collection, next);
                if (!insert(arguments))
                    return false;
                next++;
            }
            usedCount.SetValue(collection, total);
            firstFree.SetValue(collection, free[0]);
            freeCount?.SetValue(collection, free.Length);
            return true;
        }
    }
}
