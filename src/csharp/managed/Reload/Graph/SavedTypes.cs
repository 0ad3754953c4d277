using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A type of the old code, and how it maps onto the new.</summary>
    sealed class SavedType
    {
        /// <summary>Null if the new code has no such type.</summary>
        internal Type Type;

        /// <summary>Null if old values do not fit the new type.</summary>
        internal TypeSchema Schema;

        /// <summary>Its fields as they were, and what has become of each.</summary>
        internal SavedField[] Fields;

        /// <summary>Whether the new type has fields that the old one lacked.</summary>
        internal bool HasNewFields;

        /// <summary>Whether the elements of an inline array follow the fields.</summary>
        internal bool IsInline;

        /// <summary>For a struct of the engine, how many bytes stand in place of its fields.</summary>
        internal int ByteCount;

        /// <summary>The enum's members or the class's shared objects that have been read, by name.</summary>
        internal Dictionary<string, object> NamedValues;

        /// <summary>Why there is no <see cref="Schema"/>.</summary>
        internal Loss Loss =>
            new Loss(Type == null ? "its type is gone" : Hosting.Loss.NameOf(Type) + " has changed too much");
    }

    /// <summary>The table of types at the end of a snapshot, read on demand.</summary>
    sealed class SavedTypes
    {
        readonly BinaryReader input;
        readonly int[] starts;
        readonly SavedType[] types;

        /// <summary>A cache for <see cref="ReadMethod"/>.</summary>
        readonly Dictionary<string, MethodInfo> methods = new Dictionary<string, MethodInfo>();

        internal SavedTypes(BinaryReader input, int[] starts)
        {
            this.input = input;
            this.starts = starts;
            types = new SavedType[starts.Length];
        }

        /// <summary>
        /// Reads a type's number, and returns the new code's type of that name, or null. Its fields are not
        /// matched, which keeps the recursion shallow.
        /// </summary>
        internal Type ReadName() => Read(withFields: false).Type;

        /// <summary>Reads a count, and then that many types.</summary>
        internal Type[] ReadNames()
        {
            int count = input.ReadInt32();
            var list = new Type[count];
            for (int i = 0; i < count; i++)
                list[i] = ReadName();
            return list;
        }

        /// <summary>
        /// Reads a type's number, and the type's description if that has not been read before.
        /// </summary>
        internal SavedType Read(bool withFields = true)
        {
            int number = input.ReadInt32();
            SavedType saved = types[number];
            if (saved != null && (saved.Fields != null || !withFields))
                return saved;

            long resume = input.BaseStream.Position;
            input.BaseStream.Position = starts[number];
            Type type = Resolve();
            saved = new SavedType { Type = type };
            types[number] = saved;
            if (withFields)
                MatchFields(saved);
            input.BaseStream.Position = resume;
            return saved;
        }

        Type Resolve()
        {
            var form = (TypeForm)input.ReadByte();
            if (form == TypeForm.Named)
            {
                string assembly = input.ReadString();
                string name = input.ReadString();
                return TypeNames.Find(assembly, name);
            }
            if (form == TypeForm.Array)
            {
                Type element = ReadName();
                int rank = input.ReadInt32();
                return rank == 1 ? element?.MakeArrayType() : element?.MakeArrayType(rank);
            }

            Type definition = ReadName();
            Type[] arguments = ReadNames();
            try
            {
                return definition?.MakeGenericType(arguments);
            }
            catch (ArgumentException)
            {
                // An argument is gone, or no longer meets the constraints.
                return null;
            }
        }

        void MatchFields(SavedType saved)
        {
            var kind = (SchemaKind)input.ReadByte();
            string outline = input.ReadString();
            saved.IsInline = input.ReadBoolean();
            saved.ByteCount = input.ReadInt32();
            bool isConcrete = saved.Type != null && (!saved.Type.IsAbstract || kind == SchemaKind.Replica);
            TypeSchema schema = isConcrete ? TypeSchema.Of(saved.Type) : null;
            if (schema != null && schema.Kind == kind && schema.Outline() == outline)
                saved.Schema = schema;

            saved.Fields = ReadFields(saved.Schema?.Type, saved.Schema?.Fields);
            int matched = Array.FindAll(saved.Fields, field => field.Target != null).Length;
            saved.HasNewFields = saved.Schema != null && matched < schema.Fields.Length;
        }

        /// <summary>
        /// Reads a list of fields, and finds each among the <paramref name="candidates"/> of a type. Both are
        /// null if the type is gone.
        /// </summary>
        internal SavedField[] ReadFields(Type owner, FieldInfo[] candidates)
        {
            var fields = new SavedField[input.ReadInt32()];
            for (int i = 0; i < fields.Length; i++)
                fields[i] = new SavedField(input, this);
            if (candidates != null)
                SavedField.Match(fields, owner, candidates);
            return fields;
        }

        /// <summary>
        /// Reads what <see cref="GraphWriter.WriteMethod"/> wrote. Gives null if that is gone.
        /// </summary>
        internal MethodInfo ReadMethod()
        {
            Type owner = ReadName();
            string description = input.ReadString();
            Type[] genericArguments = ReadNames();
            if (owner == null)
                return null;
            if (genericArguments.Length > 0)
                return TypeNames.FindMethod(owner, description, genericArguments);

            string key = owner.TypeHandle.Value + description;
            if (!methods.TryGetValue(key, out MethodInfo method))
            {
                method = TypeNames.FindMethod(owner, description, genericArguments);
                methods[key] = method;
            }
            return method;
        }
    }
}
