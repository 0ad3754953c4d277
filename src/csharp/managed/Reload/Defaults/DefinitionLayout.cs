using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    enum DefinitionKind : byte
    {
        /// <summary>An object of a script's class. Each of its fields may take an edit by itself.</summary>
        Record,

        /// <summary>A struct or a wrapper, whose parts have names but take an edit only together.</summary>
        Bundle,

        /// <summary>An array or a collection of the class library. Its parts are its items.</summary>
        Collection,

        /// <summary>Any other object. Its one part is a fingerprint of all of it.</summary>
        Opaque,
    }

    /// <summary>What the parts of a <see cref="Definition"/> of one type are.</summary>
    sealed class DefinitionLayout
    {
        /// <summary>
        /// How the names of the fields that tell one entry of a table from another end, the best first.
        /// </summary>
        static readonly string[] LabelEndings = { "key", "name", "id" };

        internal DefinitionKind Kind;
        internal string TypeName;
        internal bool IsStruct;

        /// <summary>Whether it is a delegate, or a <c>Lazy</c> with one.</summary>
        internal bool HasCode;

        /// <summary>The names of the parts that are fields. They come first.</summary>
        internal string[] Names = new string[0];

        /// <summary>
        /// For each of those, whether it is worked out by the object, like a serial number.
        /// </summary>
        internal bool[] IsComputed = new bool[0];

        /// <summary>For each whose initializer reads the world, the hash of that; else zero.</summary>
        internal long[] WorldlyHashes = new long[0];

        /// <summary>The parts by which an entry of a table is known, the best first.</summary>
        internal int[] Labels = new int[0];

        /// <summary>
        /// Whether an object that the new code has made can be given an old one's contents.
        /// </summary>
        internal bool CanRefill;

        /// <summary>Empty in a layout that has been read from a snapshot.</summary>
        FieldInfo[] fields = new FieldInfo[0];
        Dictionary<string, int> indices;

        /// <summary>For a value that has no identity and holds nothing that has.</summary>
        static readonly DefinitionLayout Plain = new DefinitionLayout();

        /// <summary>
        /// Null for a value that is only compared, such as a number, a string or an entity.
        /// </summary>
        internal static DefinitionLayout Of(object value)
        {
            // One empty array stands for all of its type, and so cannot stand for a table.
            bool isOfEngine = value is Entity || value is Component || value is EngineObject;
            if (value == null || isOfEngine || (value as Array)?.LongLength == 0)
                return null;
            TypeSchema schema = TypeSchema.Of(value.GetType());
            if (schema.Layout == null)
                schema.Layout = Describe(schema) ?? Plain;
            return schema.Layout == Plain ? null : schema.Layout;
        }

        static DefinitionLayout Describe(TypeSchema schema)
        {
            Type type = schema.Type;
            bool isEntry = type.Name == "KeyValuePair`2" || type == typeof(DictionaryEntry);
            bool hasParts = schema.Kind >= SchemaKind.Struct && schema.Kind != SchemaKind.Type;
            if (
                !hasParts
                || (type.IsValueType && !isEntry && !Members.HoldsReferences(type))
                || schema.Inline != null
            )
                return null;

            var layout = new DefinitionLayout
            {
                Kind = KindOf(schema),
                TypeName = type.Name,
                IsStruct = type.IsValueType,
                HasCode = schema.Replica is DelegateReplica || schema.Replica is LazyReplica,
            };
            bool isMutableCollection =
                layout.Kind == DefinitionKind.Collection
                && schema.Kind != SchemaKind.Replica
                && type.Namespace != "System.Collections.Immutable";
            // Any other object of the library may be one that the whole process shares.
            bool isOwned = type == typeof(object) || type == typeof(Random) || type == typeof(StringBuilder);
            bool isWrapper = layout.Kind == DefinitionKind.Bundle && !layout.IsStruct;
            layout.CanRefill =
                layout.Kind == DefinitionKind.Record || isMutableCollection || isWrapper || isOwned;

            if (layout.Kind == DefinitionKind.Collection)
                layout.SetFields(type, Array.FindAll(schema.Fields, field => !IsOfLibrary(field)));
            else if (layout.Kind != DefinitionKind.Opaque)
                layout.SetFields(type, schema.Fields);
            return layout;
        }

        static bool IsOfLibrary(MemberInfo member) => Assemblies.IsLibrary(member.Module.Assembly);

        static DefinitionKind KindOf(TypeSchema schema)
        {
            Type type = schema.Type;
            if (type.IsValueType)
                return DefinitionKind.Bundle;
            if (type.IsArray)
                return DefinitionKind.Collection;
            if (
                schema.HasFinalizer
                || schema.IsGenerated
                || schema.IsEnumerator
                || schema.Replica is BlockingCollectionReplica
            )
                return DefinitionKind.Opaque;

            Type library = type;
            while (!IsOfLibrary(library))
                library = library.BaseType;
            string space = library.Namespace ?? "";
            if (
                space == "System.Collections.ObjectModel"
                || library.Name.StartsWith("Tuple`", StringComparison.Ordinal)
            )
                return DefinitionKind.Bundle;
            if (
                space.StartsWith("System.Collections", StringComparison.Ordinal)
                && typeof(IEnumerable).IsAssignableFrom(library)
            )
                return DefinitionKind.Collection;

            bool isPlainClass = schema.Kind == SchemaKind.Object && !Array.Exists(schema.Fields, IsOfLibrary);
            return isPlainClass && Assemblies.IsScript(type.Assembly)
                ? DefinitionKind.Record
                : DefinitionKind.Opaque;
        }

        void SetFields(Type type, FieldInfo[] chosen)
        {
            fields = chosen;
            Names = Array.ConvertAll(fields, Members.SourceName);
            IsComputed = new bool[fields.Length];
            WorldlyHashes = new long[fields.Length];
            for (int i = 0; i < fields.Length; i++)
            {
                Initializer initializer = Initializers.Find(type, fields[i]);
                if (initializer == null || initializer.UsesArguments)
                    continue;
                IsComputed[i] =
                    initializer.ReadsWorld || initializer.ReadsVariables || initializer.ReadsObjects;
                WorldlyHashes[i] = initializer.ReadsWorld ? initializer.OwnHash : 0;
            }

            var labels = new List<int>();
            foreach (string ending in LabelEndings)
                AddLabel(labels, field => IsNamedFor(Members.SourceName(field), ending));
            if (labels.Count == 0)
                AddLabel(labels, field => field.FieldType == typeof(string));
            Labels = labels.ToArray();
        }

        /// <summary>
        /// So <c>id</c>, <c>_id</c> and <c>itemId</c> are named for "id", but <c>solid</c> is not.
        /// </summary>
        static bool IsNamedFor(string name, string ending)
        {
            if (!name.EndsWith(ending, StringComparison.OrdinalIgnoreCase))
                return false;
            int start = name.Length - ending.Length;
            return start == 0 || name[start - 1] == '_' || char.IsUpper(name[start]);
        }

        void AddLabel(List<int> labels, Predicate<FieldInfo> fits)
        {
            int index = Array.FindIndex(fields, fits);
            if (index >= 0 && !IsComputed[index])
                labels.Add(index);
        }

        /// <summary>
        /// The values of the parts, or null if there are more than <paramref name="limit"/>.
        /// </summary>
        internal List<object> ValuesOf(object value, int limit)
        {
            var values = new List<object>();
            foreach (FieldInfo field in fields)
                values.Add(field.GetValue(value));
            if (Kind != DefinitionKind.Collection)
                return values.Count > limit ? null : values;

            if (value is Array array && array.LongLength > limit)
                return null;
            foreach (object item in (IEnumerable)value)
            {
                values.Add(item);
                if (values.Count > limit)
                    return null;
            }
            return values;
        }

        /// <summary>The index of the part with a name, or -1.</summary>
        internal int IndexOf(string name)
        {
            if (indices == null)
            {
                indices = new Dictionary<string, int>();
                for (int i = Names.Length - 1; i >= 0; i--)
                    indices[Names[i]] = i;
            }
            return indices.TryGetValue(name, out int index) ? index : -1;
        }

        internal void Write(BinaryWriter output)
        {
            output.Write((byte)Kind);
            output.Write(TypeName);
            output.Write(IsStruct);
            output.Write(Names.Length);
            for (int i = 0; i < Names.Length; i++)
            {
                output.Write(Names[i]);
                output.Write(WorldlyHashes[i]);
            }
        }

        /// <summary>This gives only what the old side of a comparison needs.</summary>
        internal static DefinitionLayout Read(BinaryReader input)
        {
            var layout = new DefinitionLayout
            {
                Kind = (DefinitionKind)input.ReadByte(),
                TypeName = input.ReadString(),
                IsStruct = input.ReadBoolean(),
                Names = new string[input.ReadInt32()],
            };
            layout.WorldlyHashes = new long[layout.Names.Length];
            for (int i = 0; i < layout.Names.Length; i++)
            {
                layout.Names[i] = input.ReadString();
                layout.WorldlyHashes[i] = input.ReadInt64();
            }
            return layout;
        }
    }
}
