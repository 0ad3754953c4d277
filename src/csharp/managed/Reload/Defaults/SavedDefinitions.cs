using System.Collections;
using System.Collections.Generic;
using System.IO;

namespace Plait.Hosting
{
    /// <summary>
    /// Puts <see cref="Definition"/>s in a snapshot, with what the game has changed in them since.
    /// </summary>
    sealed class SavedDefinitions
    {
        /// <summary>Written in place of an index, a number or a count that there is not.</summary>
        const int None = -1;

        static readonly Part[] NoParts = new Part[0];

        readonly List<Definition> definitions = new List<Definition>();
        readonly Dictionary<Definition, int> indices = new Dictionary<Definition, int>();

        /// <summary>
        /// Writes what the statics of some classes reach. Each static's own part is for
        /// <see cref="WritePart"/>.
        /// </summary>
        internal static SavedDefinitions Write(GraphWriter graph, List<Part[]> classes)
        {
            var saved = new SavedDefinitions();
            foreach (Part[] statics in classes)
                saved.AddChildren(statics);
            // The list grows while it is being read.
            for (int i = 0; i < saved.definitions.Count; i++)
                saved.AddChildren(saved.definitions[i].Parts ?? NoParts);

            saved.FindChanges();
            saved.WriteAll(graph);
            return saved;
        }

        void AddChildren(Part[] parts)
        {
            foreach (Part part in parts)
            {
                if (part.Child == null || indices.ContainsKey(part.Child))
                    continue;
                indices[part.Child] = definitions.Count;
                definitions.Add(part.Child);
            }
        }

        void FindChanges()
        {
            foreach (Definition definition in definitions)
            {
                object value = definition.Object;
                definition.IsIntact =
                    value != null && definition.Parts != null && MarkIntactParts(definition, value);
            }

            // What holds an object comes before it, so this goes from the inside out.
            for (int i = definitions.Count - 1; i >= 0; i--)
            {
                Definition definition = definitions[i];
                bool isHeldAsItWas = definition.IsIntact || definition.Layout.IsStruct;
                definition.IsIntact = isHeldAsItWas && definition.Parts != null && PartsOutlive(definition);
            }
        }

        /// <summary>Whether the parts keep the game's changes even if what holds them is replaced.</summary>
        static bool PartsOutlive(Definition holder)
        {
            foreach (Part part in holder.Parts)
            {
                if (part.Child != null && !part.Child.IsIntact && !part.Child.Layout.CanRefill)
                    return false;
            }
            return true;
        }

        /// <summary>
        /// Tells whether the object is as it was. If it is not, this marks which of a record's fields or a
        /// dictionary's entries are.
        /// </summary>
        static bool MarkIntactParts(Definition definition, object value)
        {
            Part[] parts = definition.Parts;
            if (definition.Layout.Kind == DefinitionKind.Record)
            {
                bool areAllIntact = true;
                List<object> values = definition.Layout.ValuesOf(value, parts.Length);
                for (int i = 0; i < parts.Length; i++)
                {
                    parts[i].IsIntact = Definition.Holds(parts[i], values[i]);
                    areAllIntact &= parts[i].IsIntact;
                }
                return areAllIntact;
            }

            if (definition.Describes(value))
                return true;
            if (value is IDictionary dictionary && parts.Length > 0)
                MarkIntactEntries(parts, dictionary);
            return false;
        }

        static void MarkIntactEntries(Part[] parts, IDictionary dictionary)
        {
            Dictionary<long, DictionaryEntry> entries = TableEdits.ByKeyHash(dictionary);
            for (int i = 0; i < parts.Length; i++)
            {
                parts[i].IsIntact =
                    TableEdits.HasPlainKey(parts[i])
                    && entries.TryGetValue(parts[i].Child.Parts[0].Hash, out DictionaryEntry entry)
                    && Definition.Holds(parts[i].Child.Parts[1], entry.Value);
            }
        }

        void WriteAll(GraphWriter graph)
        {
            BinaryWriter output = graph.Out;
            var layouts = new Dictionary<DefinitionLayout, int>();
            output.Write(definitions.Count);
            foreach (Definition definition in definitions)
            {
                // A layout is described where it is first used.
                bool isNew = !layouts.ContainsKey(definition.Layout);
                if (isNew)
                    layouts.Add(definition.Layout, layouts.Count);
                output.Write(layouts[definition.Layout]);
                if (isNew)
                    definition.Layout.Write(output);

                output.Write(graph.NumberOf(definition.Object) ?? None);
                output.Write(definition.Hash);
                output.Write(definition.IsIntact);
                output.Write(definition.Parts?.Length ?? None);
                foreach (Part part in definition.Parts ?? NoParts)
                    WritePart(output, part);
            }
        }

        internal void WritePart(BinaryWriter output, Part part)
        {
            output.Write(part.IsIntact);
            output.Write(part.Child == null ? None : indices[part.Child]);
            if (part.Child == null)
                output.Write(part.Value.Hash);
        }

        internal static SavedDefinitions Read(BinaryReader input)
        {
            var saved = new SavedDefinitions();
            for (int left = input.ReadInt32(); left > 0; left--)
                saved.definitions.Add(new Definition());

            var layouts = new List<DefinitionLayout>();
            foreach (Definition definition in saved.definitions)
            {
                int layout = input.ReadInt32();
                if (layout == layouts.Count)
                    layouts.Add(DefinitionLayout.Read(input));
                definition.Layout = layouts[layout];

                int number = input.ReadInt32();
                definition.Number = number == None ? (int?)null : number;
                definition.Hash = input.ReadInt64();
                definition.IsIntact = input.ReadBoolean();

                int partCount = input.ReadInt32();
                definition.Parts = partCount == None ? null : new Part[partCount];
                for (int i = 0; i < partCount; i++)
                    definition.Parts[i] = saved.ReadPart(input);
            }
            return saved;
        }

        internal Part ReadPart(BinaryReader input)
        {
            var part = new Part { IsIntact = input.ReadBoolean() };
            int child = input.ReadInt32();
            if (child == None)
                part.Value.Hash = input.ReadInt64();
            else
                part.Child = definitions[child];
            return part;
        }
    }
}
