using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Reads the values that <see cref="GraphWriter"/> wrote, as values of the new code's types. The objects
    /// among them come from <see cref="Objects"/>, and are empty until that has finished.
    /// </summary>
    sealed class GraphReader
    {
        internal readonly BinaryReader In;
        internal readonly SavedTypes Types;
        internal readonly SavedObjects Objects;
        internal readonly Conversions Conversions;
        internal readonly DamagedClosures Damaged = new DamagedClosures();

        /// <summary>The <c>TaskCompletionSource</c> of each task that has been made.</summary>
        internal readonly Dictionary<object, object> TaskSources = new Dictionary<object, object>();

        /// <summary>What was reset and why, for the warning.</summary>
        internal readonly SortedSet<string> Resets = new SortedSet<string>(StringComparer.Ordinal);

        /// <summary>The script's field through which the current value was reached.</summary>
        internal FieldInfo CurrentField;

        internal GraphReader(byte[] bytes)
        {
            var stream = new MemoryStream(bytes);
            In = new BinaryReader(stream);

            // The bytes end with two tables of positions, the lengths of both, and one more position.
            const int FooterBytes = 3 * sizeof(int);
            stream.Seek(-FooterBytes, SeekOrigin.End);
            var objectStarts = new int[In.ReadInt32()];
            var typeStarts = new int[In.ReadInt32()];
            int fatesStart = In.ReadInt32();

            long tablesBytes = (long)sizeof(int) * (objectStarts.Length + typeStarts.Length);
            stream.Seek(-FooterBytes - tablesBytes, SeekOrigin.End);
            Primitives.ReadArray(stream, objectStarts, sizeof(int));
            Primitives.ReadArray(stream, typeStarts, sizeof(int));

            Types = new SavedTypes(In, typeStarts);
            Position = fatesStart;
            Objects = new SavedObjects(this, objectStarts, Reachability.ReadFates(this, objectStarts.Length));
            Conversions = new Conversions(this);
            Position = 0;
        }

        internal long Position
        {
            get => In.BaseStream.Position;
            set => In.BaseStream.Position = value;
        }

        internal void NoteReset(Loss loss)
        {
            if (CurrentField != null)
                Resets.Add(TypeNames.SourceName(CurrentField) + " (" + loss.Why + ")");
        }

        /// <summary>
        /// Reads an object's fields, but for the <paramref name="kept"/> ones. With a null
        /// <paramref name="owner"/> all are skipped.
        /// </summary>
        internal void ReadFields(object owner, SavedType saved, HashSet<string> kept = null)
        {
            foreach (SavedField field in saved.Fields)
            {
                if (owner == null || kept?.Contains(field.SourceName) == true)
                    Skip();
                else if (field.Target == null)
                    Drop(field);
                else
                    ReadInto(owner, saved.Schema, field.Target);
            }
            if (saved.IsInline)
                InlineArray.Read(this, owner, saved.Schema?.Inline);
        }

        /// <summary>
        /// Skips the value of a field that is gone, and names the field if that may be a loss.
        /// </summary>
        internal void Drop(SavedField field)
        {
            if (field.Dropped != null && !NextIsZero())
                Resets.Add(field.Dropped);
            Skip();
        }

        bool NextIsZero()
        {
            long start = Position;
            var tag = (Tag)In.ReadByte();
            bool isZero =
                tag == Tag.Null || (tag == Tag.Primitive && Primitives.ToBits(ReadPrimitive()) == 0);
            Position = start;
            return isZero;
        }

        /// <summary>The number of the object that comes next, or null for another value.</summary>
        internal int? PeekObject()
        {
            long start = Position;
            int? number = (Tag)In.ReadByte() == Tag.Object ? In.ReadInt32() : (int?)null;
            Position = start;
            return number;
        }

        /// <summary>Reads a value into a field, which keeps what it holds if the value is lost.</summary>
        internal void ReadInto(object owner, TypeSchema schema, FieldInfo field)
        {
            FieldInfo outer = CurrentField;
            if (!schema.FromLibrary && !schema.IsThirdParty)
                CurrentField = field;

            bool isBeingWalked = schema.IsEnumerator && Enumerators.Walks(schema, field);
            object value = isBeingWalked ? ReadAsItWas() : Read();
            Store(owner, field, Conversions.Fit(value, field.FieldType));
            CurrentField = outer;
        }

        /// <summary>
        /// A loop goes on over the entries that its list had, whatever an edit has put in it.
        /// </summary>
        object ReadAsItWas()
        {
            int? number = PeekObject();
            if (number == null)
                return Read();
            Skip();
            return Objects.AsItWas(number.Value);
        }

        /// <summary>Stores a result of <see cref="Conversions.Fit"/>.</summary>
        internal void Store(object owner, FieldInfo field, object value)
        {
            var loss = value as Loss;
            try
            {
                if (loss == null)
                {
                    field.SetValue(owner, value);
                    return;
                }
            }
            catch (FieldAccessException)
            {
                // .NET refuses a read-only static of an assembly that the weaver has not seen.
                loss = new Loss("it is read-only");
            }
            Damaged.Note(owner, field);
            NoteReset(loss);
        }

        /// <summary>Reads an element of a collection, which has no default to fall back on.</summary>
        internal object ReadItem(Type type) => ItemOf(Read(), type);

        internal object ItemOf(object value, Type type)
        {
            value = Conversions.Fit(value, type);
            if (!(value is Loss loss))
                return value;
            NoteReset(loss);
            return Fallbacks.ForLostItem(type);
        }

        /// <summary>Moves past a value, and makes none of the scripts' objects.</summary>
        internal void Skip() => Read(wanted: false);

        /// <summary>Reads a value, or gives a <see cref="Loss"/>.</summary>
        internal object Read() => Read(wanted: true);

        object Read(bool wanted)
        {
            var tag = (Tag)In.ReadByte();
            switch (tag)
            {
                case Tag.Null:
                    return null;
                case Tag.Primitive:
                    return ReadPrimitive();
                case Tag.Enum:
                    return ReadNamed(ParseEnum);
                case Tag.Type:
                    return (object)Types.ReadName() ?? new Loss("its type is gone");
                case Tag.Comparer:
                    return GraphWriter.Comparers[In.ReadInt32()];
                case Tag.Shared:
                    return ReadNamed(SharedValue.Get);
                case Tag.String:
                    return ReadString();
                case Tag.Struct:
                    return ReadStruct(wanted);
                case Tag.Instance:
                    return ReadInstance();
                case Tag.Object:
                    int number = In.ReadInt32();
                    return wanted ? Objects.Get(number) : null;
                default:
                    return Loss.OfType(In.ReadString());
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
            if (saved.ByteCount > 0)
                return ReadEngineStruct(saved);
            object value = wanted && saved.Schema != null ? Activator.CreateInstance(saved.Type) : null;
            ReadFields(value, saved);
            return value ?? (wanted ? saved.Loss : null);
        }

        internal object ReadEngineStruct(SavedType saved)
        {
            byte[] bytes = In.ReadBytes(saved.ByteCount);
            return saved.Schema == null ? saved.Loss : Structs.FromBytes(bytes, saved.Schema.Bytes);
        }

        /// <summary>The new instance in the same slot, or a plain entity if there is none.</summary>
        Entity ReadInstance()
        {
            int slot = In.ReadInt32();
            ulong id = In.ReadUInt64();
            Entity instance = Instances.At(slot);
            return instance?.ID == id ? instance : new Entity(id);
        }

        /// <summary>Reads a type and a name. Each name is looked up only once.</summary>
        object ReadNamed(Func<Type, string, object> lookUp)
        {
            SavedType saved = Types.Read(withFields: false);
            string name = In.ReadString();
            saved.NamedValues = saved.NamedValues ?? new Dictionary<string, object>();
            if (!saved.NamedValues.TryGetValue(name, out object value))
            {
                value = lookUp(saved.Type, name);
                saved.NamedValues[name] = value;
            }
            return value;
        }

        static object ParseEnum(Type type, string name)
        {
            if (type == null || !type.IsEnum)
                return new Loss("its enum is gone");
            try
            {
                return Enum.Parse(type, name);
            }
            catch (Exception failure) when (failure is ArgumentException || failure is OverflowException)
            {
                return new Loss(type.Name + "." + name + " is gone");
            }
        }

        /// <summary>Fills in every object that has been reached.</summary>
        internal void Finish()
        {
            Objects.Finish();
            CurrentField = null;
        }
    }
}
