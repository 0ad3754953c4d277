using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>How to make one of the library's mutable dictionaries or sets again.</summary>
    sealed class KeyedCollectionType
    {
        /// <summary>
        /// The last two are here because their insides belong to a thread or to the collector.
        /// </summary>
        static readonly HashSet<string> Names = new HashSet<string>
        {
            "Dictionary`2",
            "HashSet`1",
            "OrderedDictionary`2",
            "SortedDictionary`2",
            "SortedSet`1",
            "SortedList`2",
            "ConcurrentDictionary`2",
            "Hashtable",
            "SortedList",
            "ConcurrentBag`1",
            "ConditionalWeakTable`2",
        };

        readonly Type type;

        /// <summary>The types of a key and, in a dictionary, of a value.</summary>
        readonly Type[] itemTypes;

        /// <summary>Null for an <see cref="IDictionary"/>.</summary>
        readonly MethodInfo add;
        readonly ConstructorInfo create;
        readonly ConstructorInfo createWithComparer;
        readonly Func<object, object> getComparer;
        readonly Type comparerType;
        readonly object defaultComparer;
        readonly bool isBag;

        /// <summary>The count of changes, which an enumerator compares with its own; or null.</summary>
        readonly FieldInfo version;

        internal static bool IsKeyed(Type libraryType) => Names.Contains(libraryType.Name);

        internal KeyedCollectionType(Type type)
        {
            this.type = type;
            itemTypes = type.IsGenericType
                ? type.GetGenericArguments()
                : new[] { typeof(object), typeof(object) };
            add = typeof(IDictionary).IsAssignableFrom(type) ? null : type.GetMethod("Add", itemTypes);
            isBag = type.Name == "ConcurrentBag`1";
            create = type.GetConstructor(Type.EmptyTypes);
            version = Internals.Field(type, "version");

            MethodInfo getter = type.GetMethod("get_Comparer");
            FieldInfo field = Internals.Field(type, "comparer") ?? Internals.Field(type, "keycomparer");
            if (getter != null)
                getComparer = collection => getter.Invoke(collection, null);
            else if (field != null)
                getComparer = field.GetValue;
            if (getComparer == null)
                return;

            comparerType = getter?.ReturnType ?? field.FieldType;
            createWithComparer = type.GetConstructor(new[] { comparerType });
            defaultComparer = getComparer(create.Invoke(null));
        }

        internal void Write(GraphWriter graph, object collection)
        {
            object comparer = getComparer?.Invoke(collection);
            graph.Write(comparer == defaultComparer ? null : comparer);
            graph.Write(version?.GetValue(collection));

            // A view of a SortedSet has no items of its own.
            List<object> items = IsView(collection)
                ? new List<object>()
                : Entries.ItemsOf(collection, itemTypes.Length);
            // A bag gives the latest item first.
            if (isBag)
                items.Reverse();
            Entries.Write(graph, items, itemTypes);
        }

        bool IsView(object collection) =>
            collection.GetType() != type && collection.GetType().Name == "TreeSubSet";

        /// <summary>
        /// Makes an empty collection of an object, and gives the number of entries that will follow.
        /// </summary>
        internal int Read(GraphReader graph, object collection, bool isConstructed)
        {
            object comparer = graph.Read();
            object oldVersion = graph.Read();
            if (comparer is Loss loss)
                graph.NoteReset(loss);

            if (isConstructed)
                type.GetMethod("Clear", Type.EmptyTypes).Invoke(collection, null);
            else if (
                comparer != null
                && createWithComparer != null
                && comparerType.IsInstanceOfType(comparer)
            )
                createWithComparer.Invoke(collection, new[] { comparer });
            else
                create.Invoke(collection, null);

            List<object> items = Entries.Read(graph, itemTypes);
            graph.Objects.WhenKeysAreFilled(
                collection,
                _ =>
                {
                    Entries.Insert(graph, collection, items, itemTypes.Length, add);
                    // A view looks at its set again when their versions differ.
                    version?.SetValue(collection, IsView(collection) ? -1 : oldVersion);
                }
            );
            return items.Count / itemTypes.Length;
        }
    }
}
