using System;
using System.Globalization;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>The types that are saved as one number, vector or text.</summary>
    static class SavedScalars
    {
        static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

        /// <summary>
        /// The format that gives all of a value as text, for the types that have a <c>Parse</c>; else null.
        /// Some of them are not in every class library.
        /// </summary>
        static string FormatOf(Type type)
        {
            switch (type.FullName)
            {
                case "System.DateTime":
                case "System.DateTimeOffset":
                case "System.DateOnly":
                case "System.TimeOnly":
                    return "o";
                case "System.TimeSpan":
                    return "c";
                case "System.Guid":
                case "System.Numerics.BigInteger":
                case "System.Int128":
                case "System.UInt128":
                    return "D";
                case "System.Decimal":
                case "System.Half":
                case "System.Version":
                    return "G";
                default:
                    return null;
            }
        }

        internal static bool Includes(Type type) =>
            type.IsPrimitive
            || type.IsEnum
            || IsNatural(type)
            || type == typeof(Uri)
            || FormatOf(type) != null;

        /// <summary>Whether a saved value comes back as this type where nothing says otherwise.</summary>
        internal static bool IsNatural(Type type) =>
            type == typeof(bool)
            || type == typeof(long)
            || type == typeof(double)
            || type == typeof(string)
            || type == typeof(Vector2)
            || type == typeof(Vector3)
            || type == typeof(Vector4)
            || type == typeof(Quaternion);

        /// <summary>A value that <see cref="Outgoing"/> can pass with no loss.</summary>
        internal static object ToItem(object value)
        {
            if (value is Enum member)
                return NameOrNumberOf(member);
            if (value is char unit && char.IsSurrogate(unit))
                return (long)unit;
            if (value is decimal number && Math.Abs(number) < 1e15m && (decimal)(double)number == number)
                return value;
            if (value is Uri uri)
                return uri.OriginalString;

            string format = FormatOf(value.GetType());
            if (format == null)
                return value;
            return value is Version ? value.ToString() : ((IFormattable)value).ToString(format, Invariant);
        }

        /// <summary>Names survive a change of the members' numbers. Flags are "Left, Right".</summary>
        static object NameOrNumberOf(Enum member)
        {
            string name = member.ToString();
            return IsNumeral(name) ? (object)Conversion.NumberOf(member) : name;
        }

        static bool IsNumeral(string text) => text != "" && (char.IsDigit(text[0]) || text[0] == '-');

        /// <summary>Whether a text has half of a surrogate pair, which UTF-8 cannot hold.</summary>
        internal static bool IsBroken(string text)
        {
            foreach (char unit in text)
            {
                if (char.IsSurrogate(unit))
                    return Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)) != text;
            }
            return false;
        }

        /// <summary>Throws if the item does not fit the type.</summary>
        internal static object FromItem(Type type, object item)
        {
            if (type == typeof(char) && item is long unit)
                return checked((char)unit);
            if (!(item is string text))
                return Conversion.To(type, item);

            if (type.IsEnum)
                return ToEnum(type, text);
            if (type == typeof(Uri))
                return new Uri(text, UriKind.RelativeOrAbsolute);
            if (type == typeof(DateTime))
                return DateTime.Parse(text, Invariant, DateTimeStyles.RoundtripKind);
            if (FormatOf(type) == null)
                return Conversion.To(type, item);

            MethodInfo withCulture = type.GetMethod(
                "Parse",
                new[] { typeof(string), typeof(IFormatProvider) }
            );
            if (withCulture != null)
                return withCulture.Invoke(null, new object[] { text, Invariant });
            return type.GetMethod("Parse", new[] { typeof(string) }).Invoke(null, new object[] { text });
        }

        static object ToEnum(Type type, string names)
        {
            long bits = 0;
            foreach (string name in names.Split(','))
                bits |= Conversion.NumberOf((Enum)Conversion.To(type, name.Trim()));
            return Enum.ToObject(type, bits);
        }
    }
}
