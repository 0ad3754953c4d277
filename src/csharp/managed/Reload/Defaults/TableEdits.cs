using System.Collections;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Brings an edit to a read-only list or dictionary that the game has changed too. The table keeps the
    /// game's entries, and gets those that the edit has added or changed.
    /// </summary>
    static class TableEdits
    {
        /// <summary>This reads the new table, so it must come before that is refilled.</summary>
        internal static void Apply(
            GraphReader graph,
            DefinitionMerge merge,
            Definition old,
            Definition fresh,
            bool isEdited
        )
        {
            if (old.Parts == null || fresh.Parts == null)
                return;
            if (fresh.Object is IDictionary dictionary)
                ApplyToDictionary(
                    graph,
                    merge,
                    dictionary,
                    ByKeyHash(old),
                    isEdited ? ByKeyHash(fresh) : null
                );
            else if (fresh.Object is IList list && !list.IsFixedSize)
                ApplyToList(graph, merge, list);
        }

        /// <summary>
        /// An entry may also have come from another class's static constructor, and so be in no part of the
        /// table's definition.
        /// </summary>
        static bool IsAdded(DefinitionMerge merge, object item)
        {
            Definition definition = item == null ? null : DefinitionRecorder.Find(item);
            return definition != null && merge.IsAdded(definition);
        }

        static void ApplyToList(GraphReader graph, DefinitionMerge merge, IList list)
        {
            foreach (object item in list)
            {
                if (IsAdded(merge, item))
                    graph.Objects.WhenComplete(() => list.Add(item));
            }
        }

        static void ApplyToDictionary(
            GraphReader graph,
            DefinitionMerge merge,
            IDictionary dictionary,
            Dictionary<long, Part> oldEntries,
            Dictionary<long, Part> editedEntries
        )
        {
            foreach (KeyValuePair<long, DictionaryEntry> each in ByKeyHash(dictionary))
            {
                DictionaryEntry entry = each.Value;
                var edited = new Part();
                bool isInEdit = editedEntries?.TryGetValue(each.Key, out edited) == true;
                bool existed = oldEntries.TryGetValue(each.Key, out Part old);

                if (existed && isInEdit && old.IsIntact && DefinitionMerge.Differ(old, edited))
                    graph.Objects.WhenComplete(() => dictionary[entry.Key] = entry.Value);
                else if (!existed && (isInEdit || IsAdded(merge, entry.Value)))
                    graph.Objects.WhenComplete(() => AddIfAbsent(dictionary, entry));
            }
        }

        static void AddIfAbsent(IDictionary dictionary, DictionaryEntry entry)
        {
            if (!dictionary.Contains(entry.Key))
                dictionary.Add(entry.Key, entry.Value);
        }

        /// <summary>
        /// Whether a part is an entry of a dictionary, with a key such as a number or a string.
        /// </summary>
        internal static bool HasPlainKey(Part part) =>
            part.Child?.Parts?.Length == 2 && part.Child.Layout.IsStruct && part.Child.Parts[0].Child == null;

        /// <summary>The entries that have such a key.</summary>
        internal static Dictionary<long, DictionaryEntry> ByKeyHash(IDictionary dictionary)
        {
            var entries = new Dictionary<long, DictionaryEntry>();
            foreach (DictionaryEntry entry in dictionary)
            {
                if (DefinitionLayout.Of(entry.Key) == null)
                    entries[Fingerprint.Of(entry.Key).Hash] = entry;
            }
            return entries;
        }

        static Dictionary<long, Part> ByKeyHash(Definition dictionary)
        {
            var entries = new Dictionary<long, Part>();
            foreach (Part part in dictionary.Parts)
            {
                if (HasPlainKey(part))
                    entries[part.Child.Parts[0].Hash] = part;
            }
            return entries;
        }
    }
}
