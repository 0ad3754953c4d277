using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>Makes the <see cref="Definition"/>s of all that one static field reaches.</summary>
    sealed class DefinitionRecorder
    {
        /// <summary>
        /// The definitions of all classes, by the hash codes of their objects. So an object that a later
        /// class refers to has only one, and none is kept alive.
        /// </summary>
        static readonly Dictionary<int, Definition> recorded = new Dictionary<int, Definition>();

        /// <summary>The definitions that are new, and their values.</summary>
        readonly List<Definition> definitions = new List<Definition>();
        readonly List<object> values = new List<object>();

        /// <summary>
        /// For each, how many structs it is inside of. In boxes, those can nest without end.
        /// </summary>
        readonly List<int> depths = new List<int>();

        internal static Part Record(object value)
        {
            lock (recorded)
            {
                var recorder = new DefinitionRecorder();
                Part root = recorder.PartFor(value, depth: 0);
                recorder.RecordParts();
                recorder.HashAll();
                return root;
            }
        }

        /// <summary>An object's definition, or null.</summary>
        internal static Definition Find(object value)
        {
            lock (recorded)
            {
                recorded.TryGetValue(RuntimeHelpers.GetHashCode(value), out Definition definition);
                while (definition != null && definition.Object != value)
                    definition = definition.NextWithHashCode;
                return definition;
            }
        }

        Part PartFor(object value, int depth)
        {
            DefinitionLayout layout = DefinitionLayout.Of(value);
            if (layout == null || (layout.IsStruct && depth > Fingerprint.MaxDepth))
                return new Part { Value = Fingerprint.Of(value) };

            Definition definition = layout.IsStruct ? null : Find(value);
            if (definition == null)
            {
                definition = new Definition { Layout = layout };
                definitions.Add(definition);
                values.Add(value);
                depths.Add(layout.IsStruct ? depth : 0);
                if (!layout.IsStruct)
                    Register(definition, value);
            }
            return new Part { Child = definition };
        }

        static void Register(Definition definition, object value)
        {
            definition.Object = value;
            int hash = RuntimeHelpers.GetHashCode(value);
            recorded.TryGetValue(hash, out definition.NextWithHashCode);
            recorded[hash] = definition;
        }

        void RecordParts()
        {
            int budget = Fingerprint.MaxParts;
            // The lists grow while they are being read.
            for (int i = 0; i < definitions.Count && budget > 0; i++)
            {
                Definition definition = definitions[i];
                if (definition.Layout.Kind == DefinitionKind.Opaque)
                {
                    Fingerprint whole = Fingerprint.Of(values[i], budget);
                    definition.Parts = whole.Hash == 0 ? null : new[] { new Part { Value = whole } };
                    budget -= whole.Size;
                    continue;
                }

                List<object> parts = definition.Layout.ValuesOf(values[i], budget);
                if (parts == null)
                    continue;
                budget -= parts.Count;
                definition.Parts = new Part[parts.Count];
                for (int part = 0; part < parts.Count; part++)
                    definition.Parts[part] = PartFor(parts[part], depths[i] + 1);
            }
        }

        /// <summary>
        /// The graph may have cycles, so the hashes are taken in rounds, each one level deeper.
        /// </summary>
        void HashAll()
        {
            const int Rounds = 4;
            var next = new long[definitions.Count];
            for (int round = 0; round < Rounds; round++)
            {
                for (int i = 0; i < next.Length; i++)
                    next[i] = HashOf(definitions[i]);
                for (int i = 0; i < next.Length; i++)
                    definitions[i].Hash = next[i];
            }
        }

        static long HashOf(Definition definition)
        {
            DefinitionLayout layout = definition.Layout;
            var hash = new Fingerprint();
            // A lambda's name has a number, which moves when an entry is inserted before it.
            if (layout.HasCode || definition.Parts == null)
                return hash.Hash;

            hash.Mix(layout.TypeName);
            for (int i = 0; i < definition.Parts.Length; i++)
            {
                if (i >= layout.IsComputed.Length || !layout.IsComputed[i])
                    hash.Mix(definition.Parts[i].Hash);
            }
            return hash.Hash;
        }
    }
}
