using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>Turns C# values into the engine's. What they point to is in <see cref="Scratch"/>.</summary>
    static unsafe class Outgoing
    {
        /// <summary>The runtime's limit for every language. It refuses a cyclic value too.</summary>
        const int MaxDepth = Protocol.MaxValueDepth;

        /// <summary>
        /// Only a script can have made a value that cannot be passed, even if none is running now.
        /// </summary>
        internal static Exception Refusal(string why) => new EngineException(Status.Script, why);

        static void Set(Value* to, ValueKind kind, long bits)
        {
            to->Kind = kind;
            to->Bits = bits;
        }

        internal static void Put(Value* to, bool value) => Set(to, ValueKind.Bool, value ? 1 : 0);

        internal static void Put(Value* to, long value) => Set(to, ValueKind.Int, value);

        internal static void Put(Value* to, double value) => Set(to, ValueKind.Float, *(long*)&value);

        internal static void Put(Value* to, Vector2 value)
        {
            to->Kind = ValueKind.Vec2;
            *(Vector2*)&to->Bits = value;
        }

        internal static void Put(Value* to, Vector3 value)
        {
            to->Kind = ValueKind.Vec3;
            *(Vector3*)&to->Bits = value;
        }

        internal static void Put(Value* to, Vector4 value)
        {
            to->Kind = ValueKind.Vec4;
            *(Vector4*)&to->Bits = value;
        }

        internal static void Put(Value* to, Quaternion value)
        {
            to->Kind = ValueKind.Quat;
            *(Quaternion*)&to->Bits = value;
        }

        internal static void Put(Value* to, string text)
        {
            if (text == null)
            {
                Set(to, ValueKind.Nil, 0);
                return;
            }
            byte* bytes = Encode(text, out to->Length);
            Set(to, ValueKind.String, (long)bytes);
        }

        /// <summary>Null becomes the empty text.</summary>
        internal static SharedText Text(string text)
        {
            SharedText encoded;
            encoded.Start = Encode(text ?? "", out encoded.Length);
            return encoded;
        }

        /// <summary>Writes a text as UTF-8, and after it a NUL that its length does not count.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static byte* Encode(string text, out long length)
        {
            const int MostBytesPerUnit = 3;
            const int Short = 256;

            // For a short text, taking the most that it can need is cheaper than counting.
            int room =
                text.Length <= Short ? text.Length * MostBytesPerUnit : Encoding.UTF8.GetByteCount(text);
            byte* bytes = Scratch.Allocate(room + 1L);
            fixed (char* units = text)
                length = Encoding.UTF8.GetBytes(units, text.Length, bytes, room);
            bytes[length] = 0;
            return bytes;
        }

        internal static SharedTextSlice Texts(List<string> texts)
        {
            var encoded = (SharedText*)Scratch.Allocate((long)texts.Count * sizeof(SharedText));
            for (int i = 0; i < texts.Count; i++)
                encoded[i] = Text(texts[i]);
            return new SharedTextSlice(encoded, texts.Count);
        }

        /// <summary>Makes a value a struct of the engine, and gives the room for its bytes.</summary>
        internal static IntPtr ReserveStruct(Value* to, uint number, int size)
        {
            const long Slack = Protocol.StructAlignment - 1;
            long room = ((long)Scratch.Allocate(size + Slack) + Slack) & ~Slack;
            Set(to, ValueKind.Struct, room);
            to->Length = number;
            return (IntPtr)room;
        }

        static void PutObject(Value* to, ObjectHold hold)
        {
            Set(to, ValueKind.Object, (long)hold.Read()->Address);
            to->Length = (long)hold.Id;
        }

        internal static void Put(Value* to, object value) => Put(to, value, 0);

        internal static Value ValueOf(object value)
        {
            var converted = default(Value);
            Put(&converted, value);
            return converted;
        }

        internal static ValueSlice Values(IList items)
        {
            int count = items.Count;
            Value* values = Scratch.Values(count);
            for (int i = 0; i < count; i++)
                Put(values + i, items[i]);
            return new ValueSlice(values, count);
        }

        /// <summary>The values of a <c>params</c> array.</summary>
        internal static ValueSlice Arguments(object[] arguments)
        {
            // A lone null for a params array was meant as one argument.
            int count = arguments == null ? 1 : arguments.Length;
            Value* values = Scratch.Values(count);
            for (int i = 0; i < count; i++)
                Put(values + i, arguments?[i]);
            return new ValueSlice(values, count);
        }

        internal static int Length(Array rest) => rest == null ? 0 : rest.Length;

        /// <summary>The elements of a <c>params</c> array, one value each.</summary>
        internal static void PutEach(Value* to, Array rest)
        {
            for (int i = 0; i < Length(rest); i++)
            {
                if (rest is double[])
                    Put(to + i, ((double[])rest)[i]);
                else if (rest is long[])
                    Put(to + i, ((long[])rest)[i]);
                else
                    Put(to + i, rest.GetValue(i));
            }
        }

        /// <summary>
        /// Gives arguments whose last is a <c>params</c> array, with its elements in its place.
        /// </summary>
        internal static object[] SpreadLast(object[] arguments)
        {
            var all = new ArrayList(arguments);
            all.RemoveAt(all.Count - 1);
            all.AddRange((Array)arguments[all.Count] ?? new object[0]);
            return all.ToArray();
        }

        static void Put(Value* to, object value, int depth)
        {
            if (value == null || value is string)
                Put(to, (string)value);
            else if (value is ValueType && (TryPutPlain(to, value) || TryPutStruct(to, value)))
                return;
            else if (value is Entity)
                Set(to, ValueKind.Entity, (long)((Entity)value).id);
            else if (value is Delegate)
                Set(to, ValueKind.Function, Functions.Export((Delegate)value));
            else if (value is EngineObject)
                PutObject(to, ((EngineObject)value).hold);
            else if (depth >= MaxDepth)
                throw Refusal("a value is cyclic or nested over " + MaxDepth + " deep");
            else if (value is IDictionary)
                PutItems(to, ValueKind.Map, Pairs((IDictionary)value), depth);
            else if (value is IList)
                PutItems(to, ValueKind.List, (IList)value, depth);
            else if (value is IEnumerable)
                PutItems(to, ValueKind.List, Items((IEnumerable)value), depth);
            else if (Conversion.IsTuple(value.GetType()))
                PutItems(to, ValueKind.List, Conversion.TupleItems(value), depth);
            else if (Conversion.IsRecord(value.GetType()))
                PutItems(to, ValueKind.Map, Pairs(value), depth);
            else
                throw Refusal("a " + value.GetType() + " cannot cross the border");
        }

        /// <summary>Stores a number, a vector or the like. Returns false for any other struct.</summary>
        static bool TryPutPlain(Value* to, object value)
        {
            if (value is int)
                Put(to, (long)(int)value);
            else if (value is bool)
                Put(to, (bool)value);
            else if (value is float)
                Put(to, (double)(float)value);
            else if (value is double)
                Put(to, (double)value);
            else if (value is Vector3)
                Put(to, (Vector3)value);
            else if (value is Vector2)
                Put(to, (Vector2)value);
            else if (value is Vector4)
                Put(to, (Vector4)value);
            else if (value is Quaternion)
                Put(to, (Quaternion)value);
            else if (value is decimal)
                Put(to, (double)(decimal)value);
            else if (value is char)
                Put(to, value.ToString());
            else if (value is Enum)
                Put(to, Conversion.NumberOf((Enum)value));
            else if (value.GetType().IsPrimitive)
                Put(to, Primitives.ToBits(value));
            else
                return false;
            return true;
        }

        /// <summary>Stores a struct of the engine. Returns false for any other.</summary>
        static bool TryPutStruct(Value* to, object value)
        {
            uint number = EngineTypes.NumberOf(value.GetType());
            if (number == 0)
                return false;
            Elements elements = EngineTypes.ElementsOf(value.GetType());
            elements.CopyBoxed(ReserveStruct(to, number, elements.Size), value);
            return true;
        }

        /// <summary>
        /// Stores a list, or a map whose keys and values alternate in <paramref name="items"/>.
        /// </summary>
        static void PutItems(Value* to, ValueKind kind, IList items, int depth)
        {
            int count = items.Count;
            Value* values = Scratch.Values(count);
            for (int i = 0; i < count; i++)
                Put(values + i, items[i], depth + 1);
            Set(to, kind, (long)values);
            to->Length = kind == ValueKind.Map ? count / 2 : count;
        }

        static ArrayList Items(IEnumerable sequence)
        {
            // Far above real data. An iterator may be endless, and a library's has no guards in it.
            const int MaxItems = 1 << 24;
            var items = new ArrayList();
            foreach (object item in sequence)
            {
                int index = items.Add(item);
                if (index > MaxItems)
                    throw Refusal("a sequence is too long to cross the border");
            }
            return items;
        }

        static ArrayList Pairs(IDictionary map)
        {
            var items = new ArrayList();
            foreach (DictionaryEntry entry in map)
            {
                items.Add(entry.Key);
                items.Add(entry.Value);
            }
            return items;
        }

        static ArrayList Pairs(object record)
        {
            var items = new ArrayList();
            foreach (FieldInfo field in Conversion.RecordFields(record.GetType()))
            {
                items.Add(field.Name);
                items.Add(field.GetValue(record));
            }
            return items;
        }
    }
}
