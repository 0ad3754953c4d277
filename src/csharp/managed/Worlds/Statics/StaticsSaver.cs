using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>Writes the <see cref="Kinds.Statics"/> of a saved world.</summary>
    sealed class StaticsSaver
    {
        /// <summary>The classes that have a field to save, and the indices of those fields.</summary>
        readonly List<StaticClass> classes = new List<StaticClass>();
        readonly List<List<int>> changedFields = new List<List<int>>();

        /// <summary>This finds the constants, and so must come before any value is written.</summary>
        internal StaticsSaver(Constants constants)
        {
            foreach (StaticClass statics in StaticClass.SortedByName(StaticClass.InUse()))
            {
                var changed = new List<int>();
                for (int i = 0; i < statics.Fields.Length; i++)
                {
                    object value = statics.Fields[i].GetValue(null);
                    bool isDefault = !statics.IsComputed(i) && statics.HoldsDefault(i, value, constants);
                    if (!isDefault && !statics.IsCache(i))
                        changed.Add(i);
                }
                if (changed.Count == 0)
                    continue;
                classes.Add(statics);
                changedFields.Add(changed);
            }
        }

        internal WorldItem Write(ValueWriter writer)
        {
            GraphBuilder graph = writer.Graph;
            var nodes = new WorldItem[classes.Count];
            for (int i = 0; i < nodes.Length; i++)
            {
                StaticClass statics = classes[i];
                foreach (int index in changedFields[i])
                {
                    object value = statics.Fields[index].GetValue(null);
                    graph.AddEntry(
                        statics.FieldNames[index],
                        writer.ItemOf(value, statics.Fields[index].FieldType)
                    );
                }
                nodes[i] = graph.End(Kinds.Class);
            }

            for (int i = 0; i < nodes.Length; i++)
                graph.AddEntry(classes[i].Name, nodes[i]);
            WorldSaver.AddAwaits(graph, owner: null);
            return graph.End(Kinds.Statics);
        }
    }
}
