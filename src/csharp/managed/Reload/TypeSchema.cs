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
        /// Not carried, since it is bound to the old code or to the system: a thread, a file, a task.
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
        Delegate,
        Type,
    }

    /// <summary>
    /// How the values of one type are carried through a reload: their kind, and which of their fields.
    /// </summary>
    sealed class TypeSchema
    {
        static readonly Dictionary<Type, TypeSchema> known = new Dictionary<Type, TypeSchema>();
        static readonly FieldInfo[] NoFields = new FieldInfo[0];
        static readonly HashSet<string> KeyedTypes = new HashSet<string>
        {
            "Dictionary`2",
            "HashSet`1",
            "SortedDictionary`2",
            "SortedSet`1",
            "SortedList`2",
            "ConcurrentDictionary`2",
            "Hashtable",
            "SortedList",
        };

        internal readonly Type Type;
        internal SchemaKind Kind = SchemaKind.Object;

        /// <summary>The instance fields that are carried, the most derived first.</summary>
        internal FieldInfo[] Fields = NoFields;

        /// <summary>The library's collection that this type is or extends, if it is keyed.</summary>
        internal KeyedCollectionType Collection;

        /// <summary>The size of an element, for an array that is copied as bytes.</summary>
        internal int RawElementSize;
        internal bool HasFinalizer;
        internal readonly bool FromLibrary;
        internal readonly string Name;

        TypeSchema(Type type)
        {
            Type = type;
            Name = type.Name;
            FromLibrary = Assemblies.IsLibrary(type.Assembly);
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
                return Of(element).Kind == SchemaKind.Lost ? SchemaKind.Lost : SchemaKind.Array;
            }
            if (typeof(Delegate).IsAssignableFrom(Type))
                return SchemaKind.Delegate;
            if (typeof(Type).IsAssignableFrom(Type))
                return SchemaKind.Type;
            if (Type.IsInterface || Type == typeof(object))
                return SchemaKind.Object;
            if (typeof(IAsyncStateMachine).IsAssignableFrom(Type))
                return SchemaKind.Lost;

            return ClassifyByFields();
        }

        /// <summary>Gathers the fields of a class or struct and of its base classes.</summary>
        SchemaKind ClassifyByFields()
        {
            var fields = new List<FieldInfo>();
            for (Type level = Type; !IsRootClass(level); level = level.BaseType)
            {
                bool library = Assemblies.IsLibrary(level.Assembly);
                if (library && KeyedTypes.Contains(level.Name))
                {
                    foreach (Type argument in level.GetGenericArguments())
                    {
                        if (Of(argument).Kind == SchemaKind.Lost)
                            return SchemaKind.Lost;
                    }
                    Collection = new KeyedCollectionType(level);
                    break;
                }

                if (level.GetMethod("Finalize", Members.Instance, null, Type.EmptyTypes, null) != null)
                    HasFinalizer = true;
                if (library && HoldsResource(level))
                    return SchemaKind.Lost;
                foreach (FieldInfo field in level.GetFields(Members.Instance))
                {
                    if (library && !LibraryFieldSurvives(field.FieldType))
                        return SchemaKind.Lost;
                    if (library || !field.IsNotSerialized)
                        fields.Add(field);
                }
            }

            Fields = fields.ToArray();
            if (Collection != null)
                return SchemaKind.Keyed;
            return Type.IsValueType ? SchemaKind.Struct : SchemaKind.Object;
        }

        static bool IsRootClass(Type type) => type == typeof(object) || type == typeof(ValueType);

        static bool HoldsResource(Type type)
        {
            // Every generic enumerator is disposable, whether or not it has anything to free.
            bool isDisposable =
                typeof(IDisposable).IsAssignableFrom(type) && !typeof(IEnumerator).IsAssignableFrom(type);
            bool isReflection =
                typeof(MemberInfo).IsAssignableFrom(type) || typeof(Assembly).IsAssignableFrom(type);
            return isDisposable || isReflection || type.GetMethod("Finalize", Members.Instance) != null;
        }

        /// <summary>
        /// A library's object is carried whole or not at all: half of one would break its invariants.
        /// </summary>
        static bool LibraryFieldSurvives(Type type) =>
            type != typeof(IntPtr) && type != typeof(UIntPtr) && Of(type).Kind != SchemaKind.Lost;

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
        internal bool IsGenerated => !FromLibrary && Name[0] == '<';

        /// <summary>
        /// What must be unchanged for an object of a generated type to go on in new code: its variables, and
        /// the number of places at which it yields.
        /// </summary>
        internal string Outline()
        {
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
