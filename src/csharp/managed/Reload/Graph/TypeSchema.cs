using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>The ways in which a value is carried through a reload.</summary>
    enum SchemaKind : byte
    {
        /// <summary>
        /// Not carried, since it is bound to the old code or to the system: a thread, a file, a timer.
        /// </summary>
        Lost,
        Primitive,
        String,
        Enum,
        Struct,
        Object,
        Array,

        /// <summary>
        /// A collection that must be filled again, because hashes and order may differ in the new code.
        /// </summary>
        Keyed,

        /// <summary>Made anew by a <see cref="Hosting.Replica"/>, and not field by field.</summary>
        Replica,
        Type,
    }

    /// <summary>
    /// How the values of one type are carried through a reload: their kind, and which of their fields.
    /// </summary>
    sealed class TypeSchema
    {
        static readonly Dictionary<Type, TypeSchema> known = new Dictionary<Type, TypeSchema>();
        static readonly FieldInfo[] NoFields = new FieldInfo[0];

        internal readonly Type Type;
        internal SchemaKind Kind = SchemaKind.Object;

        /// <summary>The instance fields that are carried, the most derived first.</summary>
        internal FieldInfo[] Fields = NoFields;

        /// <summary>The library's collection that this type is or extends, if it is keyed.</summary>
        internal KeyedCollectionType Collection;

        /// <summary>What makes a value of this type anew, if it is of that kind.</summary>
        internal Replica Replica;

        /// <summary>The elements of a struct that is an inline array or a fixed buffer.</summary>
        internal InlineArray Inline;

        /// <summary>
        /// For a struct or a fixed array of the engine. It is copied as bytes, since not all of those are in
        /// fields, and no reload changes its layout.
        /// </summary>
        internal Elements Bytes;

        /// <summary>What a copy of the fields still needs before it works, or null.</summary>
        internal Action<object> Repair;

        /// <summary>Whether the type is lost because it holds members from reflection.</summary>
        internal bool HoldsMembers;

        /// <summary>The size of an element, for an array that is copied as bytes.</summary>
        internal int RawElementSize;
        internal bool HasFinalizer;
        internal readonly bool FromLibrary;

        /// <summary>Whether the type is from a <c>.dll</c> that knows nothing of Plait.</summary>
        internal readonly bool IsThirdParty;

        /// <summary>Whether it is from the scripts, or from a <c>.dll</c> that is built on Plait.</summary>
        internal readonly bool IsOfGame;
        internal readonly bool IsEnumerator;
        internal readonly string Name;

        // These are worked out when they are first needed, by the classes that use them.
        internal SharedValue[] SharedValues;
        internal DefinitionLayout Layout;
        internal FieldInfo[] TypeFields;

        TypeSchema(Type type)
        {
            Type = type;
            Name = type.Name;
            FromLibrary = Assemblies.IsLibrary(type.Assembly);
            IsThirdParty = !FromLibrary && Initializers.IsThirdParty(type.Assembly);
            IsOfGame = !FromLibrary && !IsThirdParty && Assemblies.IsScript(type.Assembly);
            IsEnumerator = typeof(IEnumerator).IsAssignableFrom(type);
        }

        internal static TypeSchema Of(Type type)
        {
            lock (known)
            {
                if (known.TryGetValue(type, out TypeSchema schema))
                    return schema;

                // It is listed before it is classified, because a type may contain itself.
                schema = new TypeSchema(type);
                known[type] = schema;
                schema.Kind = schema.Classify();
                return schema;
            }
        }

        SchemaKind Classify()
        {
            if (Type.IsPointer)
                return SchemaKind.Lost;
            if (Type.IsPrimitive)
                return SchemaKind.Primitive;
            if (Type == typeof(string))
                return SchemaKind.String;
            if (Type.IsEnum)
                return SchemaKind.Enum;
            if (Type.IsArray)
            {
                Type element = Type.GetElementType();
                RawElementSize = RawSizeOf(element);
                return CanHold(element) ? SchemaKind.Array : SchemaKind.Lost;
            }
            if (typeof(Type).IsAssignableFrom(Type))
                return SchemaKind.Type;
            if (Type.IsInterface || Type == typeof(object))
                return SchemaKind.Object;
            if (typeof(IAsyncStateMachine).IsAssignableFrom(Type))
                return SchemaKind.Lost;

            Bytes = EngineTypes.ElementsOf(Type);
            if (Bytes != null)
                return SchemaKind.Struct;
            Replica = Replica.For(Type, FromLibrary);
            if (Replica != null)
                return SchemaKind.Replica;
            return ClassifyByFields();
        }

        /// <summary>Gathers the fields of a class or struct and of its base classes.</summary>
        SchemaKind ClassifyByFields()
        {
            var fields = new List<FieldInfo>();
            for (Type level = Type; !IsRootClass(level); level = level.BaseType)
            {
                bool library = Assemblies.IsLibrary(level.Assembly);
                if (library && KeyedCollectionType.IsKeyed(level))
                {
                    if (!Array.TrueForAll(level.GetGenericArguments(), CanHold))
                        return SchemaKind.Lost;
                    Collection = new KeyedCollectionType(level);
                    break;
                }

                if (Members.DeclaresFinalizer(level))
                    HasFinalizer = true;
                if (library && HoldsResource(level))
                    return SchemaKind.Lost;
                if (library && Repair == null)
                    Repair = Repairs.For(level);
                if (level == typeof(ForeignFunction))
                    Repair = function => ((ForeignFunction)function).Register();
                foreach (FieldInfo field in level.GetFields(Members.Instance))
                {
                    if (library && !LibraryFieldSurvives(field.FieldType))
                        return SchemaKind.Lost;
                    if (library || !field.IsNotSerialized)
                        fields.Add(field);
                }
            }

            Inline = fields.Count == 1 ? InlineArray.Of(Type, fields[0]) : null;
            if (Inline == null)
                Fields = fields.ToArray();
            if (Collection != null)
                return SchemaKind.Keyed;
            return Type.IsValueType ? SchemaKind.Struct : SchemaKind.Object;
        }

        static bool IsRootClass(Type type) => type == typeof(object) || type == typeof(ValueType);

        bool HoldsResource(Type type)
        {
            // Every generic enumerator is disposable, whether or not it has anything to free. So is the
            // counter by which an ObservableCollection notices a change from inside its own event.
            bool freesNothing = IsEnumerator || type.Name == "SimpleMonitor";
            bool isDisposable = typeof(IDisposable).IsAssignableFrom(type) && !freesNothing;
            return isDisposable || type.GetMethod("Finalize", Members.Instance) != null;
        }

        /// <summary>
        /// A library's object is carried whole or not at all: half of one would break its invariants. Whether
        /// a task survives is not known from its type, so only a container of tasks may hold one.
        /// </summary>
        bool LibraryFieldSurvives(Type type)
        {
            // The enumerator of an array counts with one of these.
            bool isIndex = IsEnumerator && Type.Namespace == "System";
            bool isHandle = (type == typeof(IntPtr) || type == typeof(UIntPtr)) && !isIndex;
            bool isOwnTask = TaskReplica.IsNamedBy(type) && !TaskReplica.IsNamedBy(Type);
            return !isHandle && !isOwnTask && CanHold(type);
        }

        /// <summary>
        /// Whether an array or a library's object that holds values of a type is carried. A list of a class's
        /// members is not, since an edit may have added to those.
        /// </summary>
        bool CanHold(Type type)
        {
            TypeSchema held = Of(type);
            bool isLost = held.Kind == SchemaKind.Lost;
            bool isMember = held.Replica is MemberReplica;
            HoldsMembers |= isMember || (isLost && held.HoldsMembers);
            return !isLost && !isMember;
        }

        static int RawSizeOf(Type type)
        {
            if (type == typeof(Vector2))
                return 2 * sizeof(float);
            if (type == typeof(Vector3))
                return 3 * sizeof(float);
            if (type == typeof(Vector4) || type == typeof(Quaternion))
                return 4 * sizeof(float);
            return type.IsPrimitive ? Primitives.SizeOf(type) : 0;
        }

        /// <summary>Whether the compiler made this type, for a closure or an iterator.</summary>
        internal bool IsGenerated => !FromLibrary && Name[0] == '<' && Inline == null;

        /// <summary>
        /// What must be unchanged for an object of a generated type to go on in new code: its variables, and
        /// the number of places at which it yields.
        /// </summary>
        internal string Outline()
        {
            // A script's own struct may have the name of one of the engine's, and hide it.
            if (Bytes != null)
                return nameof(Bytes);
            if (!IsGenerated)
                return "";

            var parts = new List<string>();
            byte[] code = Type.GetMethod("MoveNext", Members.Instance)?.GetMethodBody().GetILAsByteArray();
            foreach (FieldInfo field in Fields)
            {
                // An iterator stores to this field once for each yield.
                bool isCurrent = code != null && field.Name.EndsWith("current", StringComparison.Ordinal);
                parts.Add(isCurrent ? field.Name + CountStores(code, field.MetadataToken) : field.Name);
                if (!Of(field.FieldType).IsGenerated)
                    parts.Add(field.FieldType.ToString());
            }
            return string.Join(" ", parts);
        }

        static int CountStores(byte[] code, int field)
        {
            const byte StoreField = 0x7d; // stfld
            int count = 0;
            for (int at = 0; at + sizeof(int) < code.Length; at++)
            {
                if (code[at] == StoreField && BitConverter.ToInt32(code, at + 1) == field)
                    count++;
            }
            return count;
        }
    }
}
