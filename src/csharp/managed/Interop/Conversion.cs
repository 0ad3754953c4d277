using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Fits what <see cref="Incoming"/> made to the type of a parameter or field. Nothing is rounded or cut.
    /// </summary>
    static class Conversion
    {
        /// <summary>
        /// C#'s keywords for the types from <c>TypeCode.Boolean</c> on, in the order of their codes.
        /// </summary>
        static readonly string[] Keywords =
        {
            "bool",
            "char",
            "sbyte",
            "byte",
            "short",
            "ushort",
            "int",
            "uint",
            "long",
            "ulong",
            "float",
            "double",
            "decimal",
        };

        internal static EngineException Refusal(string why) => new EngineException(Status.Argument, why);

        /// <summary>Converts a value to a type, or throws a refusal.</summary>
        internal static object To(Type type, object value)
        {
            if (type.IsInstanceOfType(value))
                return value;

            Type optional = Nullable.GetUnderlyingType(type);
            if (value == null && (!type.IsValueType || optional != null))
                return null;
            if (value == null && type == typeof(ulong))
                return Entity.NoID;

            object converted = value == null ? null : Convert(optional ?? type, value);
            if (converted != null)
                return converted;

            // The id of no entity, as a signed number.
            if (value is long && (long)value == -1 && typeof(Entity).IsAssignableFrom(type))
                return null;
            throw Refusal("expected " + NameOf(type) + ", got " + Describe(value));
        }

        /// <summary>Returns null if a value cannot be converted, as do the methods that this calls.</summary>
        static object Convert(Type type, object value)
        {
            if (type.IsInstanceOfType(value))
                return value;
            if (type.IsEnum)
                return ToEnum(type, value);
            if (type == typeof(char))
                return ToChar(value);
            if (IsNumber(type))
                return ToNumber(type, value);
            if (typeof(Entity).IsAssignableFrom(type))
                return ToEntity(type, value);
            if (value is Delegate)
                return Functions.Adapt(type, (Delegate)value);

            // Lua has one empty table for both a list and a map, so an empty one of either is tried as both.
            if ((value as ICollection)?.Count == 0)
            {
                List<object> noItems = value as List<object> ?? new List<object>();
                return FromItems(type, noItems) ?? FromPairs(type, value as IDictionary ?? new Hashtable());
            }
            if (value is List<object>)
                return FromItems(type, (List<object>)value);
            if (value is IDictionary)
                return FromPairs(type, (IDictionary)value);
            return null;
        }

        static object ToChar(object value)
        {
            var text = value as string;
            if (text == null || text.Length != 1)
                return null;
            return text[0];
        }

        internal static bool IsNumber(Type type) =>
            (type.IsPrimitive && type != typeof(bool) && type != typeof(char)) || type == typeof(decimal);

        internal static bool IsFloat(Type type) =>
            type == typeof(float) || type == typeof(double) || type == typeof(decimal);

        static object ToNumber(Type type, object value)
        {
            if (value is Entity)
                value = ((Entity)value).id;
            // An id keeps its 64 bits, signed or not.
            if (value is ulong)
                value = (long)(ulong)value;
            if (value is long && (type == typeof(ulong) || type == typeof(IntPtr) || type == typeof(UIntPtr)))
                return Primitives.FromBits(type, (long)value);

            if (!(value is long || value is double))
                return null;
            // A fraction is never cut off.
            if (value is double && !IsFloat(type) && Math.Floor((double)value) != (double)value)
                return null;
            try
            {
                return System.Convert.ChangeType(value, type, null);
            }
            catch (Exception failure) when (failure is OverflowException || failure is InvalidCastException)
            {
                throw Refusal(Describe(value) + " is out of range for " + NameOf(type));
            }
        }

        static object ToEnum(Type type, object value)
        {
            if (value is string)
            {
                if (Enum.IsDefined(type, value))
                    return Enum.Parse(type, (string)value);
                throw Refusal("'" + value + "' is not a member of " + type.Name);
            }
            object number = ToNumber(Enum.GetUnderlyingType(type), value);
            return number == null ? null : Enum.ToObject(type, number);
        }

        internal static long NumberOf(Enum member) =>
            member.GetTypeCode() == TypeCode.UInt64
                ? (long)System.Convert.ToUInt64(member)
                : System.Convert.ToInt64(member);

        static object ToEntity(Type type, object value)
        {
            object number = value is double ? null : ToNumber(typeof(ulong), value);
            if (number == null || (ulong)number == Entity.NoID)
                return null;

            ulong id = (ulong)number;
            Entity entity = type == typeof(Entity) ? Instances.EntityOf(id) : Instances.Find(id, type);
            if ((object)entity != null)
                return entity;

            // An engine's own subclass of Entity stands for any entity; a script's class stands for its
            // instance.
            if (type.IsAbstract || !Assemblies.IsExtended(type))
                throw Refusal("entity " + number + " has no " + type.Name + " script");
            entity = (Entity)Members.Allocate(type);
            entity.id = id;
            return entity;
        }

        static object FromItems(Type type, List<object> items)
        {
            if (IsTuple(type))
                return ToTuple(type, items);
            if (EngineTypes.IsFixedArray(type))
                return Structs.FromItems(type, items);
            Type element = ElementOf(type);
            if (element == null)
                return null;

            Array array = Array.CreateInstance(element, items.Count);
            for (int i = 0; i < items.Count; i++)
                array.SetValue(To(element, items[i]), i);
            if (type.IsArray)
                return array;

            // Each of the other collections has a constructor that takes a sequence.
            Type concrete = type.IsInterface ? typeof(List<>).MakeGenericType(element) : type;
            return Activator.CreateInstance(concrete, new object[] { array });
        }

        static object ToTuple(Type type, List<object> items)
        {
            Type[] parts = type.GetGenericArguments();
            if (parts.Length != items.Count)
                return null;

            object[] arguments = items.ToArray();
            for (int i = 0; i < parts.Length; i++)
                arguments[i] = To(parts[i], arguments[i]);
            return Activator.CreateInstance(type, arguments);
        }

        static object FromPairs(Type type, IDictionary pairs)
        {
            if (EngineTypes.IsStruct(type))
                return Structs.FromPairs(type, pairs);
            Type[] parts = PairOf(type);
            if (parts != null)
            {
                var map = (IDictionary)Activator.CreateInstance(typeof(Dictionary<,>).MakeGenericType(parts));
                foreach (DictionaryEntry pair in pairs)
                    map[To(parts[0], pair.Key)] = To(parts[1], pair.Value);
                return map;
            }
            return IsRecord(type) ? ToRecord(type, pairs) : null;
        }

        static object ToRecord(Type type, IDictionary pairs)
        {
            bool constructible =
                type.IsValueType
                || type.GetConstructor(Members.Instance, null, Type.EmptyTypes, null) != null;
            object record = constructible
                ? Activator.CreateInstance(type, nonPublic: true)
                : Members.Allocate(type);
            foreach (FieldInfo field in RecordFields(type))
            {
                if (pairs.Contains(field.Name))
                    field.SetValue(record, To(field.FieldType, pairs[field.Name]));
            }
            return record;
        }

        /// <summary>
        /// The element type of an array, list, queue or set, or of an interface of a list; else null.
        /// </summary>
        internal static Type ElementOf(Type type)
        {
            if (type.IsArray)
                return type.GetArrayRank() == 1 ? type.GetElementType() : null;
            if (type.GenericTypeArguments.Length != 1)
                return null;
            Type element = type.GenericTypeArguments[0];
            Type open = type.GetGenericTypeDefinition();
            bool known =
                open == typeof(HashSet<>)
                || open == typeof(Queue<>)
                || type.IsAssignableFrom(typeof(List<>).MakeGenericType(element));
            return known ? element : null;
        }

        /// <summary>
        /// The key and value types of a dictionary, or of one of its interfaces; else null.
        /// </summary>
        internal static Type[] PairOf(Type type)
        {
            Type[] parts = type.GenericTypeArguments;
            if (parts.Length != 2)
                return null;
            Type dictionary = typeof(Dictionary<,>).MakeGenericType(parts);
            return type.IsAssignableFrom(dictionary) ? parts : null;
        }

        internal static bool IsTuple(Type type) =>
            type.IsGenericType
            && type.Namespace == "System"
            && type.Name.StartsWith("ValueTuple`", StringComparison.Ordinal);

        internal static List<object> TupleItems(object tuple)
        {
            var items = new List<object>();
            foreach (FieldInfo field in tuple.GetType().GetFields(Members.Instance))
            {
                // A tuple of more than seven items keeps the others in a nested one.
                if (field.Name == "Rest")
                    items.AddRange(TupleItems(field.GetValue(tuple)));
                else
                    items.Add(field.GetValue(tuple));
            }
            return items;
        }

        /// <summary>
        /// Whether a type is a script's own class or struct that is passed as a map of its public fields.
        /// </summary>
        internal static bool IsRecord(Type type) =>
            !Assemblies.IsLibrary(type.Assembly)
            && !type.IsAbstract
            && !type.IsEnum
            && !type.IsArray
            && !typeof(Entity).IsAssignableFrom(type)
            && !typeof(Component).IsAssignableFrom(type)
            && RecordFields(type).Length > 0;

        internal static FieldInfo[] RecordFields(Type type) => ScriptFields.DataFields(type);

        /// <summary>A type as C# source spells it.</summary>
        internal static string NameOf(Type type)
        {
            int keyword = Type.GetTypeCode(type) - TypeCode.Boolean;
            if (!type.IsEnum && keyword >= 0 && keyword < Keywords.Length)
                return Keywords[keyword];
            if (type == typeof(string))
                return "string";
            if (type.IsArray)
                return NameOf(type.GetElementType()) + "[]";
            if (!type.IsGenericType)
                return type.Name;

            string name = type.Name.Split('`')[0];
            string[] arguments = Array.ConvertAll(type.GetGenericArguments(), NameOf);
            return name + "<" + string.Join(", ", arguments) + ">";
        }

        /// <summary>A value as an error's message names it.</summary>
        static string Describe(object value)
        {
            if (value == null)
                return "nil";
            if (value is long)
                return "the int " + value;
            if (value is double)
                return "the float " + ((double)value).ToString("R", CultureInfo.InvariantCulture);
            if (value is Entity)
                return "an entity";
            if (value is IDictionary)
                return "a map";
            if (value is IList)
                return "a list";
            if (value is Delegate)
                return "a function";
            return "a " + NameOf(value.GetType());
        }
    }
}
