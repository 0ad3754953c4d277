using System;
using System.Collections.Generic;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>
    /// Turns the engine's values into C#'s. Nothing here runs a script's code, which could call the engine
    /// and overwrite the values being read.
    /// </summary>
    static unsafe class Incoming
    {
        internal static string ToText(Value* value) =>
            value->Length == 0
                ? ""
                : Encoding.UTF8.GetString((byte*)value->Bits, checked((int)value->Length));

        internal static object ToObject(Value* value)
        {
            switch (value->Kind)
            {
                case Kind.Bool:
                    return (byte)value->Bits != 0;
                case Kind.Int:
                    return value->Bits;
                case Kind.Float:
                    return *(double*)&value->Bits;
                case Kind.String:
                    return ToText(value);
                case Kind.Vec2:
                    return *(Vector2*)&value->Bits;
                case Kind.Vec3:
                    return *(Vector3*)&value->Bits;
                case Kind.Vec4:
                    return *(Vector4*)&value->Bits;
                case Kind.Quat:
                    return *(Quaternion*)&value->Bits;
                case Kind.Entity:
                    return ToEntity(value);
                case Kind.Handle:
                    return (ulong)value->Bits;
                case Kind.Function:
                    return Functions.Import(value->Bits);
                case Kind.List:
                    return ToList(value);
                case Kind.Map:
                    return ToMap(value);
                default:
                    return null;
            }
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
}
