using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The part of a <see cref="Snapshot"/> that holds static fields, as the new code reads it.
    /// </summary>
    sealed class StaticState
    {
        readonly GraphReader graph;
        readonly DefinitionMerge merge;
        readonly List<StaticField> fields = new List<StaticField>();

        /// <summary>The fields whose old values have been read.</summary>
        readonly List<StaticField> carried = new List<StaticField>();
        readonly bool isLatest;

        /// <summary>
        /// Reads what <see cref="StaticsWriter.WriteIndex"/> wrote, and has the objects of the new code's
        /// statics stand for those of the old. This must come before any other value is read.
        /// </summary>
        internal StaticState(GraphReader graph, bool isLatest)
        {
            this.graph = graph;
            this.isLatest = isLatest;
            merge = new DefinitionMerge(graph);

            SavedDefinitions definitions = SavedDefinitions.Read(graph.In);
            for (int left = graph.In.ReadInt32(); left > 0; left--)
                ReadClass(definitions);
            merge.PairAll(fields);
            merge.Redefine(isLatest);
            graph.CurrentField = null;
        }

        void ReadClass(SavedDefinitions definitions)
        {
            // The class has been initialized by now, unless it is gone or the snapshot is an older one.
            Type type = graph.Types.ReadName();
            Part[] defaults = type == null ? null : Statics.DefaultsOf(type);
            bool isWanted = type != null && (isLatest || defaults != null);
            FieldInfo[] candidates = isWanted ? Statics.FieldsOf(type) : null;
            var unmatched = new Dictionary<FieldInfo, int>();
            for (int i = 0; defaults != null && i < candidates.Length; i++)
                unmatched[candidates[i]] = i;

            int firstOfClass = fields.Count;
            foreach (SavedField saved in graph.Types.ReadFields(type, candidates))
            {
                var field = new StaticField { Field = saved.Target, ValueStart = graph.In.ReadInt32() };
                Fate fate = graph.Objects.FateOf(graph.In.ReadInt32());
                Initializer oldInitializer = Initializer.ReadHashes(graph.In);
                field.Old = definitions.ReadPart(graph.In);
                if (saved.Dropped != null && isLatest && !field.Old.IsIntact)
                    graph.Resets.Add(saved.Dropped);
                if (saved.Target == null)
                    continue;

                if (defaults != null)
                    field.Fresh = defaults[unmatched[field.Field]];
                unmatched.Remove(field.Field);
                Compare(field, oldInitializer, fate);
                fields.Add(field);
            }

            foreach (int added in unmatched.Values)
                merge.NoteAdded(defaults[added].Child);
            CacheFlags.Reset(fields.GetRange(firstOfClass, fields.Count - firstOfClass));
        }

        void Compare(StaticField field, Initializer oldInitializer, Fate fate)
        {
            Initializer initializer = Initializers.Of(field.Field.DeclaringType, field.Field);
            field.Initializer = initializer;
            // A read-only object is a table of definitions, even if it also asks the engine for its assets.
            bool isTable = initializer.IsReadOnly && field.Fresh.Child != null;
            field.IsEdited = initializer.IsEditedSince(
                oldInitializer,
                isComputed: initializer.ReadsWorld && !isTable
            );
            field.StartsAfresh = fate != Fate.Carried;

            graph.CurrentField = field.Field;
            bool isUnrecorded = field.Old.Child != null && field.Old.Child.Parts == null;
            if (isTable && isUnrecorded && initializer.IsRewrittenSince(oldInitializer))
            {
                field.StartsAfresh = true;
                NoteReset(new Loss("it cannot be merged with its edit"));
            }
            if (fate == Fate.CacheWithState)
                NoteReset(Reachability.CacheLoss);
        }

        void NoteReset(Loss loss)
        {
            if (isLatest)
                graph.NoteReset(loss);
        }

        /// <summary>
        /// Reads the values. Those that are not objects are stored at once, for the initializers that
        /// <see cref="InstanceState"/> runs again.
        /// </summary>
        internal void ReadValues()
        {
            foreach (StaticField field in fields)
            {
                bool takesEdit =
                    field.Old.IsIntact && field.IsEdited && DefinitionMerge.Differ(field.Old, field.Fresh);
                if (takesEdit || field.StartsAfresh)
                    continue;

                graph.Position = field.ValueStart;
                graph.CurrentField = field.Field;
                object old = graph.Read();
                object value = graph.Conversions.Fit(old, field.Field.FieldType);
                // Nothing is lost with a default that no longer fits, or with a library's own lock or pool.
                bool isOfLibrary = Initializers.IsThirdParty(field.Field.DeclaringType.Assembly);
                if (value is Loss && field.Old.IsIntact && (!(old is Loss) || isOfLibrary))
                    continue;

                field.Value = value;
                carried.Add(field);
                if (value is string || (value is ValueType && !Members.HoldsReferences(value.GetType())))
                    graph.Store(null, field.Field, value);
            }
            graph.CurrentField = null;
        }

        /// <summary>
        /// This comes last, to undo what the constructors that ran for the reload did to the statics.
        /// </summary>
        internal void StoreValues()
        {
            foreach (StaticField field in carried)
            {
                graph.CurrentField = field.Field;
                graph.Store(null, field.Field, field.Value);
            }
            merge.Finish();
        }
    }
}
