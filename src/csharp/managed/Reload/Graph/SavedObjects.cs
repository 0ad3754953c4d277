using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The objects of a snapshot, by number. One is first only allocated, so that cycles can be closed, and
    /// <see cref="Finish"/> fills it in.
    /// </summary>
    sealed class SavedObjects
    {
        readonly GraphReader graph;

        /// <summary>Where each object is in the bytes.</summary>
        readonly int[] starts;

        /// <summary>Null for one that has not been reached yet.</summary>
        readonly object[] objects;
        readonly Fate[] fates;

        /// <summary>For each, whether a static constructor of the new code has made it again.</summary>
        readonly bool[] isRedefined;

        /// <summary>
        /// Those of them that got none of their old contents, each with a copy if one was needed.
        /// </summary>
        readonly Dictionary<int, object> replaced = new Dictionary<int, object>();

        /// <summary>In the order reached. Those before <see cref="filledCount"/> have been filled.</summary>
        readonly List<UnfilledObject> unfilled = new List<UnfilledObject>();
        int filledCount;

        /// <summary>
        /// An index of the first <see cref="indexedCount"/> of those, for <see cref="FillNow"/>.
        /// </summary>
        readonly Dictionary<object, UnfilledObject> index = new Dictionary<object, UnfilledObject>(
            new IdentityComparer()
        );
        int indexedCount;

        /// <summary>Each puts the items into one dictionary or set.</summary>
        readonly Stack<Action> insertions = new Stack<Action>();
        readonly Queue<Action> finalWork = new Queue<Action>();

        /// <summary>The object that is being read.</summary>
        int currentNumber;

        /// <summary>An object that has been allocated and not yet filled in.</summary>
        sealed class UnfilledObject
        {
            internal int Number;
            internal object Object;
            internal SavedType Saved;

            /// <summary>Where its fields or elements are in the bytes.</summary>
            internal long Contents;
            internal FieldInfo ReachedThrough;

            /// <summary>
            /// For an object of the new code's making, the fields to leave alone; else null.
            /// </summary>
            internal HashSet<string> Kept;
            internal bool IsFilled;

            /// <summary>
            /// For a dictionary or a set that has been filled, how many entries it will get.
            /// </summary>
            internal int? EntryCount;
        }

        internal SavedObjects(GraphReader graph, int[] starts, Fate[] fates)
        {
            this.graph = graph;
            this.starts = starts;
            this.fates = fates;
            objects = new object[starts.Length];
            isRedefined = new bool[starts.Length];
        }

        internal Fate FateOf(int number) => fates[number];

        /// <summary>The fate of the object that is being read.</summary>
        internal Fate CurrentFate => FateOf(currentNumber);

        /// <summary>An object, or a <see cref="Loss"/>.</summary>
        internal object Get(int number)
        {
            if (objects[number] == null)
                objects[number] = Begin(number, existing: null, kept: null);
            return objects[number];
        }

        /// <summary>An object, or null if nothing has reached it.</summary>
        internal object IfReached(int number) => objects[number] is Loss ? null : objects[number];

        internal bool IsRedefined(int number) => isRedefined[number];

        /// <summary>Has an object of the new code stand for an old one, as it is.</summary>
        internal void Replace(int number, object fresh)
        {
            objects[number] = fresh;
            isRedefined[number] = true;
            replaced[number] = null;
        }

        /// <summary>
        /// The same, but it gets the old one's contents, other than the fields that are kept.
        /// </summary>
        internal void Refill(int number, object fresh, HashSet<string> kept)
        {
            objects[number] = Begin(number, fresh, kept);
            isRedefined[number] = true;
        }

        /// <summary>An object with its old contents, even if it has been replaced.</summary>
        internal object AsItWas(int number)
        {
            if (!replaced.TryGetValue(number, out object copy))
                return Get(number);
            if (copy == null)
                replaced[number] = Begin(number, existing: null, kept: null);
            return replaced[number];
        }

        /// <summary>The new code's type for an object, or null if its contents do not fit that.</summary>
        internal Type TypeOf(int number)
        {
            long resume = graph.Position;
            graph.Position = starts[number];
            Type type = graph.Types.Read().Schema?.Type;
            graph.Position = resume;
            return type;
        }

        /// <summary>Allocates an object, unless it exists, and queues it to be filled in.</summary>
        object Begin(int number, object existing, HashSet<string> kept)
        {
            if (FateOf(number) == Fate.Unfinished)
                return new Loss("a task that has not ended well cannot be carried");

            long resume = graph.Position;
            int outerNumber = currentNumber;
            graph.Position = starts[number];
            currentNumber = number;

            SavedType saved = graph.Types.Read();
            object value = saved.Schema == null ? saved.Loss : Allocate(saved, existing);
            if (!(value is Loss))
            {
                var pending = new UnfilledObject
                {
                    Number = number,
                    Object = value,
                    Saved = saved,
                    Contents = graph.Position,
                    ReachedThrough = graph.CurrentField,
                    Kept = kept,
                };
                unfilled.Add(pending);
            }

            graph.Position = resume;
            currentNumber = outerNumber;
            return value;
        }

        object Allocate(SavedType saved, object existing)
        {
            if (saved.Schema.Kind == SchemaKind.Replica)
                return saved.Schema.Replica.Make(graph);
            if (saved.ByteCount > 0)
                return graph.ReadEngineStruct(saved);
            if (saved.Schema.Kind == SchemaKind.Array)
            {
                var lengths = new int[saved.Type.GetArrayRank()];
                for (int dimension = 0; dimension < lengths.Length; dimension++)
                    lengths[dimension] = graph.In.ReadInt32();
                if (existing != null && Arrays.HasLengths((Array)existing, lengths))
                    return existing;
                return Array.CreateInstance(saved.Type.GetElementType(), lengths);
            }
            if (existing != null)
                return existing;

            object value = Members.Allocate(saved.Type);
            if (saved.HasNewFields)
                Fallbacks.RunShortestConstructor(value);
            return value;
        }

        void Fill(UnfilledObject pending)
        {
            if (pending.IsFilled)
                return;
            pending.IsFilled = true;

            TypeSchema schema = pending.Saved.Schema;
            object value = pending.Object;
            graph.Position = pending.Contents;
            graph.CurrentField = pending.ReachedThrough;
            currentNumber = pending.Number;

            if (schema.Kind == SchemaKind.Array)
                Arrays.Read(graph, (Array)value, schema.RawElementSize);
            graph.ReadFields(value, pending.Saved, pending.Kept);
            if (schema.Kind == SchemaKind.Keyed)
                pending.EntryCount = schema.Collection.Read(
                    graph,
                    value,
                    isConstructed: pending.Kept != null
                );
            if (schema.Kind == SchemaKind.Replica)
                pending.EntryCount = schema.Replica.Fill(graph, value);
            if (schema.Repair != null)
                WhenKeysAreFilled(value, schema.Repair);
        }

        /// <summary>
        /// Fills in one object ahead of its turn, but not those that it refers to. For a dictionary or a set,
        /// which is still empty then, this gives the number of its entries.
        /// </summary>
        internal int? FillNow(object value)
        {
            for (; indexedCount < unfilled.Count; indexedCount++)
                index[unfilled[indexedCount].Object] = unfilled[indexedCount];
            if (!index.TryGetValue(value, out UnfilledObject pending))
                return null;

            long resume = graph.Position;
            FieldInfo outerField = graph.CurrentField;
            int outerNumber = currentNumber;
            Fill(pending);
            graph.Position = resume;
            graph.CurrentField = outerField;
            currentNumber = outerNumber;
            return pending.EntryCount;
        }

        /// <summary>Puts off work on a collection until the fields that its keys hash are in place.</summary>
        internal void WhenKeysAreFilled(object collection, Action<object> insert)
        {
            FieldInfo reachedThrough = graph.CurrentField;
            insertions.Push(() =>
            {
                graph.CurrentField = reachedThrough;
                try
                {
                    insert(collection);
                }
                catch (Exception)
                {
                    graph.NoteReset(Entries.KeyHasFailed);
                }
            });
        }

        /// <summary>Puts off work until every collection has its items.</summary>
        internal void WhenComplete(Action work) => finalWork.Enqueue(work);

        internal void Finish()
        {
            // The list grows while it is being filled.
            for (; filledCount < unfilled.Count; filledCount++)
                Fill(unfilled[filledCount]);

            // A collection that was reached later may be part of an earlier one's key.
            while (insertions.Count > 0)
            {
                Action insert = insertions.Pop();
                insert();
            }
            while (finalWork.Count > 0)
            {
                Action work = finalWork.Dequeue();
                work();
            }
        }
    }
}
