using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Rebuilds what <see cref="GraphWriter"/> wrote, out of the new code's types. An object is first only
    /// allocated, so that cycles can be closed, and <see cref="Finish"/> fills it in.
    /// </summary>
    sealed class GraphReader
    {
        /// <summary>Stands for a value that could not be carried.</summary>
        internal static readonly object Lost = new object();

        internal readonly BinaryReader In;
        internal readonly SavedTypes Types;

        /// <summary>The names of what was reset, for the warning.</summary>
        internal readonly SortedSet<string> Resets = new SortedSet<string>(StringComparer.Ordinal);

        /// <summary>The script's field through which the current value was reached.</summary>
        internal FieldInfo CurrentField;

        /// <summary>Where each object is in the bytes, by its number.</summary>
        readonly int[] starts;

        /// <summary>By number; null for one that has not been reached yet.</summary>
        readonly object[] objects;

        /// <summary>The closures and iterators that have lost a variable.</summary>
        readonly HashSet<object> damaged = new HashSet<object>(new IdentityComparer());

        /// <summary>A cache for <see cref="FindMethod"/>.</summary>
        readonly Dictionary<string, MethodInfo> methods = new Dictionary<string, MethodInfo>();
        readonly Queue<UnfilledObject> unfilled = new Queue<UnfilledObject>();

        /// <summary>Each puts the items into one dictionary or set.</summary>
        readonly Stack<Action> insertions = new Stack<Action>();

        /// <summary>An object that has been allocated and not yet filled in.</summary>
        sealed class UnfilledObject
        {
            internal object Object;
            internal SavedType Saved;

            /// <summary>Where its fields or elements are in the bytes.</summary>
            internal long Contents;
            internal FieldInfo ReachedThrough;
        }

        internal GraphReader(byte[] bytes)
        {
            var stream = new MemoryStream(bytes);
            In = new BinaryReader(stream);

            // The bytes end with two tables of positions, and then the lengths of both.
            const int LengthsBytes = 2 * sizeof(int);
            stream.Seek(-LengthsBytes, SeekOrigin.End);
            int objectCount = In.ReadInt32();
            int typeCount = In.ReadInt32();

            long tablesBytes = (long)sizeof(int) * (objectCount + typeCount);
            stream.Seek(-LengthsBytes - tablesBytes, SeekOrigin.End);
            starts = new int[objectCount];
            var typeStarts = new int[typeCount];
            Primitives.ReadArray(stream, starts, sizeof(int));
            Primitives.ReadArray(stream, typeStarts, sizeof(int));

            stream.Position = 0;
            objects = new object[objectCount];
            Types = new SavedTypes(In, typeStarts);
        }

        internal void NoteReset()
        {
            if (CurrentField != null)
            {
                Resets.Add(
                    Members.SourceName(CurrentField.DeclaringType) + "." + Members.SourceName(CurrentField)
                );
            }
        }

        /// <summary>
        /// Reads a value into a field, which keeps what it holds if the value is lost. With a null
        /// <paramref name="field"/> the value is skipped.
        /// </summary>
        internal void ReadInto(object owner, TypeSchema schema, FieldInfo field)
        {
            FieldInfo outer = CurrentField;
            if ((object)field != null && !schema.FromLibrary)
                CurrentField = field;
            object value = Read(wanted: field != null);
            if (field != null)
                Store(owner, field, value);
            CurrentField = outer;
        }

        internal void Store(object owner, FieldInfo field, object value)
        {
            try
            {
                if (Fits(value, field.FieldType))
                {
                    field.SetValue(owner, value);
                    return;
                }
            }
            catch (FieldAccessException)
            {
                // .NET refuses a read-only static of an assembly that the weaver has not seen.
            }
            if (owner != null && TypeSchema.Of(owner.GetType()).IsGenerated)
                damaged.Add(owner);
            NoteReset();
        }

        /// <summary>Whether an iterator came with all of its variables, so that it can go on.</summary>
        internal bool IsWhole(object iterator) => iterator != null && !damaged.Contains(iterator);

        static bool Fits(object value, Type type) =>
            value != Lost && (value == null || type.IsInstanceOfType(value));

        /// <summary>
        /// Reads a value, or gives <see cref="Lost"/>. If it is not wanted, this only moves past it, and
        /// makes none of the scripts' objects.
        /// </summary>
        internal object Read(bool wanted = true)
        {
            var tag = (Tag)In.ReadByte();
            switch (tag)
            {
                case Tag.Null:
                    return null;
                case Tag.Primitive:
                    return ReadPrimitive();
                case Tag.Enum:
                    return ReadEnum();
                case Tag.Type:
                    return Types.ReadName() ?? Lost;
                case Tag.Comparer:
                    return GraphWriter.Comparers[In.ReadInt32()];
                case Tag.Delegate:
                    return ReadDelegate(wanted);
                case Tag.String:
                    return ReadString();
                case Tag.Struct:
                    return ReadStruct(wanted);
                case Tag.Instance:
                    return ReadInstance();
                case Tag.Object:
                    return ReadObject(wanted);
                default:
                    return Lost;
            }
        }

        object ReadPrimitive()
        {
            Type type = Types.ReadName();
            long bits = In.ReadInt64();
            return Primitives.FromBits(type, bits);
        }

        string ReadString()
        {
            int length = In.ReadInt32();
            var units = new char[length];
            Primitives.ReadArray(In.BaseStream, units, sizeof(char));
            return new string(units);
        }

        object ReadStruct(bool wanted)
        {
            SavedType saved = Types.Read();
            object value = wanted && saved.Schema != null ? Activator.CreateInstance(saved.Type) : null;
            foreach (FieldInfo field in saved.Fields)
                ReadInto(value, saved.Schema, value == null ? null : field);
            return value ?? Lost;
        }

        /// <summary>The new instance in the same slot, or a plain entity if there is none.</summary>
        Entity ReadInstance()
        {
            int slot = In.ReadInt32();
            ulong id = In.ReadUInt64();
            Entity instance = Instances.At(slot);
            return instance?.ID == id ? instance : new Entity(id);
        }

        object ReadObject(bool wanted)
        {
            int number = In.ReadInt32();
            if (!wanted)
                return null;
            if (objects[number] == null)
                objects[number] = BeginObject(number);
            return objects[number];
        }

        object ReadEnum()
        {
            Type type = Types.ReadName();
            string name = In.ReadString();
            if (type == null || !type.IsEnum)
                return Lost;
            try
            {
                return Enum.Parse(type, name);
            }
            catch (Exception failure) when (failure is ArgumentException || failure is OverflowException)
            {
                return Lost;
            }
        }

        /// <summary>A delegate keeps those of its methods that the new code still has.</summary>
        object ReadDelegate(bool wanted)
        {
            Type type = Types.ReadName();
            int partCount = In.ReadInt32();
            Delegate whole = null;
            for (int i = 0; i < partCount; i++)
            {
                Type owner = Types.ReadName();
                string description = In.ReadString();
                Type[] genericArguments = Types.ReadNames();
                object target = Read(wanted);
                if (!wanted)
                    continue;

                MethodInfo method = owner == null ? null : FindMethod(owner, description, genericArguments);
                Delegate part = TryToBind(type, target, method);
                if (part == null)
                    NoteReset();
                whole = Delegate.Combine(whole, part);
            }
            return whole ?? Lost;
        }

        /// <summary>
        /// Returns null if one of the three has not survived, or they no longer fit together.
        /// </summary>
        static Delegate TryToBind(Type type, object target, MethodInfo method)
        {
            if (method == null || target == Lost || !typeof(Delegate).IsAssignableFrom(type))
                return null;
            if (target == null)
                return Delegate.CreateDelegate(type, method, throwOnBindFailure: false);
            return Delegate.CreateDelegate(type, target, method, throwOnBindFailure: false);
        }

        MethodInfo FindMethod(Type owner, string description, Type[] genericArguments)
        {
            // The key leaves the generic arguments out, so a method that has some is always looked up.
            string key = owner.TypeHandle.Value + description;
            if (genericArguments.Length == 0 && methods.TryGetValue(key, out MethodInfo known))
                return known;

            MethodInfo method = TypeNames.FindMethod(owner, description, genericArguments);
            methods[key] = method;
            return method;
        }

        /// <summary>Allocates an object and queues it to be filled in, or gives <see cref="Lost"/>.</summary>
        object BeginObject(int number)
        {
            long resume = In.BaseStream.Position;
            In.BaseStream.Position = starts[number];

            SavedType saved = Types.Read();
            object value = Lost;
            if (saved.Schema != null)
            {
                value = Allocate(saved);
                var pending = new UnfilledObject
                {
                    Object = value,
                    Saved = saved,
                    Contents = In.BaseStream.Position,
                    ReachedThrough = CurrentField,
                };
                unfilled.Enqueue(pending);
            }

            In.BaseStream.Position = resume;
            return value;
        }

        object Allocate(SavedType saved)
        {
            if (saved.Schema.Kind == SchemaKind.Array)
            {
                var lengths = new int[saved.Type.GetArrayRank()];
                for (int dimension = 0; dimension < lengths.Length; dimension++)
                    lengths[dimension] = In.ReadInt32();
                return Array.CreateInstance(saved.Type.GetElementType(), lengths);
            }

            object value = Members.Allocate(saved.Type);
            if (saved.HasNewFields)
                Fallbacks.RunShortestConstructor(value);
            return value;
        }

        /// <summary>Reads an element of a collection, which has no default to fall back on.</summary>
        object ReadItem(Type type)
        {
            object value = Read();
            if (Fits(value, type))
                return value;
            NoteReset();
            return Fallbacks.ForLostItem(type);
        }

        void FillArray(Array array, int rawSize)
        {
            if (rawSize > 0)
            {
                Primitives.ReadArray(In.BaseStream, array, rawSize);
                return;
            }

            Type element = array.GetType().GetElementType();
            var index = new int[array.Rank];
            for (long left = array.LongLength; left > 0; left--)
            {
                array.SetValue(ReadItem(element), index);
                MoveToNextElement(index, array);
            }
        }

        /// <summary>The last dimension goes up first, and carries into the one before it.</summary>
        static void MoveToNextElement(int[] index, Array array)
        {
            for (int dimension = index.Length - 1; dimension >= 0; dimension--)
            {
                index[dimension]++;
                if (index[dimension] < array.GetLength(dimension))
                    return;
                index[dimension] = 0;
            }
        }

        void FillCollection(object collection, KeyedCollectionType kind)
        {
            object comparer = Read();

            // In a dictionary, each key is followed by its value.
            int itemCount = In.ReadInt32();
            var items = new object[itemCount];
            for (int i = 0; i < itemCount; i++)
            {
                bool isKey = i % kind.ItemTypes.Length == 0;
                items[i] = isKey ? Read() : ReadItem(kind.ItemTypes[1]);
            }
            kind.Construct(collection, comparer == Lost ? null : comparer);

            FieldInfo reachedThrough = CurrentField;
            insertions.Push(() => Insert(collection, kind, items, reachedThrough));
        }

        void Insert(object collection, KeyedCollectionType kind, object[] items, FieldInfo reachedThrough)
        {
            CurrentField = reachedThrough;
            for (int i = 0; i < items.Length; i += kind.ItemTypes.Length)
            {
                object key = items[i];
                try
                {
                    if (!Fits(key, kind.ItemTypes[0]))
                        NoteReset();
                    else if (kind.Add != null)
                        kind.Add.Invoke(collection, new[] { key });
                    else
                        ((IDictionary)collection)[key] = items[i + 1];
                }
                catch (Exception)
                {
                    // The key's own GetHashCode or CompareTo has failed.
                    NoteReset();
                }
            }
        }

        /// <summary>
        /// Fills in every object that has been reached. Keys go into their collections last, when the fields
        /// that they hash are in place.
        /// </summary>
        internal void Finish()
        {
            while (unfilled.Count > 0)
            {
                UnfilledObject pending = unfilled.Dequeue();
                TypeSchema schema = pending.Saved.Schema;
                In.BaseStream.Position = pending.Contents;
                CurrentField = pending.ReachedThrough;
                if (schema.Kind == SchemaKind.Array)
                    FillArray((Array)pending.Object, schema.RawElementSize);
                foreach (FieldInfo field in pending.Saved.Fields)
                    ReadInto(pending.Object, schema, field);
                if (schema.Kind == SchemaKind.Keyed)
                    FillCollection(pending.Object, schema.Collection);
            }

            while (insertions.Count > 0)
            {
                Action insert = insertions.Pop();
                insert();
            }
        }
    }
}
