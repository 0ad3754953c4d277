using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A class or a struct whose entries are its fields, by their names in the source. That is so for the
    /// variables of an iterator or a closure too. A name that is there twice ends in <c>#2</c> the second
    /// time, which for a field is in the base class.
    /// <para>
    /// A component has its <c>$entity</c>. So has an object of a script's class that is not an instance,
    /// which may also be <c>$detached</c>. A class that extends a collection has that in <c>$base</c>.
    /// </para>
    /// </summary>
    sealed class ObjectShape : Shape
    {
        internal const string CodeHasChanged = "its method has changed";

        internal readonly string[] Names;
        internal readonly FieldInfo[] Fields;
        internal readonly bool HasNonSerializedFields;

        readonly Type[] fieldTypes;
        readonly bool[] isLate;
        readonly Dictionary<string, int> indices = new Dictionary<string, int>();
        readonly bool isGenerated;
        readonly bool hasFinalizer;

        /// <summary>Null unless it extends one.</summary>
        readonly CollectionShape collection;

        Func<object, object[]> readFields;
        long bytes;

        internal ObjectShape(Type type, CollectionShape collection)
            : base(type)
        {
            this.collection = collection;
            isGenerated = Members.IsGenerated(type) && type.IsNested;

            var byName = new SortedDictionary<string, FieldInfo>(StringComparer.Ordinal);
            for (Type level = type; HasOwnFields(level); level = level.BaseType)
            {
                hasFinalizer |= Members.DeclaresFinalizer(level);
                foreach (
                    FieldInfo field in GeneratedNames.FieldsInOrder(level).FindAll(Members.HasLoadableType)
                )
                    AddField(byName, field);
            }
            Names = new List<string>(byName.Keys).ToArray();
            Fields = new List<FieldInfo>(byName.Values).ToArray();
            HasNonSerializedFields = Array.Exists(Fields, field => field.IsNotSerialized);
            fieldTypes = Array.ConvertAll(Fields, field => Storage.TypeFor(field.FieldType));
            for (int i = 0; i < Names.Length; i++)
                indices[Names[i]] = i;
            isLate = Array.ConvertAll(fieldTypes, HoldsEnumerator);
            IsLate = type.IsValueType && Array.IndexOf(isLate, true) >= 0;
            // Scripts cannot change such an object, so it is in no circle but through one of theirs.
            IsMadeAtOnce |=
                Assemblies.IsLibrary(type.Assembly) && Array.TrueForAll(Fields, field => !field.IsPublic);
        }

        bool HasOwnFields(Type level) =>
            level != null
            && level != typeof(object)
            && level != typeof(Entity)
            && level != typeof(Component)
            && level != collection?.Type;

        void AddField(SortedDictionary<string, FieldInfo> byName, FieldInfo field)
        {
            string name = isGenerated ? GeneratedNames.OfVariable(field) : Members.SourceName(field);
            if (Assemblies.IsLibrary(field.DeclaringType.Assembly))
                name = NameInLibrary(field);
            if (name == null)
                return;
            string unique = name;
            for (int count = 2; byName.ContainsKey(unique); count++)
                unique = name + "#" + count;
            byName[unique] = field;
        }

        /// <summary>Null for the lock that Mono's collections make when they are asked for one.</summary>
        static string NameInLibrary(FieldInfo field)
        {
            string name = field.Name.StartsWith("m_", StringComparison.Ordinal)
                ? field.Name.Substring(2)
                : field.Name.TrimStart('_');
            return name == "syncRoot" ? null : name;
        }

        internal static bool HoldsEnumerator(Type type) =>
            type.IsValueType && Shapes.Of(Nullable.GetUnderlyingType(type) ?? type).IsLate;

        internal override long Bytes
        {
            get
            {
                if (bytes == 0)
                {
                    bytes = base.Bytes;
                    foreach (Type type in fieldTypes)
                        bytes += Storage.CachedSizeOf(type);
                }
                return bytes;
            }
        }

        internal override void Write(ValueWriter writer, object value)
        {
            WriteFields(writer, value);
            if (value is Component component)
                writer.Graph.AddEntry("$entity", Items.Entity(component.owner));
            if (value is Entity entity)
            {
                // An instance that is not being saved comes back as a detached one.
                writer.Graph.AddEntry("$entity", Items.Entity(entity.id));
                writer.Graph.AddFlag("$detached", entity.detached || entity.Attached);
            }
            if (collection != null)
                writer.Graph.AddEntry("$base", writer.NodeOf(collection, value));
        }

        internal void WriteFields(ValueWriter writer, object value)
        {
            if (readFields == null)
                readFields = Storage.ReaderOf(Type, Fields);
            object[] values = readFields(value);
            for (int i = 0; i < values.Length; i++)
                writer.Graph.AddEntry(Names[i], writer.ItemOf(values[i], fieldTypes[i]));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            if (isGenerated && !HasVariablesOf(node))
                return new Loss(CodeHasChanged);

            object made = Allocate(reader.Report);
            if (made is Component component)
                component.owner = node.Entity("$entity");
            if (made is Entity entity)
            {
                entity.id = node.Entity("$entity");
                entity.detached = node.Has("$detached");
            }
            collection?.Construct(reader, node, made);
            return made;
        }

        internal object Allocate(LoadReport report)
        {
            object made = Members.Allocate(Type);
            if (hasFinalizer)
            {
                GC.SuppressFinalize(made);
                report.Finalizable.Add(made);
            }
            if (isGenerated)
            {
                FieldInfo thread = Array.Find(Type.GetFields(Members.Instance), GeneratedNames.IsThreadId);
                thread?.SetValue(made, Environment.CurrentManagedThreadId);
            }
            return made;
        }

        /// <summary>A closure may have come to capture less. An iterator must have just the same.</summary>
        bool HasVariablesOf(WorldNode node)
        {
            var saved = new HashSet<string>();
            for (int i = 0; i < node.EntryCount; i++)
                saved.Add(node.NameAt(i));
            return GeneratedNames.IsIterator(Type) ? saved.SetEquals(Names) : saved.IsSupersetOf(Names);
        }

        internal override void Fill(ValueReader reader, WorldNode node, object value)
        {
            int[] entries = EntriesByField(reader, node);
            for (int i = 0; i < Fields.Length; i++)
            {
                int index = i;
                if (entries[i] < 0)
                    FieldDefaults.Give(reader.Report, value, Fields[i], isNew: true);
                else if (isLate[i] && !reader.IsLate)
                    reader.FillLate(() => ReadField(reader, node.ValueAt(entries[index]), value, index));
                else
                    ReadField(reader, node.ValueAt(entries[i]), value, i);
            }

            if (collection != null && node.Has("$base"))
                collection.Fill(reader, reader.Claim(node.Get("$base")), value);
        }

        /// <summary>For each field, the index of its entry or else -1.</summary>
        internal int[] EntriesByField(ValueReader reader, WorldNode node)
        {
            var entries = new int[Fields.Length];
            for (int i = 0; i < entries.Length; i++)
                entries[i] = -1;
            for (int entry = 0; entry < node.EntryCount; entry++)
            {
                reader.Budget.SpendStep();
                string name = node.NameAt(entry);
                if (indices.TryGetValue(name, out int index))
                    entries[index] = entry;
                else if (!isGenerated && (index = IndexOfRespelled(Names, name)) >= 0 && entries[index] < 0)
                    entries[index] = entry;
            }
            return entries;
        }

        /// <summary>Finds <c>_speed</c> for <c>Speed</c>, as a reload does. Gives -1 for none.</summary>
        internal static int IndexOfRespelled(string[] names, string saved)
        {
            if (saved == "" || saved[0] == '$' || saved[0] == '<')
                return -1;
            string stem = SavedField.Stem(saved);
            return Array.FindIndex(names, name => SavedField.Stem(name) == stem);
        }

        void ReadField(ValueReader reader, WorldItem item, object owner, int index)
        {
            // Nothing is ever stored in a pointer.
            object value = reader.Read(item, fieldTypes[index]);
            if (!(value is Loss loss))
            {
                if (fieldTypes[index] == Fields[index].FieldType)
                    Fields[index].SetValue(owner, value);
                return;
            }

            // Nothing reads what an iterator has yielded again.
            if (Names[index] == GeneratedNames.CurrentKey)
                return;
            reader.Report.Note(TypeNames.SourceName(Fields[index]), loss);
            if (isGenerated)
                reader.Report.MarkDamaged(owner);
            else
                FieldDefaults.Give(reader.Report, owner, Fields[index], isNew: false);
        }
    }
}
