using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The contents of a set or a dictionary as one flat list, in which each of a dictionary's keys is
    /// followed by its value. The width is the number of items in an entry, and so is 1 or 2.
    /// </summary>
    static class Entries
    {
        internal static readonly Loss KeyHasFailed = new Loss("a key could not be hashed or compared");
        static readonly Loss KeysHaveMerged = new Loss("some of its keys have become equal");

        internal static List<object> ItemsOf(object collection, int width)
        {
            var items = new List<object>();
            if (collection is IDictionary dictionary)
            {
                foreach (DictionaryEntry entry in dictionary)
                {
                    items.Add(entry.Key);
                    items.Add(entry.Value);
                }
                return items;
            }

            foreach (object item in (IEnumerable)collection)
            {
                if (width == 1)
                {
                    items.Add(item);
                    continue;
                }
                items.Add(item.GetType().GetProperty("Key").GetValue(item));
                items.Add(item.GetType().GetProperty("Value").GetValue(item));
            }
            return items;
        }

        internal static void Write(GraphWriter graph, List<object> items, Type[] itemTypes)
        {
            graph.Out.Write(items.Count);
            for (int i = 0; i < items.Count; i++)
                graph.Write(items[i], itemTypes[i % itemTypes.Length]);

            bool mayBeTable =
                itemTypes.Length == 2 && !itemTypes[0].IsPrimitive && itemTypes[0] != typeof(string);
            HashSet<Type> keyTypes = null;
            for (int i = 0; mayBeTable && i < items.Count; i += 2)
                TypeShapes.AddTypesIn(items[i], ref keyTypes);
            if (keyTypes != null)
                graph.Reach.MarkTable(keyTypes, itemTypes[1]);
        }

        /// <summary>
        /// This must be the last thing that is read of an object, since it does not read a cache.
        /// </summary>
        internal static List<object> Read(GraphReader graph, Type[] itemTypes)
        {
            var items = new List<object>();
            Fate fate = graph.Objects.CurrentFate;
            if (fate == Fate.CacheWithState)
                graph.NoteReset(Reachability.CacheLoss);
            if (fate != Fate.Carried)
                return items;

            for (int left = graph.In.ReadInt32(); left > 0; left--)
                items.Add(graph.Read());
            return Fit(graph, items, itemTypes);
        }

        /// <summary>Converts the items to their types, and leaves out each entry whose key is lost.</summary>
        internal static List<object> Fit(GraphReader graph, List<object> items, Type[] itemTypes)
        {
            var fitted = new List<object>(items.Count);
            for (int i = 0; i < items.Count; i += itemTypes.Length)
            {
                object key = graph.Conversions.Fit(items[i], itemTypes[0]);
                if (key is Loss loss)
                {
                    graph.NoteReset(loss);
                    continue;
                }
                fitted.Add(key);
                if (itemTypes.Length == 2)
                    fitted.Add(graph.ItemOf(items[i + 1], itemTypes[1]));
            }
            return fitted;
        }

        /// <summary>
        /// <paramref name="add"/> takes one entry. With null, the collection is an IDictionary.
        /// </summary>
        internal static void Insert(
            GraphReader graph,
            object collection,
            List<object> items,
            int width,
            MethodInfo add
        )
        {
            var entry = new object[width];
            for (int i = 0; i < items.Count; i += width)
            {
                items.CopyTo(i, entry, 0, width);
                try
                {
                    if (add == null)
                        ((IDictionary)collection).Add(entry[0], entry[1]);
                    else if (false.Equals(add.Invoke(collection, entry)))
                        graph.NoteReset(KeysHaveMerged);
                }
                catch (Exception failure)
                {
                    // Anything else is from the key's own GetHashCode or CompareTo.
                    graph.NoteReset(
                        failure.GetType() == typeof(ArgumentException) ? KeysHaveMerged : KeyHasFailed
                    );
                }
            }
        }
    }
}
