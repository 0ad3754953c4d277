using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// What comes next in a snapshot. Snapshots never leave the process, so their form has no version.
    /// </summary>
    enum Tag : byte
    {
        Null,
        Lost,
        Primitive,
        String,
        Enum,
        Struct,
        Object,
        Instance,
        Delegate,
        Type,
        Comparer,
    }

    /// <summary>How a type is described in a snapshot.</summary>
    enum TypeForm : byte
    {
        Named,
        Array,
        Generic,
    }

    /// <summary>
    /// Writes values and all that they reach as bytes, which can outlive the code. The objects follow the
    /// roots in a flat list, so a long chain needs no deep stack, and the types follow the objects.
    /// </summary>
    sealed class GraphWriter
    {
        /// <summary>The library's shared comparers, which are written as their index here.</summary>
        internal static readonly StringComparer[] Comparers =
        {
            StringComparer.Ordinal,
            StringComparer.OrdinalIgnoreCase,
            StringComparer.InvariantCulture,
            StringComparer.InvariantCultureIgnoreCase,
            StringComparer.CurrentCulture,
            StringComparer.CurrentCultureIgnoreCase,
        };

        internal readonly BinaryWriter Out = new BinaryWriter(new MemoryStream());
        readonly Dictionary<object, int> objectNumbers = new Dictionary<object, int>(new IdentityComparer());
        readonly List<object> objects = new List<object>();
        readonly Dictionary<Type, int> typeNumbers = new Dictionary<Type, int>();
        readonly List<Type> types = new List<Type>();
        readonly Dictionary<MethodInfo, string> descriptions = new Dictionary<MethodInfo, string>();

        internal int Position => (int)Out.BaseStream.Position;

        /// <summary>Writes a type's number. <see cref="Finish"/> describes the type.</summary>
        internal void WriteType(Type type)
        {
            if (!typeNumbers.TryGetValue(type, out int number))
            {
                number = types.Count;
                typeNumbers[type] = number;
                types.Add(type);
            }
            Out.Write(number);
        }

        void WriteTypes(Type[] list)
        {
            Out.Write(list.Length);
            foreach (Type type in list)
                WriteType(type);
        }

        void Begin(Tag tag, Type type)
        {
            Out.Write((byte)tag);
            WriteType(type);
        }

        internal void Write(object value)
        {
            var entity = value as Entity;
            if (value == null)
            {
                Out.Write((byte)Tag.Null);
            }
            else if ((object)entity != null && entity.Attached)
            {
                Out.Write((byte)Tag.Instance);
                Out.Write((int)entity.slot);
                Out.Write(entity.ID);
            }
            else if (value is StringComparer && Array.IndexOf(Comparers, value) >= 0)
            {
                Out.Write((byte)Tag.Comparer);
                Out.Write(Array.IndexOf(Comparers, value));
            }
            else
            {
                Write(value, TypeSchema.Of(value.GetType()));
            }
        }

        void Write(object value, TypeSchema schema)
        {
            switch (schema.Kind)
            {
                case SchemaKind.Lost:
                    Out.Write((byte)Tag.Lost);
                    break;
                case SchemaKind.Primitive:
                    Begin(Tag.Primitive, schema.Type);
                    Out.Write(Primitives.ToBits(value));
                    break;
                case SchemaKind.Enum:
                    Begin(Tag.Enum, schema.Type);
                    Out.Write(value.ToString());
                    break;
                case SchemaKind.Struct:
                    Begin(Tag.Struct, schema.Type);
                    WriteFields(value, schema);
                    break;
                case SchemaKind.Type:
                    Begin(Tag.Type, (Type)value);
                    break;
                case SchemaKind.Delegate:
                    WriteDelegate((Delegate)value);
                    break;
                case SchemaKind.String:
                    WriteString((string)value);
                    break;
                default:
                    WriteReference(value);
                    break;
            }
        }

        /// <summary>Writes UTF-16 code units, since a string need not be valid Unicode.</summary>
        void WriteString(string text)
        {
            Out.Write((byte)Tag.String);
            Out.Write(text.Length);
            Primitives.WriteArray(Out.BaseStream, text.ToCharArray(), sizeof(char));
        }

        /// <summary>Writes an object's number. <see cref="Finish"/> writes its contents.</summary>
        void WriteReference(object value)
        {
            if (!objectNumbers.TryGetValue(value, out int number))
            {
                number = objects.Count;
                objectNumbers[value] = number;
                objects.Add(value);
            }
            Out.Write((byte)Tag.Object);
            Out.Write(number);
        }

        void WriteFields(object value, TypeSchema schema)
        {
            foreach (FieldInfo field in schema.Fields)
                Write(field.GetValue(value));
        }

        void WriteDelegate(Delegate value)
        {
            Delegate[] parts = value.GetInvocationList();
            // A method that was emitted at run time has no class, and cannot be found again.
            if (Array.Exists(parts, part => part.Method.DeclaringType == null))
            {
                Out.Write((byte)Tag.Lost);
                return;
            }

            Begin(Tag.Delegate, value.GetType());
            Out.Write(parts.Length);
            foreach (Delegate part in parts)
            {
                WriteType(part.Method.DeclaringType);
                Out.Write(DescriptionOf(part.Method));
                WriteTypes(part.Method.GetGenericArguments());
                Write(part.Target);
            }
        }

        string DescriptionOf(MethodInfo method)
        {
            if (!descriptions.TryGetValue(method, out string description))
            {
                description = TypeNames.Describe(method);
                descriptions[method] = description;
            }
            return description;
        }

        void WriteObject(object value)
        {
            TypeSchema schema = TypeSchema.Of(value.GetType());
            WriteType(schema.Type);
            // The copy takes over whatever the finalizer would free.
            if (schema.HasFinalizer)
                GC.SuppressFinalize(value);

            if (schema.Kind == SchemaKind.Array)
            {
                WriteArray((Array)value, schema);
                return;
            }
            WriteFields(value, schema);
            if (schema.Kind == SchemaKind.Keyed)
                WriteItems(value, schema.Collection);
        }

        void WriteArray(Array array, TypeSchema schema)
        {
            for (int dimension = 0; dimension < array.Rank; dimension++)
                Out.Write(array.GetLength(dimension));

            if (schema.RawElementSize > 0)
            {
                Primitives.WriteArray(Out.BaseStream, array, schema.RawElementSize);
                return;
            }
            foreach (object item in array)
                Write(item);
        }

        void WriteItems(object collection, KeyedCollectionType kind)
        {
            Write(kind.ComparerOf(collection));
            var items = new List<object>();
            if (collection is IDictionary)
            {
                foreach (DictionaryEntry entry in (IDictionary)collection)
                {
                    items.Add(entry.Key);
                    items.Add(entry.Value);
                }
            }
            else
            {
                foreach (object item in (IEnumerable)collection)
                    items.Add(item);
            }

            Out.Write(items.Count);
            foreach (object item in items)
                Write(item);
        }

        /// <summary>
        /// Writes a type's name, and then what the new code needs in order to match its fields.
        /// </summary>
        void Describe(Type type)
        {
            if (type.IsArray)
            {
                Out.Write((byte)TypeForm.Array);
                WriteType(type.GetElementType());
                Out.Write(type.GetArrayRank());
            }
            else if (type.IsConstructedGenericType)
            {
                Out.Write((byte)TypeForm.Generic);
                WriteType(type.GetGenericTypeDefinition());
                WriteTypes(type.GenericTypeArguments);
            }
            else
            {
                Out.Write((byte)TypeForm.Named);
                Out.Write(TypeNames.AssemblyOf(type));
                Out.Write(TypeNames.NameOf(type));
            }

            TypeSchema schema = type.ContainsGenericParameters
                ? TypeSchema.Of(typeof(object))
                : TypeSchema.Of(type);
            Out.Write((byte)schema.Kind);
            Out.Write(schema.Outline());
            Out.Write(schema.Fields.Length);
            foreach (FieldInfo field in schema.Fields)
                WriteFieldName(field);
        }

        internal void WriteFieldName(FieldInfo field)
        {
            Out.Write(field.DeclaringType.Name);
            Out.Write(field.Name);
            WriteType(field.FieldType);
        }

        /// <summary>
        /// Writes the objects and the types that have been referred to. The bytes end with where each object
        /// starts, where each type starts, and how many there are of both.
        /// </summary>
        internal MemoryStream Finish()
        {
            // Both lists grow while they are being written.
            var starts = new List<int>();
            for (int number = 0; number < objects.Count; number++)
            {
                starts.Add(Position);
                WriteObject(objects[number]);
            }
            for (int number = 0; number < types.Count; number++)
            {
                starts.Add(Position);
                Describe(types[number]);
            }

            foreach (int start in starts)
                Out.Write(start);
            Out.Write(objects.Count);
            Out.Write(types.Count);
            return (MemoryStream)Out.BaseStream;
        }
    }
}
