using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Writes the static fields of a <see cref="Snapshot"/>: first their values, and at the end an index of
    /// them with their defaults.
    /// </summary>
    sealed class StaticsWriter
    {
        readonly GraphWriter graph;
        readonly List<WrittenClass> classes = new List<WrittenClass>();

        sealed class WrittenClass
        {
            internal Type Type;
            internal FieldInfo[] Fields;

            // These are by field.
            internal Part[] Defaults;
            internal int[] Starts;
            internal int[] Numbers;
        }

        /// <summary>Writes the values.</summary>
        internal StaticsWriter(GraphWriter graph)
        {
            this.graph = graph;
            foreach (Type type in Statics.InUse())
            {
                object[] values = Statics.ValuesOf(type);
                if (values != null)
                    classes.Add(WriteValues(type, values));
            }
        }

        WrittenClass WriteValues(Type type, object[] values)
        {
            var written = new WrittenClass
            {
                Type = type,
                Fields = Statics.FieldsOf(type),
                Defaults = Statics.DefaultsOf(type) ?? new Part[values.Length],
                Starts = new int[values.Length],
                Numbers = new int[values.Length],
            };
            for (int i = 0; i < values.Length; i++)
            {
                written.Defaults[i].IsIntact = Definition.Holds(written.Defaults[i], values[i]);
                written.Starts[i] = graph.Position;
                written.Numbers[i] = graph.WriteStatic(written.Fields[i], values[i]);
            }
            return written;
        }

        /// <summary>This needs the number of every object, so all of them must have been written.</summary>
        internal void WriteIndex()
        {
            SavedDefinitions definitions = SavedDefinitions.Write(
                graph,
                classes.ConvertAll(written => written.Defaults)
            );

            graph.Out.Write(classes.Count);
            foreach (WrittenClass written in classes)
            {
                graph.WriteType(written.Type);
                graph.WriteFieldNames(written.Fields);
                for (int i = 0; i < written.Fields.Length; i++)
                {
                    graph.Out.Write(written.Starts[i]);
                    graph.Out.Write(written.Numbers[i]);
                    Initializers.Of(written.Type, written.Fields[i]).WriteHashes(graph.Out);
                    definitions.WritePart(graph.Out, written.Defaults[i]);
                }
            }
        }
    }
}
