using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>The part of a <see cref="Snapshot"/> that holds the fields of instances.</summary>
    static class InstanceState
    {
        /// <summary>Written in place of a slot, after the last instance.</summary>
        const int EndOfInstances = -1;

        /// <summary>
        /// Written in place of a default's hash, for a field that no longer holds its default.
        /// </summary>
        const long NotDefault = 0;

        /// <summary>
        /// Written in place of a default's hash, for a field that is to keep what the new constructor gives
        /// it. No value follows. It cannot be taken for a hash, since those are odd numbers.
        /// </summary>
        const long KeepFresh = 2;

        /// <summary>
        /// The instances that lost their references when they ran out of memory. A reload gives those fields
        /// their defaults again.
        /// </summary>
        [GameState]
        internal static readonly HashSet<object> Emptied = new HashSet<object>(new IdentityComparer());

        static readonly int EntityFieldCount = TypeSchema.Of(typeof(Entity)).Fields.Length;

        internal static void Save(GraphWriter graph)
        {
            var described = new HashSet<ScriptClass>();
            foreach (Entity instance in Instances.Slots)
            {
                if ((object)instance != null && !instance.detached)
                    SaveOne(graph, instance, isFirstOfClass: described.Add(instance.script));
            }
            graph.Out.Write(EndOfInstances);
        }

        static void SaveOne(GraphWriter graph, Entity instance, bool isFirstOfClass)
        {
            graph.Out.Write((int)instance.slot);
            graph.WriteType(instance.script.Type);
            TypeSchema schema = TypeSchema.Of(instance.script.Type);
            if (isFirstOfClass)
                EditedDefaults.Write(graph, schema);
            // The copy takes over whatever the finalizer would free.
            if (schema.HasFinalizer)
                GC.SuppressFinalize(instance);

            bool isEmptied = Emptied.Count > 0 && Emptied.Contains(instance);
            for (int i = 0; i < schema.Fields.Length; i++)
            {
                FieldInfo field = schema.Fields[i];
                if (isEmptied && Members.HoldsReferences(field.FieldType))
                {
                    graph.Out.Write(KeepFresh);
                    continue;
                }

                // By the hash of a default that is still held, the new code can tell when to apply an edited
                // one.
                object value = field.GetValue(instance);
                // No constructor may have run, if the instances are from a saved world.
                Fingerprint fieldDefault =
                    instance.script.Defaults?[i] ?? FieldDefaults.FingerprintOf(schema.Type, field);
                graph.Out.Write(fieldDefault.Matches(value) ? fieldDefault.Hash : NotDefault);
                graph.Write(value, field.FieldType);
            }
        }

        /// <summary>
        /// Gives the instances in <paramref name="wantedSlots"/> their old fields, and skips the others.
        /// </summary>
        internal static void Restore(GraphReader graph, HashSet<int> wantedSlots)
        {
            var defaults = new Dictionary<SavedType, EditedDefaults>();
            while (true)
            {
                int slot = graph.In.ReadInt32();
                if (slot == EndOfInstances)
                    return;

                SavedType saved = graph.Types.Read();
                if (!defaults.ContainsKey(saved))
                    defaults[saved] = new EditedDefaults(graph, saved);
                Entity instance = wantedSlots.Contains(slot) ? Instances.At(slot) : null;
                RestoreOne(
                    graph,
                    instance?.GetType() == saved.Type ? instance : null,
                    saved,
                    defaults[saved]
                );
            }
        }

        static void RestoreOne(GraphReader graph, Entity instance, SavedType saved, EditedDefaults defaults)
        {
            // Entity's own fields come last, and are already right.
            int wantedCount = (object)instance == null ? 0 : saved.Fields.Length - EntityFieldCount;
            if ((object)instance != null && saved.HasNewFields)
                defaults.RefreshNewFields(instance);

            for (int i = 0; i < saved.Fields.Length; i++)
            {
                long oldDefault = graph.In.ReadInt64();
                if (oldDefault == KeepFresh)
                    continue;

                FieldInfo field = saved.Fields[i].Target;
                if (i >= wantedCount || (field == null && oldDefault != NotDefault))
                    graph.Skip();
                else if (field == null)
                    graph.Drop(saved.Fields[i]);
                else if (oldDefault == NotDefault)
                    graph.ReadInto(instance, saved.Schema, field);
                else
                    defaults.Restore(instance, i, oldDefault);
            }
        }
    }
}
