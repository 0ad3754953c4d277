using System;

namespace Plait.Hosting
{
    /// <summary>What the node of a collection has, so that one kind can be read as another.</summary>
    enum Contents
    {
        Other,
        Items,
        Pairs,
    }

    /// <summary>How the values of one type are written to a saved world, and made again.</summary>
    abstract class Shape
    {
        /// <summary>The type that is named. The library may have a private subclass of it.</summary>
        internal readonly Type Type;

        /// <summary>Whether two references to one object must come back as such.</summary>
        internal bool HasIdentity;

        /// <summary>The same for a struct in a box.</summary>
        internal bool HasIdentityInBox;

        /// <summary>
        /// Whether a value has an enumerator in it; see <see cref="ValueReader.FillLate"/>.
        /// </summary>
        internal bool IsLate;

        /// <summary>Whether a struct that has never been set is saved as nil.</summary>
        internal bool AdmitsNil;

        /// <summary>Whether it is filled as it is made, and so cannot come to contain itself.</summary>
        internal bool IsMadeAtOnce;
        internal Contents Contents;

        string kind;

        protected Shape(Type type)
        {
            Type = type;
            HasIdentity = !type.IsValueType;
            HasIdentityInBox = type.IsValueType;
            IsMadeAtOnce = type.IsValueType;
        }

        internal virtual string Kind => kind ?? (kind = Kinds.Prefix + TypeCatalog.NameOf(Type));

        /// <summary>About how much memory an object takes, besides the contents of a collection.</summary>
        internal virtual long Bytes => 4 * IntPtr.Size;

        /// <summary>
        /// Gives true, and an item, for a value that needs no node. <paramref name="isExact"/> says that its
        /// variable can hold no other type.
        /// </summary>
        internal virtual bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            item = Items.Nil;
            return false;
        }

        /// <summary>Adds the items and the entries of a value's node.</summary>
        internal abstract void Write(ValueWriter writer, object value);

        /// <summary>
        /// Gives an object or a <see cref="Loss"/>. Whatever it reads is still empty, and must not lead back
        /// to it.
        /// </summary>
        internal abstract object Make(ValueReader reader, WorldNode node, Type declared);

        /// <summary>Reads the rest.</summary>
        internal virtual void Fill(ValueReader reader, WorldNode node, object value) { }
    }

    /// <summary>For what cannot be saved.</summary>
    sealed class LostShape : Shape
    {
        readonly string description;

        internal LostShape(Type type)
            : base(type)
        {
            description = Describe(type);
            AdmitsNil = true;
        }

        internal static string Describe(Type type)
        {
            // The runtimes have different private classes behind the same public one.
            while (Assemblies.IsLibrary(type.Assembly) && !type.IsVisible && type.BaseType != null)
            {
                if (type.Namespace == "System.Linq")
                    return "a LINQ query";
                if (type.BaseType == typeof(object) || type.BaseType == typeof(ValueType))
                    break;
                type = type.BaseType;
            }
            if (typeof(System.Threading.Tasks.Task).IsAssignableFrom(type))
                return "a Task";
            string name = type.IsArray ? Loss.NameOf(type.GetElementType()) + "[]" : Loss.NameOf(type);
            return ("AEIO".IndexOf(name[0]) >= 0 ? "an " : "a ") + name;
        }

        internal override bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            // A struct that has never been set, such as a CancellationToken, has nothing to lose.
            bool isBlank = isExact && Type.IsValueType && IsBlank(value, Type);
            item = isBlank ? Items.Nil : writer.Graph.Lost(description);
            return true;
        }

        /// <summary>It looks at the fields, since a script's <c>Equals</c> must not run.</summary>
        static bool IsBlank(object value, Type declared)
        {
            if (value == null || !declared.IsValueType)
                return value == null;
            Type type = value.GetType();
            if (type.IsPrimitive || type.IsEnum)
                return type == declared && value.Equals(Members.ZeroOf(type));
            return Array.TrueForAll(
                type.GetFields(Members.Instance),
                field => IsBlank(field.GetValue(value), field.FieldType)
            );
        }

        internal override void Write(ValueWriter writer, object value) =>
            throw new InvalidOperationException(description + " has no node");

        internal override object Make(ValueReader reader, WorldNode node, Type declared) =>
            new Loss(description + " cannot be loaded");
    }
}
