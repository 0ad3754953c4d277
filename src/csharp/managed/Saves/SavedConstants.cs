using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Names the objects that static initializers have made, such as <c>Weapon:Sword</c> or
    /// <c>Catalogue:Potions[elixir]</c>, so that a restore can give the very same ones.
    /// </summary>
    static class SavedConstants
    {
        /// <summary>How far below a static field an object still gets a name.</summary>
        const int MaxDepth = 4;

        /// <summary>Ends the name of the class, which has dots of its own.</summary>
        const char ClassEnd = ':';

        static readonly HashSet<Type> indexedClasses = new HashSet<Type>();

        /// <summary>An object may have a name in each class that reaches it.</summary>
        static readonly Dictionary<string, Definition> byName = new Dictionary<string, Definition>();
        static readonly Dictionary<Definition, Place> nearestPlaces = new Dictionary<Definition, Place>();

        sealed class Place
        {
            internal readonly string Name;
            internal readonly Definition Definition;
            internal readonly int Depth;

            internal Place(string name, Definition definition, int depth)
            {
                Name = name;
                Definition = definition;
                Depth = depth;
            }
        }

        /// <summary>Null for any object that is not such a one, or not of a script's own class.</summary>
        internal static string NameOf(object value)
        {
            Definition definition = DefinitionRecorder.Find(value);
            if (definition?.Layout.Kind != DefinitionKind.Record)
                return null;
            if (!nearestPlaces.ContainsKey(definition))
                Statics.InUse().ForEach(Index);
            return nearestPlaces.TryGetValue(definition, out Place place) ? place.Name : null;
        }

        /// <summary>
        /// Null if there is none. This runs the static constructor of the class that is named.
        /// </summary>
        internal static object Find(string name)
        {
            Type owner = SavedClassNames.Find(name.Split(ClassEnd)[0]);
            if (owner == null || !Assemblies.IsScript(owner.Assembly))
                return null;
            RuntimeHelpers.RunClassConstructor(owner.TypeHandle);
            Index(owner);
            return byName.TryGetValue(name, out Definition found) ? found.Object : null;
        }

        /// <summary>
        /// Whether the game has changed anything in a named object that a copy of it would keep. A private
        /// cache does not count. <paramref name="unchanged"/> gathers what need not be looked at again.
        /// </summary>
        internal static bool IsChanged(object value, HashSet<Definition> unchanged)
        {
            var seen = new HashSet<Definition>();
            var pending = new Stack<Definition>();
            pending.Push(DefinitionRecorder.Find(value));
            while (pending.Count > 0)
            {
                Definition definition = pending.Pop();
                if (definition?.Object == null || unchanged.Contains(definition) || !seen.Add(definition))
                    continue;
                if (!StillHoldsSavedParts(definition, pending))
                    return true;
            }
            unchanged.UnionWith(seen);
            return false;
        }

        static bool StillHoldsSavedParts(Definition definition, Stack<Definition> children)
        {
            object value = definition.Object;
            // One that was too large to record is taken on trust.
            if (definition.Parts == null)
                return true;
            if (definition.Layout.Kind != DefinitionKind.Record)
            {
                Array.ForEach(definition.Parts, part => children.Push(part.Child));
                return definition.Describes(value);
            }

            foreach (SavedMember member in SavedMember.Of(value.GetType()))
            {
                int index = member.HasAccessors ? -1 : definition.Layout.IndexOf(member.FieldName());
                if (index < 0)
                    continue;
                if (!Definition.Holds(definition.Parts[index], member.Get(value)))
                    return false;
                children.Push(definition.Parts[index].Child);
            }
            return true;
        }

        static void Index(Type owner)
        {
            if (!indexedClasses.Add(owner) || Statics.DefaultsOf(owner) == null)
                return;

            var pending = new Queue<Place>();
            foreach (FieldInfo field in Statics.FieldsOf(owner))
            {
                string name = SavedClassNames.NameOf(owner) + ClassEnd + Members.SourceName(field);
                if (Initializers.Of(owner, field).IsReadOnly)
                    pending.Enqueue(new Place(name, DefinitionOf(field.GetValue(null)), depth: 0));
            }

            var seen = new HashSet<Definition>();
            while (pending.Count > 0)
            {
                Place place = pending.Dequeue();
                Definition definition = place.Definition;
                if (definition?.Parts == null || definition.Object == null)
                    continue;

                byName[place.Name] = definition;
                if (!nearestPlaces.TryGetValue(definition, out Place known) || place.Depth < known.Depth)
                    nearestPlaces[definition] = place;
                if (!seen.Add(definition) || place.Depth == MaxDepth)
                    continue;
                foreach (KeyValuePair<string, Definition> step in StepsInto(definition))
                    pending.Enqueue(new Place(place.Name + step.Key, step.Value, place.Depth + 1));
            }
        }

        static Definition DefinitionOf(object value) => value == null ? null : DefinitionRecorder.Find(value);

        /// <summary>What an object holds, by the text that each adds to its name. Some are null.</summary>
        static Dictionary<string, Definition> StepsInto(Definition outer)
        {
            var steps = new Dictionary<string, Definition>();
            DefinitionLayout layout = outer.Layout;
            object value = outer.Object;
            if (layout.Kind == DefinitionKind.Record)
            {
                for (int i = 0; i < layout.Names.Length; i++)
                    steps["." + layout.Names[i]] = outer.Parts[i].Child;
            }
            else if (layout.Kind != DefinitionKind.Opaque && value is IDictionary dictionary)
            {
                foreach (DictionaryEntry entry in dictionary)
                    AddEntry(steps, TextOf(entry.Key), DefinitionOf(entry.Value));
            }
            else if (layout.Kind != DefinitionKind.Opaque && value is IEnumerable items)
            {
                foreach (object item in items)
                    AddEntry(steps, key: null, entry: DefinitionOf(item));
            }
            return steps;
        }

        /// <summary>Two entries with one label get no name, since an edit may change their order.</summary>
        static void AddEntry(Dictionary<string, Definition> steps, string key, Definition entry)
        {
            if (entry == null)
                return;
            string step = "[" + (key ?? LabelOf(entry)) + "]";
            steps[step] = steps.TryGetValue(step, out Definition other) && other != entry ? null : entry;
        }

        /// <summary>
        /// An entry's key, name or id, or else a hash of its contents. Its position would come to mean
        /// another entry when one is inserted.
        /// </summary>
        static string LabelOf(Definition entry)
        {
            int[] labels = entry.Layout.Labels;
            if (entry.Layout.Kind != DefinitionKind.Record || labels.Length == 0)
                return "#" + entry.Hash.ToString("x");

            List<object> values = entry.Layout.ValuesOf(entry.Object, int.MaxValue);
            return string.Join(",", Array.ConvertAll(labels, index => TextOf(values[index])));
        }

        /// <summary>Null for a value that is no scalar.</summary>
        static string TextOf(object value) =>
            value != null && SavedScalars.Includes(value.GetType())
                ? Convert.ToString(SavedScalars.ToItem(value), CultureInfo.InvariantCulture)
                : null;
    }
}
