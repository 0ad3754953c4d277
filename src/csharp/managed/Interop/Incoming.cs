using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>
    /// Turns the engine's values into C#'s. Nothing here runs a script's code, which could call the engine
    /// and overwrite the values being read.
    /// </summary>
    static unsafe class Incoming
    {
        internal static string Text(SharedText text) => Decode(text.Start, text.Length);

        internal static string ToText(Value* value) => Decode((byte*)value->Bits, value->Length);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static string Decode(byte* start, long length) =>
            length == 0 ? "" : Encoding.UTF8.GetString(start, checked((int)length));

        internal static byte[] Bytes(ByteSlice bytes)
        {
            var copy = new byte[bytes.Length];
            Marshal.Copy((IntPtr)bytes.Start, copy, 0, copy.Length);
            return copy;
        }

        internal static object ToObject(Value* value)
        {
            switch (value->Kind)
            {
                case ValueKind.Bool:
                    return (byte)value->Bits != 0;
                case ValueKind.Int:
                    return value->Bits;
                case ValueKind.Float:
                    return *(double*)&value->Bits;
                case ValueKind.String:
                    return ToText(value);
                case ValueKind.Vec2:
                    return *(Vector2*)&value->Bits;
                case ValueKind.Vec3:
                    return *(Vector3*)&value->Bits;
                case ValueKind.Vec4:
                    return *(Vector4*)&value->Bits;
                case ValueKind.Quat:
                    return *(Quaternion*)&value->Bits;
                case ValueKind.Entity:
                    return ToEntity(value);
                case ValueKind.Handle:
                    return (ulong)value->Bits;
                case ValueKind.Function:
                    return Functions.Import(value->Bits);
                case ValueKind.List:
                    return ToList(value);
                case ValueKind.Map:
                    return ToMap(value);
                case ValueKind.Struct:
                    return ToStruct(value);
                case ValueKind.Object:
                    return EngineObjects.Import((ulong)value->Length);
                default:
                    return null;
            }
        }

        static object ToStruct(Value* value)
        {
            uint number = (uint)value->Length;
            Type type = EngineTypes.TypeOf(number) ?? throw EngineTypes.Unknown(number);
            return EngineTypes.ElementsOf(type).LoadBoxed((IntPtr)value->Bits);
        }

        internal static Entity ToEntity(Value* value) => Instances.EntityOf((ulong)value->Bits);

        internal static Function ToFunction(Value* value)
        {
            Delegate function = Functions.Import(value->Bits);
            return function as Function ?? function.DynamicInvoke;
        }

        internal static object[] ToObjects(Value* values, long count)
        {
            var objects = new object[count];
            for (int i = 0; i < count; i++)
                objects[i] = ToObject(values + i);
            return objects;
        }

        internal static List<object> ToList(Value* value) =>
            new List<object>(ToObjects((Value*)value->Bits, value->Length));

        internal static Dictionary<object, object> ToMap(Value* value)
        {
            var map = new Dictionary<object, object>((int)value->Length);
            var pairs = (Value*)value->Bits;
            for (long i = 0; i < value->Length; i++)
            {
                object key = ToObject(pairs + 2 * i);
                if (key == null)
                    throw Conversion.Refusal("a map has a nil key");
                map[key] = ToObject(pairs + 2 * i + 1);
            }
            return map;
        }
    }

    /// <summary>The same for values that the runtime has found to be of a declared type.</summary>
    static unsafe class TypedValue<T>
    {
        /// <summary>Null unless it is a struct of the engine.</summary>
        static readonly Elements<T> elements = (Elements<T>)EngineTypes.ElementsOf(typeof(T));

        internal static T[] ToArray(Value* value)
        {
            var array = new T[value->Length];
            var items = (Value*)value->Bits;
            for (long i = 0; i < value->Length; i++)
                array[i] = Read(items + i);
            return array;
        }

        static T Read(Value* value) =>
            elements != null
                ? elements.Load((IntPtr)value->Bits)
                : (T)Conversion.To(typeof(T), Incoming.ToObject(value));
    }
}
