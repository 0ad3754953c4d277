using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Spells the steps of a <see cref="Kinds.Constant"/>, and follows them in a load.</summary>
    sealed class ConstantPaths
    {
        /// <summary>The value that each static field which was not saved will have.</summary>
        readonly Dictionary<string, object> fieldValues = new Dictionary<string, object>();

        readonly Dictionary<object, Dictionary<string, object>> partsByStep = new Dictionary<
            object,
            Dictionary<string, object>
        >(new IdentityComparer());

        /// <summary>
        /// A field goes by its name. An entry of a table goes by its key, name or id if no other has the
        /// same, since its position would come to mean another entry when a patch inserts one.
        /// </summary>
        internal static string[] StepsTo(DefinitionLayout layout, List<object> parts)
        {
            var steps = new string[parts.Count];
            var counts = new Dictionary<string, int>();
            for (int i = 0; i < steps.Length; i++)
            {
                // The runtimes spell the library's fields with different prefixes.
                steps[i] =
                    i < layout.Names.Length ? SavedField.Stem(layout.Names[i]) : LabelOf(parts[i]) ?? "#" + i;
                counts.TryGetValue(steps[i], out int count);
                counts[steps[i]] = count + 1;
            }
            for (int i = 0; i < steps.Length; i++)
            {
                if (counts[steps[i]] > 1)
                    steps[i] = "#" + i;
            }
            return steps;
        }

        static string LabelOf(object entry)
        {
            DefinitionLayout layout = DefinitionLayout.Of(entry);
            if (layout == null || layout.Labels.Length == 0 || layout.Kind == DefinitionKind.Collection)
                return null;
            object label = layout.ValuesOf(entry, int.MaxValue)[layout.Labels[0]];
            bool isPlain =
                label is string
                    ? ScalarShape.IsUnicode((string)label)
                    : label is Enum || label is int || label is long;
            return isPlain ? "[" + Convert.ToString(label, CultureInfo.InvariantCulture) + "]" : null;
        }

        internal void AddField(FieldInfo field, object value) =>
            fieldValues[KeyOf(TypeCatalog.NameOf(field.DeclaringType), Members.SourceName(field))] = value;

        static string KeyOf(string className, string fieldName) => className + ":" + fieldName;

        /// <summary>Gives the object that a node names, or a <see cref="Loss"/>.</summary>
        internal object Find(LoadedGraph graph, WorldNode node)
        {
            string name = KeyOf(graph.TextOf(node.ItemAt(0)), graph.TextOf(node.ItemAt(1)));
            fieldValues.TryGetValue(name, out object value);
            for (int i = 2; i < node.ItemCount && value != null; i++)
                PartsOf(value).TryGetValue(graph.TextOf(node.ItemAt(i)), out value);
            return value ?? new Loss("what it had of " + name.Replace(':', '.') + " is gone");
        }

        Dictionary<string, object> PartsOf(object value)
        {
            if (partsByStep.TryGetValue(value, out Dictionary<string, object> byStep))
                return byStep;
            byStep = partsByStep[value] = new Dictionary<string, object>();
            DefinitionLayout layout = DefinitionLayout.Of(value);
            List<object> parts = layout?.ValuesOf(value, Fingerprint.MaxParts);
            if (parts == null)
                return byStep;

            string[] steps = StepsTo(layout, parts);
            for (int i = 0; i < steps.Length; i++)
                byStep[steps[i]] = parts[i];
            return byStep;
        }
    }
}
