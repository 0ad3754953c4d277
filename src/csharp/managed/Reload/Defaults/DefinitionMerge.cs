using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Pairs the definitions of the old code with those of the new, and has each new object stand for its old
    /// one. So whatever held the old one holds the new, as do the new code's own initializers. Each field
    /// then has the game's value if the game has changed it, and else the edited one.
    /// </summary>
    sealed class DefinitionMerge
    {
        readonly GraphReader graph;

        /// <summary>In the order made.</summary>
        readonly List<Pair> pairs = new List<Pair>();
        readonly Dictionary<Definition, Pair> byFresh = new Dictionary<Definition, Pair>();
        readonly Queue<Pair> unvisited = new Queue<Pair>();

        /// <summary>The entries of the new code's tables that an edit has added.</summary>
        readonly HashSet<Definition> added = new HashSet<Definition>();

        /// <summary>
        /// The old entries that may or may not have become one of those, with their tables' fields.
        /// </summary>
        readonly Dictionary<Definition, FieldInfo> doubtful = new Dictionary<Definition, FieldInfo>();

        sealed class Pair
        {
            internal Definition Old;
            internal Definition Fresh;

            /// <summary>The static field through which they were reached.</summary>
            internal StaticField Root;

            /// <summary>
            /// Whether a difference between them is an edit, and not something that is computed.
            /// </summary>
            internal bool IsEdited;
            internal bool IsVisited;
        }

        internal DefinitionMerge(GraphReader graph)
        {
            this.graph = graph;
        }

        /// <summary>
        /// An object may be in several places, and only one of them says which it is. So a field that makes
        /// its own object comes first. The others follow in the order in which they were initialized.
        /// </summary>
        internal void PairAll(List<StaticField> fields)
        {
            foreach (StaticField field in fields)
            {
                if (!field.Initializer.Borrows)
                    TryToPair(field.Old.Child, field.Fresh.Child, field, field.IsEdited);
            }
            foreach (StaticField field in fields)
            {
                Follow(field.Old.Child, field.Fresh.Child, field, field.IsEdited);
                while (unvisited.Count > 0)
                    Visit(unvisited.Dequeue());
            }
        }

        /// <summary>Notes that a static field which the old code lacked has made this.</summary>
        internal void NoteAdded(Definition fresh) => added.Add(fresh);

        internal bool IsPaired(Definition fresh) => byFresh.ContainsKey(fresh);

        internal bool IsAdded(Definition fresh) => added.Contains(fresh) && !IsPaired(fresh);

        void TryToPair(Definition old, Definition fresh, StaticField root, bool isEdited)
        {
            if (old == null || fresh == null || old.Counterpart != null || IsPaired(fresh))
                return;
            bool isAlike =
                old.Layout.Kind == fresh.Layout.Kind && old.Layout.IsStruct == fresh.Layout.IsStruct;
            if (!isAlike || (!isEdited && old.Layout.TypeName != fresh.Layout.TypeName))
                return;

            var pair = new Pair
            {
                Old = old,
                Fresh = fresh,
                Root = root,
                IsEdited = isEdited,
            };
            old.Counterpart = fresh;
            byFresh[fresh] = pair;
            pairs.Add(pair);
        }

        void Follow(Definition old, Definition fresh, StaticField root, bool isEdited)
        {
            TryToPair(old, fresh, root, isEdited);
            if (fresh == null || !byFresh.TryGetValue(fresh, out Pair pair) || pair.IsVisited)
                return;
            pair.IsVisited = true;
            unvisited.Enqueue(pair);
        }

        void Visit(Pair pair)
        {
            Definition old = pair.Old;
            Definition fresh = pair.Fresh;
            if (old.Parts == null || fresh.Parts == null || pair.Root.StartsAfresh)
                return;

            for (int i = 0; i < old.Layout.Names.Length; i++)
            {
                int index = fresh.Layout.IndexOf(old.Layout.Names[i]);
                if (index >= 0)
                    Follow(
                        old.Parts[i].Child,
                        fresh.Parts[index].Child,
                        pair.Root,
                        TakesEdit(pair, i, index)
                    );
            }
            if (old.Layout.Kind != DefinitionKind.Collection)
                return;

            var entries = new EntryMatcher(old, fresh, IsPaired);
            entries.Match((a, b) => Follow(a, b, pair.Root, pair.IsEdited));
            if (!pair.IsEdited || entries.Added.Count == 0)
                return;
            added.UnionWith(entries.Added);
            foreach (Definition entry in entries.Removed)
            {
                // Of a dictionary's entry, the game can hold only the value.
                bool isEntry = entry.Layout.IsStruct && entry.Parts?.Length == 2;
                doubtful[isEntry ? entry.Parts[1].Child ?? entry : entry] = pair.Root.Field;
            }
        }

        /// <summary>
        /// A field that its own object takes from the world, such as a time, is not the table's to edit.
        /// </summary>
        static bool TakesEdit(Pair pair, int oldIndex, int freshIndex)
        {
            long worldly = pair.Old.Layout.WorldlyHashes[oldIndex];
            return pair.IsEdited && (worldly == 0 || worldly != pair.Fresh.Layout.WorldlyHashes[freshIndex]);
        }

        /// <summary>
        /// Whether two parts hold other values, or objects that do not stand for each other.
        /// </summary>
        internal static bool Differ(Part old, Part fresh)
        {
            if (old.Child == null || fresh.Child == null)
                return old.Child != fresh.Child || old.Value.Hash != fresh.Value.Hash;
            if (old.Child.Layout.IsStruct)
                return Differ(old.Child, fresh.Child);
            return old.Child.Counterpart != fresh.Child;
        }

        static bool Differ(Definition old, Definition fresh)
        {
            if (
                old.Parts == null
                || old.Parts.Length != fresh.Parts?.Length
                || old.Layout.TypeName != fresh.Layout.TypeName
            )
                return true;
            for (int i = 0; i < old.Parts.Length; i++)
            {
                if (Differ(old.Parts[i], fresh.Parts[i]))
                    return true;
            }
            return false;
        }

        /// <summary>
        /// Tells the graph which new object stands for each old one. From an older snapshot, which has only
        /// instances to give, the new objects take nothing.
        /// </summary>
        internal void Redefine(bool isLatest)
        {
            foreach (Pair pair in pairs)
            {
                object fresh = pair.Fresh.Object;
                if (fresh == null || pair.Old.Number == null)
                    continue;
                graph.CurrentField = pair.Root.Field;
                if (isLatest && !pair.Root.StartsAfresh)
                    Redefine(pair, pair.Old.Number.Value, fresh);
                else
                    graph.Objects.Replace(pair.Old.Number.Value, fresh);
            }
        }

        void Redefine(Pair pair, int number, object fresh)
        {
            Definition old = pair.Old;
            DefinitionLayout layout = pair.Fresh.Layout;
            Type oldType = graph.Objects.TypeOf(number);
            if (layout.Kind == DefinitionKind.Record)
            {
                if (oldType?.IsInstanceOfType(fresh) == true)
                {
                    graph.Objects.Refill(number, fresh, EditedFields(pair));
                    return;
                }
                graph.Objects.Replace(number, fresh);
                if (!old.IsIntact)
                    graph.NoteReset(new Loss("an object in it is of another class now"));
                return;
            }

            // The code of a lambda is not in its definition, so it may differ although that does not.
            bool differs = Differ(old, pair.Fresh);
            if (old.IsIntact && pair.IsEdited && (differs || layout.HasCode))
            {
                graph.Objects.Replace(number, fresh);
            }
            else if (layout.CanRefill && oldType == fresh.GetType())
            {
                if (!old.IsIntact && pair.Root.Initializer.IsReadOnly)
                    TableEdits.Apply(graph, this, old, pair.Fresh, pair.IsEdited);
                graph.Objects.Refill(number, fresh, new HashSet<string>());
            }
            else if (old.IsIntact && !differs && pair.Fresh.Describes(fresh))
            {
                graph.Objects.Replace(number, fresh);
            }
        }

        /// <summary>The fields of a record that keep what the new code has given them.</summary>
        static HashSet<string> EditedFields(Pair pair)
        {
            var edited = new HashSet<string>();
            Definition old = pair.Old;
            if (!pair.IsEdited || old.Parts == null || pair.Fresh.Parts == null)
                return edited;

            for (int i = 0; i < old.Parts.Length; i++)
            {
                string name = old.Layout.Names[i];
                int index = pair.Fresh.Layout.IndexOf(name);
                bool mayChange = index >= 0 && old.Parts[i].IsIntact && TakesEdit(pair, i, index);
                if (mayChange && Differ(old.Parts[i], pair.Fresh.Parts[index]))
                    edited.Add(name);
            }
            return edited;
        }

        /// <summary>This follows the graph's own <c>Finish</c>.</summary>
        internal void Finish()
        {
            // Where an old object has been copied after all, the next reload must know the copy.
            foreach (Pair pair in pairs)
            {
                object current =
                    pair.Old.Number == null ? null : graph.Objects.IfReached(pair.Old.Number.Value);
                if (
                    current != null
                    && current != pair.Fresh.Object
                    && DefinitionLayout.Of(current) == pair.Fresh.Layout
                )
                    pair.Fresh.Object = current;
            }

            foreach (KeyValuePair<Definition, FieldInfo> entry in doubtful)
            {
                Definition old = entry.Key;
                if (
                    old.Number == null
                    || old.Counterpart != null
                    || graph.Objects.IfReached(old.Number.Value) == null
                )
                    continue;
                graph.CurrentField = entry.Value;
                graph.NoteReset(new Loss("the game holds an entry that is no longer in it"));
            }
        }
    }
}
