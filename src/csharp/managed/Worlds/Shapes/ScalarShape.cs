using System;
using System.Globalization;

namespace Plait.Hosting
{
    /// <summary>
    /// A value that is one item. An integer or a <c>char</c> is an int, and a <c>ulong</c> has the same bits.
    /// A <c>decimal</c>, a <c>Guid</c> or an enum is a text, and a <c>TimeSpan</c> its ticks. Where the
    /// variable does not tell the type, and the item would be taken for another, it is the one item of a
    /// node.
    /// </summary>
    sealed class ScalarShape : Shape
    {
        internal static readonly Type[] LibraryTypes = { typeof(Guid), typeof(TimeSpan) };

        /// <summary>What each kind of item is read as, for a variable of type <c>object</c>.</summary>
        static readonly Type[] NaturalTypes =
        {
            typeof(bool),
            typeof(long),
            typeof(double),
            typeof(string),
            typeof(Vector2),
            typeof(Vector3),
            typeof(Vector4),
            typeof(Quaternion),
            typeof(Entity),
        };

        readonly TypeCode code;
        readonly bool isNatural;

        /// <summary>Null for any type but an enum.</summary>
        readonly EnumNames members;

        ScalarShape(Type type)
            : base(type)
        {
            HasIdentity = false;
            HasIdentityInBox = false;
            isNatural = Array.IndexOf(NaturalTypes, type) >= 0;
            members = type.IsEnum ? new EnumNames(type) : null;
            code = type.IsEnum ? TypeCode.Object : Type.GetTypeCode(type);
        }

        /// <summary>Null for any other type.</summary>
        internal static ScalarShape For(Type type)
        {
            bool isNumber =
                (type.IsPrimitive && Type.GetTypeCode(type) != TypeCode.Object) || type == typeof(decimal);
            bool isListed = Array.IndexOf(NaturalTypes, type) >= 0 || Array.IndexOf(LibraryTypes, type) >= 0;
            return isNumber || isListed || type.IsEnum ? new ScalarShape(type) : null;
        }

        internal override bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            bool isInline = (isExact || isNatural) && !(value is string text && !IsUnicode(text));
            item = isInline ? ItemOf(writer.Graph, value) : Items.Nil;
            return isInline;
        }

        /// <summary>A string with half of a surrogate pair has no UTF-8. Its node has its units.</summary>
        internal static bool IsUnicode(string text)
        {
            for (int i = 0; i < text.Length; i++)
            {
                if (!char.IsSurrogate(text[i]))
                    continue;
                if (!char.IsSurrogatePair(text, i))
                    return false;
                i++;
            }
            return true;
        }

        WorldItem ItemOf(GraphBuilder graph, object value)
        {
            switch (code)
            {
                case TypeCode.Int32:
                    return Items.Int((int)value);
                case TypeCode.Single:
                    return Items.Float((float)value);
                case TypeCode.Double:
                    return Items.Float((double)value);
                case TypeCode.Boolean:
                    return Items.Bool((bool)value);
                case TypeCode.String:
                    return graph.Text((string)value);
                case TypeCode.Decimal:
                    return graph.Text(((decimal)value).ToString(CultureInfo.InvariantCulture));
                case TypeCode.Object:
                    return ItemOfOther(graph, value);
                default:
                    return Items.Int(Primitives.ToBits(value));
            }
        }

        WorldItem ItemOfOther(GraphBuilder graph, object value)
        {
            if (members != null)
                return members.ItemOf(graph, (Enum)value);
            if (value is Vector3 vector3)
                return Items.Vector(WorldItemKind.Vec3, vector3.X, vector3.Y, vector3.Z);
            if (value is Vector2 vector2)
                return Items.Vector(WorldItemKind.Vec2, vector2.X, vector2.Y);
            if (value is Vector4 vector4)
                return Items.Vector(WorldItemKind.Vec4, vector4.X, vector4.Y, vector4.Z, vector4.W);
            if (value is Quaternion turn)
                return Items.Vector(WorldItemKind.Quat, turn.X, turn.Y, turn.Z, turn.W);
            if (value is Entity entity)
                return Items.Entity(entity.id);
            return value is TimeSpan span ? Items.Int(span.Ticks) : graph.Text(((Guid)value).ToString());
        }

        internal override void Write(ValueWriter writer, object value)
        {
            if (!(value is string text))
            {
                writer.Graph.AddItem(ItemOf(writer.Graph, value));
                return;
            }
            foreach (char unit in text)
                writer.Graph.AddItem(Items.Int(unit));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            if (code != TypeCode.String)
                return Read(reader.Graph, node.ItemAt(0), Type);
            var units = new char[node.ItemCount];
            for (int i = 0; i < units.Length; i++)
                units[i] = (char)node.IndexAt(i, char.MaxValue + 1);
            return new string(units);
        }

        /// <summary>
        /// Gives a value of the type if the item converts to that, and else the item's own.
        /// </summary>
        internal static object Read(LoadedGraph graph, WorldItem item, Type type)
        {
            object value = NaturalValueOf(graph, item);
            if (type.IsInstanceOfType(value) || !(Shapes.Of(type) is ScalarShape shape))
                return value;
            return shape.Convert(value) ?? new Loss("its value does not convert to " + Loss.NameOf(type));
        }

        static object NaturalValueOf(LoadedGraph graph, WorldItem item)
        {
            Vector4 parts = Items.PartsOf(item);
            switch (item.Kind)
            {
                case WorldItemKind.Bool:
                    return item.Low != 0;
                case WorldItemKind.Int:
                    return item.Low;
                case WorldItemKind.Float:
                    return Items.FloatOf(item);
                case WorldItemKind.Text:
                    return graph.TextAt(item.Low);
                case WorldItemKind.Vec2:
                    return new Vector2(parts.X, parts.Y);
                case WorldItemKind.Vec3:
                    return new Vector3(parts.X, parts.Y, parts.Z);
                case WorldItemKind.Vec4:
                    return parts;
                case WorldItemKind.Quat:
                    return new Quaternion(parts.X, parts.Y, parts.Z, parts.W);
                case WorldItemKind.Entity:
                    return new Entity((ulong)item.Low);
                default:
                    throw LoadedGraph.Damaged("a plain value is missing");
            }
        }

        /// <summary>Null if it does not fit.</summary>
        object Convert(object value)
        {
            if (value is string text)
                return Parse(text);
            if (value is double number && code == TypeCode.Single)
                return (float)number;
            if (
                value is long bits
                && (code == TypeCode.UInt64 || members != null || Type == typeof(TimeSpan))
            )
                return members?.ValueOf(bits)
                    ?? (code == TypeCode.UInt64 ? (object)(ulong)bits : new TimeSpan(bits));

            bool isNumber = code >= TypeCode.Char && code <= TypeCode.Decimal;
            bool isWhole = value is long || (value is double real && real == Math.Floor(real));
            if (!isNumber || !(isWhole || (value is double && code == TypeCode.Decimal)))
                return null;
            try
            {
                return System.Convert.ChangeType(value, Type, CultureInfo.InvariantCulture);
            }
            catch (Exception failure) when (failure is OverflowException || failure is InvalidCastException)
            {
                return null;
            }
        }

        object Parse(string text)
        {
            if (Type == typeof(Guid) && Guid.TryParse(text, out Guid id))
                return id;
            if (code != TypeCode.Decimal)
                return members?.Parse(text);
            bool isNumber = decimal.TryParse(
                text,
                NumberStyles.Float,
                CultureInfo.InvariantCulture,
                out decimal number
            );
            return isNumber ? (object)number : null;
        }
    }
}
