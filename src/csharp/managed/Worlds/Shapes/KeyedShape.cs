using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A set, a dictionary or a priority queue, in the order in which a loop gives its contents. A set has
    /// them as its items, and the entries <c>$comparer</c> and <c>$free</c>. Any other has them as its
    /// entries, and those two as its items unless both are nil. The comparer is nil if it is the default, and
    /// <c>$free</c> is the list of its <see cref="FreeSlots"/>, if it has any.
    /// </summary>
    sealed class KeyedShape : CollectionShape
    {
        /// <summary>
        /// Only .NET has it. It is a heap, which comes out the same if it is filled in order.
        /// </summary>
        static readonly Type PriorityQueue = typeof(SortedSet<>).Assembly.GetType(
            "System.Collections.Generic.PriorityQueue`2"
        );

        static readonly Type[] CommonTypes =
        {
            typeof(Dictionary<,>),
            typeof(HashSet<>),
            typeof(SortedDictionary<,>),
            typeof(SortedList<,>),
            typeof(SortedSet<>),
        };

        /// <summary>That of an item, or those of a key and a value.</summary>
        readonly Type[] types;
        readonly bool isQueue;
        readonly MethodInfo add;
        readonly PropertyInfo comparerProperty;
        readonly object defaultComparer;

        /// <summary>Null for a collection that is not hashed.</summary>
        readonly FreeSlots freeSlots;

        /// <summary>Those of a pair.</summary>
        Func<object, object[]> readPair;

        KeyedShape(Type type)
            : base(type)
        {
            types = type.GenericTypeArguments;
            isQueue = type.GetGenericTypeDefinition() == PriorityQueue;
            add = type.GetMethod(isQueue ? "Enqueue" : "Add", types);
            comparerProperty = type.GetProperty("Comparer");
            defaultComparer = comparerProperty.GetValue(Activator.CreateInstance(type));
            freeSlots = FreeSlots.For(type);
            if (!isQueue)
                Contents = IsSet ? Contents.Items : Contents.Pairs;
        }

        internal static List<Type> LibraryTypes =>
            new List<Type>(CommonTypes) { PriorityQueue }.FindAll(type => type != null);

        bool IsSet => types.Length == 1;

        internal static KeyedShape ForKeyed(Type type) =>
            LibraryTypes.Contains(TypeCatalog.DefinitionOf(type)) ? new KeyedShape(type) : null;

        internal bool HasFreeSlots(object value) => freeSlots?.Of(value) != null;

        internal override void Write(ValueWriter writer, object value)
        {
            GraphBuilder graph = writer.Graph;
            object comparer = comparerProperty.GetValue(value);
            WorldItem comparerItem = writer.ItemOf(
                comparer == defaultComparer ? null : comparer,
                comparerProperty.PropertyType
            );
            int[] free = freeSlots?.Of(value);
            WorldItem freeItem =
                free == null ? Items.Nil : writer.List(Array.ConvertAll(free, slot => Items.Int(slot)));

            if (IsSet)
            {
                for (IEnumerator items = Enumerate(value); items.MoveNext(); )
                    graph.AddItem(writer.ItemOf(items.Current, types[0]));
                graph.AddUnlessNil("$comparer", comparerItem);
                graph.AddUnlessNil("$free", freeItem);
                return;
            }

            if (comparerItem.Kind != WorldItemKind.Nil || free != null)
            {
                graph.AddItem(comparerItem);
                graph.AddItem(freeItem);
            }
            for (IEnumerator pairs = EnumeratePairs(value); pairs.MoveNext(); )
            {
                object[] pair = PartsOf(pairs.Current);
                graph.AddEntry(writer.ItemOf(pair[0], types[0]), writer.ItemOf(pair[1], types[1]));
            }
        }

        IEnumerator EnumeratePairs(object value) =>
            isQueue
                ? ((IEnumerable)Type.GetProperty("UnorderedItems").GetValue(value)).GetEnumerator()
                : Enumerate(value);

        /// <summary>A <c>KeyValuePair</c> and a tuple both have the key first.</summary>
        object[] PartsOf(object pair)
        {
            if (readPair == null)
                readPair = Storage.ReaderOf(
                    pair.GetType(),
                    GeneratedNames.FieldsInOrder(pair.GetType()).ToArray()
                );
            return readPair(pair);
        }

        internal override void Fill(ValueReader reader, WorldNode node, object value)
        {
            bool hasExtras = !IsSet && node.ItemCount > 0;
            WorldItem comparerItem =
                IsSet ? node.Get("$comparer")
                : hasExtras ? node.ItemAt(0)
                : Items.Nil;
            WorldItem freeItem =
                IsSet ? node.Get("$free")
                : hasExtras ? node.ItemAt(1)
                : Items.Nil;
            object comparer = reader.ReadOrZero(comparerItem, comparerProperty.PropertyType, Type);

            int count = IsSet ? node.ItemCount : node.EntryCount;
            int[] free = freeSlots == null ? null : FreeSlots.Read(reader, freeItem, count);
            long slotBytes =
                4 * sizeof(int)
                + Storage.CachedSizeOf(types[0])
                + Storage.CachedSizeOf(types[types.Length - 1]);
            reader.Budget.SpendBytes(slotBytes * (count + (free?.Length ?? 0L)));

            var contents = new List<object[]>(count);
            for (int i = 0; i < count; i++)
            {
                object key = reader.Read(IsSet ? node.ItemAt(i) : node.KeyAt(i), types[0]);
                if (key is Loss loss)
                    reader.Report.Note("a key of a " + Loss.NameOf(Type), loss);
                else
                    contents.Add(
                        IsSet
                            ? new[] { key }
                            : new[] { key, reader.ReadOrZero(node.ValueAt(i), types[1], Type) }
                    );
            }

            reader.InsertLater(() =>
            {
                Predicate<object[]> insert = arguments => TryAdd(reader, value, arguments);
                if (
                    free != null
                    && contents.Count == count
                    && freeSlots.Fill(value, comparer, free, contents, insert)
                )
                    return;
                // A constructor takes the fields to be zero.
                foreach (FieldInfo field in Type.GetFields(Members.Instance))
                    field.SetValue(value, null);
                Type.GetConstructor(new[] { comparerProperty.PropertyType })
                    .Invoke(value, new[] { comparer });
                contents.ForEach(arguments => insert(arguments));
            });
        }

        /// <summary>This runs the scripts' <c>GetHashCode</c>, <c>Equals</c> and <c>CompareTo</c>.</summary>
        bool TryAdd(ValueReader reader, object collection, object[] arguments)
        {
            reader.Budget.SpendStep();
            try
            {
                if (!false.Equals(add.Invoke(collection, arguments)))
                    return true;
            }
            catch (TargetInvocationException failure) when (failure.InnerException is ArgumentException)
            {
                // The key is null, or is there already.
            }
            reader.Report.Note("a key of a " + Loss.NameOf(Type), new Loss("it has become equal to another"));
            return false;
        }
    }
}
