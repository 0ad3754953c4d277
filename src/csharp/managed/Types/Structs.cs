using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>The engine's structs and fixed arrays, in boxes.</summary>
    static unsafe class Structs
    {
        /// <summary>The public field or property for each declared field, in their order.</summary>
        internal static MemberInfo[] MembersOf(Type type)
        {
            FieldInfo[] fields = type.GetFields(Members.Instance);
            Array.Sort(fields, (a, b) => a.MetadataToken.CompareTo(b.MetadataToken));
            return Array.ConvertAll(
                fields,
                field => field.IsPublic ? (MemberInfo)field : type.GetProperty(Members.SourceName(field))
            );
        }

        /// <summary>A member that would have the name of its struct has an underscore more.</summary>
        internal static string DeclaredName(MemberInfo member)
        {
            string name = member.Name;
            string owner = member.DeclaringType.Name;
            return name == owner.PadRight(name.Length, '_') ? name.Substring(0, name.Length - 1) : name;
        }

        internal static Type ItemTypeOf(Type fixedArray) => fixedArray.GetProperty("Item").PropertyType;

        /// <summary>Whether the <c>ulong</c>s in a fixed array are entities.</summary>
        internal static bool HoldsIds(Type fixedArray) =>
            fixedArray.GetProperty("Item").IsDefined(typeof(EntityIdAttribute));

        internal static int LengthOf(Type fixedArray) =>
            (int)fixedArray.GetProperty("Length").GetValue(Members.ZeroOf(fixedArray));

        /// <summary>A struct with these fields by name. The others are zero.</summary>
        internal static object FromPairs(Type type, IDictionary pairs)
        {
            MemberInfo[] members = MembersOf(type);
            object made = Members.ZeroOf(type);
            foreach (DictionaryEntry pair in pairs)
            {
                MemberInfo member = Array.Find(members, each => DeclaredName(each).Equals(pair.Key));
                if (member == null)
                    throw Conversion.Refusal(type.Name + " has no field '" + pair.Key + "'");

                if (member is FieldInfo field)
                    field.SetValue(made, Conversion.To(field.FieldType, pair.Value));
                else
                    Invoke(((PropertyInfo)member).SetMethod, made, pair.Value);
            }
            return made;
        }

        internal static object FromItems(Type fixedArray, List<object> items) =>
            Invoke(fixedArray.GetMethod("op_Implicit"), null, items);

        /// <summary>Calls a generated method with one argument, which it may refuse.</summary>
        static object Invoke(MethodInfo method, object target, object argument)
        {
            object[] arguments = { Conversion.To(method.GetParameters()[0].ParameterType, argument) };
            try
            {
                return method.Invoke(target, arguments);
            }
            catch (TargetInvocationException failure) when (failure.InnerException is EngineException)
            {
                throw Conversion.Refusal(failure.InnerException.Message);
            }
        }

        internal static byte[] ToBytes(object value, Elements elements)
        {
            var bytes = new byte[elements.Size];
            fixed (byte* start = bytes)
                elements.CopyBoxed((IntPtr)start, value);
            return bytes;
        }

        internal static object FromBytes(byte[] bytes, Elements elements)
        {
            fixed (byte* start = bytes)
                return elements.LoadBoxed((IntPtr)start);
        }

        /// <summary><c>Hit { Distance = 2 }</c>, or <c>[1, 2]</c> for an array.</summary>
        internal static string Describe(object value)
        {
            var parts = new List<object>();
            if (value is IEnumerable items)
            {
                foreach (object item in items)
                    parts.Add(item);
                return "[" + string.Join(", ", parts) + "]";
            }

            foreach (MemberInfo member in MembersOf(value.GetType()))
            {
                object part = member is FieldInfo field
                    ? field.GetValue(value)
                    : ((PropertyInfo)member).GetValue(value);
                parts.Add(member.Name + " = " + part);
            }
            return value.GetType().Name + " { " + string.Join(", ", parts) + " }";
        }
    }
}
