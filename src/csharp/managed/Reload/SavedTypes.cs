using System;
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

        /// <summary>For each saved field, the new one of the same name and type, or null.</summary>
        internal FieldInfo[] Fields;

        /// <summary>Whether the new type has fields that the old one lacked.</summary>
        internal bool HasNewFields;

        /// <summary>For each field of a script, whether its default was edited, once that is known.</summary>
        internal bool?[] Edited;
    }

    /// <summary>The table of types at the end of a snapshot, read on demand.</summary>
    sealed class SavedTypes
    {
        readonly BinaryReader input;
        readonly int[] starts;
        readonly SavedType[] types;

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
            TypeSchema schema =
                saved.Type == null || saved.Type.IsAbstract ? null : TypeSchema.Of(saved.Type);
            if (schema != null && schema.Kind == kind && schema.Outline() == outline)
                saved.Schema = schema;

            int fieldCount = input.ReadInt32();
            saved.Fields = new FieldInfo[fieldCount];
            saved.Edited = new bool?[fieldCount];
            int matched = 0;
            for (int i = 0; i < fieldCount; i++)
            {
                FieldInfo field = ReadField(saved.Schema?.Fields);
                if (field == null || Array.IndexOf(saved.Fields, field) >= 0)
                    continue;
                saved.Fields[i] = field;
                matched++;
            }
            saved.HasNewFields = saved.Schema != null && matched < schema.Fields.Length;
        }

        /// <summary>
        /// Finds a saved field among <paramref name="candidates"/>. It may have moved to or from a base
        /// class.
        /// </summary>
        internal FieldInfo ReadField(FieldInfo[] candidates)
        {
            string owner = input.ReadString();
            string name = input.ReadString();
            Type type = ReadName();
            if (candidates == null)
                return null;

            FieldInfo found = null;
            foreach (FieldInfo field in candidates)
            {
                if (field.Name != name || field.FieldType != type)
                    continue;
                // Of several with this name, the one in the same class as before is preferred.
                if (found == null || field.DeclaringType.Name == owner)
                    found = field;
            }
            return found;
        }
    }
}
