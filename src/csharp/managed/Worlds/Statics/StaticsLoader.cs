using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Works out what each static field is to hold after a load, and changes none until
    /// <see cref="Install"/>. A field that the saved world lacks gets its default back.
    /// </summary>
    sealed class StaticsLoader
    {
        readonly ValueReader reader;
        readonly Dictionary<FieldInfo, WorldItem> saved = new Dictionary<FieldInfo, WorldItem>();
        readonly Dictionary<FieldInfo, object> values = new Dictionary<FieldInfo, object>();

        /// <summary>The fields whose values a static constructor has just made again.</summary>
        readonly List<FieldInfo> remade = new List<FieldInfo>();

        /// <summary>With nil for the shared state, the statics stay as they are.</summary>
        internal StaticsLoader(ValueReader reader, WorldItem shared)
        {
            this.reader = reader;
            if (shared.Kind == WorldItemKind.Nil)
                return;

            ReadClasses(reader.Graph.NodeOf(shared, Kinds.Statics));
            InitializeOwnersOfConstants();
            FindDefaults();
            foreach (KeyValuePair<FieldInfo, WorldItem> field in saved)
            {
                if (ObjectShape.HoldsEnumerator(field.Key.FieldType))
                    reader.FillLate(() => Read(field.Key, field.Value));
                else
                    Read(field.Key, field.Value);
            }
        }

        void ReadClasses(WorldNode node)
        {
            for (int entry = 0; entry < node.EntryCount; entry++)
            {
                if (node.ValueAt(entry).Kind != WorldItemKind.Node)
                    continue;
                WorldNode fields = reader.Claim(node.ValueAt(entry));
                StaticClass statics = Initialize(node.NameAt(entry));
                if (statics == null)
                    reader.Report.Note("the statics of " + node.NameAt(entry), new Loss("the class is gone"));
                else
                    ReadFields(statics, fields);
            }
        }

        /// <summary>Runs a class's static constructor, if it has not run. Gives null if it is gone.</summary>
        StaticClass Initialize(string name)
        {
            reader.Budget.SpendStep();
            Type type = reader.TypeNamed(name);
            if (
                type == null
                || type.IsArray
                || !Assemblies.IsScript(type.Assembly)
                || Members.IsGenerated(type)
            )
                return null;
            GuardServices.RestartClock();
            RuntimeHelpers.RunClassConstructor(type.TypeHandle);
            return StaticClass.Of(type);
        }

        void ReadFields(StaticClass statics, WorldNode node)
        {
            for (int entry = 0; entry < node.EntryCount; entry++)
            {
                reader.Budget.SpendStep();
                int index = Array.IndexOf(statics.FieldNames, node.NameAt(entry));
                if (index >= 0)
                    saved[statics.Fields[index]] = node.ValueAt(entry);
                else if (
                    (index = ObjectShape.IndexOfRespelled(statics.FieldNames, node.NameAt(entry))) >= 0
                    && !saved.ContainsKey(statics.Fields[index])
                )
                    saved[statics.Fields[index]] = node.ValueAt(entry);
            }
        }

        void InitializeOwnersOfConstants()
        {
            var names = new HashSet<string>();
            for (int index = 0; index < reader.Graph.Records.Nodes.Length; index++)
            {
                var node = new WorldNode(reader.Graph, index);
                if (node.Kind == Kinds.Constant && names.Add(reader.Graph.TextOf(node.ItemAt(0))))
                    Initialize(reader.Graph.TextOf(node.ItemAt(0)));
            }
        }

        void FindDefaults()
        {
            List<StaticClass> classes = StaticClass.InUse();
            var changed = new HashSet<StaticClass>();
            var intact = new Constants();
            foreach (StaticClass statics in StaticClass.SortedByName(classes))
            {
                foreach (int index in UnsavedFieldsOf(statics))
                {
                    if (!FindDefault(statics, index, intact))
                        changed.Add(statics);
                }
            }
            if (changed.Count > 0)
                Remake(WithThoseThatShare(changed, classes));

            foreach (KeyValuePair<FieldInfo, object> field in values)
                reader.Constants.AddField(field.Key, field.Value);
        }

        IEnumerable<int> UnsavedFieldsOf(StaticClass statics)
        {
            for (int index = 0; index < statics.Fields.Length; index++)
            {
                if (!saved.ContainsKey(statics.Fields[index]))
                    yield return index;
            }
        }

        /// <summary>Returns false if only the static constructor can make it.</summary>
        bool FindDefault(StaticClass statics, int index, Constants intact)
        {
            reader.Budget.SpendStep();
            FieldInfo field = statics.Fields[index];
            object value = field.GetValue(null);
            if (!statics.HoldsDefault(index, value, intact))
            {
                if (statics.IsCache(index))
                    return true;
                value = FieldDefaults.Of(statics.Type, isStatic: true).ValueOrZero(field);
                Part? recorded = statics.DefaultOf(index);
                if (recorded == null || recorded.Value.Child != null || !recorded.Value.Value.Matches(value))
                    return false;
            }
            values[field] = value;
            return true;
        }

        /// <summary>Adds the classes whose initializers have an object in common with one of these.</summary>
        static List<StaticClass> WithThoseThatShare(HashSet<StaticClass> chosen, List<StaticClass> classes)
        {
            List<HashSet<Definition>> reached = classes.ConvertAll(DefinitionsOf);
            var shared = new HashSet<Definition>();
            int countBefore;
            do
            {
                countBefore = shared.Count;
                for (int i = 0; i < classes.Count; i++)
                {
                    if (chosen.Contains(classes[i]) || shared.Overlaps(reached[i]))
                    {
                        chosen.Add(classes[i]);
                        shared.UnionWith(reached[i]);
                    }
                }
            } while (shared.Count > countBefore);
            return classes.FindAll(chosen.Contains);
        }

        static HashSet<Definition> DefinitionsOf(StaticClass statics)
        {
            var found = new HashSet<Definition>();
            var pending = new Stack<Part>(Statics.DefaultsOf(statics.Type) ?? new Part[0]);
            while (pending.Count > 0)
            {
                Definition next = pending.Pop().Child;
                // A compiler keeps one delegate for each lambda, whichever run of the constructor asks.
                if (next != null && !next.Layout.HasCode && found.Add(next) && next.Parts != null)
                    Array.ForEach(next.Parts, pending.Push);
            }
            return found;
        }

        /// <summary>
        /// Runs static constructors again, as a reload does, and keeps only what they make.
        /// </summary>
        void Remake(List<StaticClass> classes)
        {
            using (var rehearsal = new Rehearsal(new List<object>()))
            {
                foreach (StaticClass statics in classes)
                {
                    GuardServices.RestartClock();
                    rehearsal.RunStaticConstructor(statics.Type);
                    foreach (int index in UnsavedFieldsOf(statics))
                    {
                        values[statics.Fields[index]] = statics.Fields[index].GetValue(null);
                        remade.Add(statics.Fields[index]);
                    }
                }
            }
        }

        /// <summary>What does not fit leaves the field as it is.</summary>
        void Read(FieldInfo field, WorldItem item)
        {
            object value = reader.Read(item, field.FieldType);
            if (value is Loss loss)
                reader.Report.Note(TypeNames.SourceName(field), loss);
            else if (!IsWithdrawnAsset(field, value))
                values[field] = value;
        }

        /// <summary>
        /// Whether the engine has not given back an object that only the initializer assigns. The one that it
        /// has made in this process is of more use.
        /// </summary>
        static bool IsWithdrawnAsset(FieldInfo field, object value) =>
            value is EngineObject held
            && !held.IsValid
            && Initializers.Of(field.DeclaringType, field).IsReadOnly;

        internal void Install()
        {
            foreach (KeyValuePair<FieldInfo, object> field in values)
            {
                // Without the weaver, .NET refuses to set these.
                if (!field.Key.IsInitOnly || Assemblies.OnMono)
                    field.Key.SetValue(null, field.Value);
            }
            remade.ForEach(Statics.Redefine);
        }
    }
}
