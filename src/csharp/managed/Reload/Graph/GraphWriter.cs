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
        Type,
        Comparer,
        Shared,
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
        internal readonly Reachability Reach = new Reachability();
        readonly Dictionary<object, int> objectNumbers = new Dictionary<object, int>(new IdentityComparer());

        /// <summary>By number, with null for each that stands for a static field.</summary>
        readonly List<object> objects = new List<object>();

        /// <summary>Where each object that has been written starts.</summary>
        readonly List<int> starts = new List<int>();
        readonly Dictionary<Type, int> typeNumbers = new Dictionary<Type, int>();
        readonly List<Type> types = new List<Type>();
        readonly Dictionary<MethodInfo, string> descriptions = new Dictionary<MethodInfo, string>();
        readonly Dictionary<object, string> enumNames = new Dictionary<object, string>();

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

        internal void WriteTypes(Type[] list)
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

        /// <summary>
        /// Writes a static field's value, and returns the number under which its fate is told.
        /// </summary>
        internal int WriteStatic(FieldInfo field, object value)
        {
            int number = objects.Count;
            objects.Add(null);
            Reach.AddStatic(Initializers.IsThirdParty(field.DeclaringType.Assembly));
            Write(value, field.FieldType);
            Reach.Leave();
            return number;
        }

        /// <summary>Writes what a variable of type <c>object</c> holds.</summary>
        internal void Write(object value) => Write(value, typeof(object));

        internal void Write(object value, Type declared)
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
                Reach.Mark(Traits.HoldsGame);
            }
            else if (value is StringComparer && Array.IndexOf(Comparers, value) >= 0)
            {
                Out.Write((byte)Tag.Comparer);
                Out.Write(Array.IndexOf(Comparers, value));
            }
            else
            {
                Write(value, TypeSchema.Of(value.GetType()), declared);
            }
        }

        void Write(object value, TypeSchema schema, Type declared)
        {
            switch (schema.Kind)
            {
                case SchemaKind.Primitive:
                    Begin(Tag.Primitive, schema.Type);
                    Out.Write(Primitives.ToBits(value));
                    break;
                case SchemaKind.Enum:
                    Begin(Tag.Enum, schema.Type);
                    Out.Write(NameOf(value));
                    break;
                case SchemaKind.Struct:
                    // A struct in a box is an object, which several variables may share.
                    if (declared == schema.Type || declared.IsValueType)
                        WriteStruct(value, schema);
                    else
                        WriteReference(value, schema);
                    break;
                case SchemaKind.Type:
                    Begin(Tag.Type, (Type)value);
                    break;
                case SchemaKind.String:
                    WriteString((string)value);
                    break;
                default:
                    WriteReference(value, schema);
                    break;
            }
        }

        string NameOf(object member)
        {
            if (!enumNames.TryGetValue(member, out string name))
            {
                name = member.ToString();
                enumNames[member] = name;
            }
            return name;
        }

        void WriteStruct(object value, TypeSchema schema)
        {
            Begin(Tag.Struct, schema.Type);
            WriteFields(schema.IsEnumerator ? Enumerators.Portable(value) : value, schema);
        }

        /// <summary>Writes UTF-16 code units, since a string need not be valid Unicode.</summary>
        void WriteString(string text)
        {
            Out.Write((byte)Tag.String);
            Out.Write(text.Length);
            Primitives.WriteArray(Out.BaseStream, text.ToCharArray(), sizeof(char));
        }

        /// <summary>Writes an object's number. <see cref="WriteObjects"/> writes its contents.</summary>
        void WriteReference(object value, TypeSchema schema)
        {
            SharedValue shared = schema.FromLibrary ? SharedValue.Find(value, schema) : null;
            if (shared != null)
            {
                Begin(Tag.Shared, shared.Member.DeclaringType);
                Out.Write(shared.Member.Name);
                return;
            }
            if (schema.Kind == SchemaKind.Lost)
            {
                Out.Write((byte)Tag.Lost);
                Out.Write(Loss.NameOf(schema.Type));
                Reach.Mark(schema.HoldsMembers ? Traits.Reflects | Traits.Broken : Traits.Broken);
                return;
            }

            if (!objectNumbers.TryGetValue(value, out int number))
            {
                number = objects.Count;
                objectNumbers[value] = number;
                objects.Add(value);
                Reach.AddObject(value, schema);
            }
            Reach.Link(number);
            Out.Write((byte)Tag.Object);
            Out.Write(number);
        }

        /// <summary>An object's number, or null if nothing that has been written refers to it.</summary>
        internal int? NumberOf(object value) =>
            value != null && objectNumbers.TryGetValue(value, out int number) ? number : (int?)null;

        void WriteFields(object value, TypeSchema schema)
        {
            foreach (FieldInfo field in schema.Fields)
                Write(field.GetValue(value), field.FieldType);
            schema.Inline?.Write(this, value);
            if (schema.Bytes != null)
                Out.Write(Structs.ToBytes(value, schema.Bytes));
        }

        internal void WriteMethod(MethodInfo method)
        {
            if (!descriptions.TryGetValue(method, out string description))
            {
                description = TypeNames.Describe(method);
                descriptions[method] = description;
            }
            WriteType(method.DeclaringType);
            Out.Write(description);
            WriteTypes(method.GetGenericArguments());
        }

        /// <summary>
        /// Writes the objects that have been referred to. No other may be referred to after it.
        /// </summary>
        internal void WriteObjects()
        {
            // The list grows while it is being written.
            for (int number = starts.Count; number < objects.Count; number++)
            {
                starts.Add(Position);
                Reach.Enter(number);
                if (objects[number] != null)
                    WriteObject(objects[number]);
            }
            Reach.Leave();
        }

        void WriteObject(object value)
        {
            if (value is IEnumerator)
                value = Enumerators.Portable(value);
            TypeSchema schema = TypeSchema.Of(value.GetType());
            if (schema.Kind == SchemaKind.Replica)
            {
                WriteType(schema.Replica.Type);
                schema.Replica.Write(this, value);
                return;
            }

            WriteType(schema.Type);
            // The copy takes over whatever the finalizer would free.
            if (schema.HasFinalizer)
                GC.SuppressFinalize(value);

            if (schema.Kind == SchemaKind.Array)
                WriteArray((Array)value, schema);
            WriteFields(value, schema);
            schema.Collection?.Write(this, value);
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
            Type element = schema.Type.GetElementType();
            foreach (object item in array)
                Write(item, element);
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
            Out.Write(schema.Inline != null);
            Out.Write(schema.Bytes?.Size ?? 0);
            WriteFieldNames(schema.Fields);
        }

        internal void WriteFieldNames(FieldInfo[] fields)
        {
            Dictionary<string, string> properties = SavedField.PropertiesOver(fields);
            Out.Write(fields.Length);
            foreach (FieldInfo field in fields)
            {
                Out.Write(field.DeclaringType.Name);
                Out.Write(field.Name);
                Out.Write(properties.TryGetValue(field.Name, out string property) ? property : "");
                WriteType(field.FieldType);
            }
        }

        /// <summary>
        /// Writes the objects and the types that have been referred to. The bytes end with where each object
        /// starts, where each type starts, how many there are of both, and where the fates are.
        /// </summary>
        internal MemoryStream Finish()
        {
            WriteObjects();
            int fatesStart = Position;
            Reach.WriteFates(this, objects);

            // This list too grows while it is being written.
            for (int number = 0; number < types.Count; number++)
            {
                starts.Add(Position);
                Describe(types[number]);
            }

            foreach (int start in starts)
                Out.Write(start);
            Out.Write(objects.Count);
            Out.Write(types.Count);
            Out.Write(fatesStart);
            return (MemoryStream)Out.BaseStream;
        }
    }
}
