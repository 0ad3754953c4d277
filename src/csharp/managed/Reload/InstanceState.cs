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
        /// Written in place of a default's hash, for a field that is to keep what the new constructor gives
        /// it. No value follows. It cannot be taken for a hash, since those are odd numbers.
        /// </summary>
        const long KeepFresh = 2;

        /// <summary>
        /// The instances that lost their references when they ran out of memory. A reload gives those fields
        /// their defaults again.
        /// </summary>
        internal static readonly HashSet<object> Emptied = new HashSet<object>(new IdentityComparer());

        static readonly int EntityFieldCount = TypeSchema.Of(typeof(Entity)).Fields.Length;

        internal static void Save(GraphWriter graph)
        {
            foreach (Entity instance in Instances.Slots)
            {
                if ((object)instance != null && !instance.detached)
                    SaveOne(graph, instance);
            }
            graph.Out.Write(EndOfInstances);
        }

        static void SaveOne(GraphWriter graph, Entity instance)
        {
            graph.Out.Write((int)instance.slot);
            graph.WriteType(instance.script.Type);
            TypeSchema schema = TypeSchema.Of(instance.script.Type);
            // The copy takes over whatever the finalizer would free.
            if (schema.HasFinalizer)
                GC.SuppressFinalize(instance);

            bool isEmptied = Emptied.Count > 0 && Emptied.Contains(instance);
            for (int i = 0; i < schema.Fields.Length; i++)
            {
                FieldInfo field = schema.Fields[i];
                if (isEmptied && Members.HoldsReferences(field.FieldType))
                    graph.Out.Write(KeepFresh);
                else
                    Snapshot.SaveField(graph, field.GetValue(instance), instance.script.Defaults[i]);
            }
        }

        /// <summary>
        /// Gives the instances in <paramref name="wantedSlots"/> their old fields, and skips the others.
        /// </summary>
        internal static void Restore(GraphReader graph, HashSet<int> wantedSlots)
        {
            while (true)
            {
                int slot = graph.In.ReadInt32();
                if (slot == EndOfInstances)
                    return;
                RestoreOne(graph, wantedSlots.Contains(slot) ? Instances.At(slot) : null);
            }
        }

        static void RestoreOne(GraphReader graph, Entity instance)
        {
            SavedType saved = graph.Types.Read();
            bool isWanted = (object)instance != null && instance.GetType() == saved.Type;
            // Entity's own fields come last, and are already right.
            int scriptFieldCount = saved.Fields.Length - EntityFieldCount;

            for (int i = 0; i < saved.Fields.Length; i++)
            {
                long oldDefault = graph.In.ReadInt64();
                if (oldDefault == KeepFresh)
                    continue;

                FieldInfo field = saved.Fields[i];
                bool takesOldValue = isWanted && field != null && i < scriptFieldCount;
                if (takesOldValue && oldDefault != Snapshot.NotDefault)
                {
                    // The answer is the same for every instance of the class.
                    if (saved.Edited[i] == null)
                        saved.Edited[i] = DefaultWasEdited(instance, field, oldDefault);
                    takesOldValue = !saved.Edited[i].Value;
                }
                graph.ReadInto(instance, saved.Schema, takesOldValue ? field : null);
            }
        }

        /// <summary>
        /// Whether the source has another default for a field than it had. One that differs at each
        /// construction, like a serial or random number, is state and not an edit; a second construction
        /// tells the two apart.
        /// </summary>
        static bool DefaultWasEdited(Entity fresh, FieldInfo field, long oldDefault)
        {
            Fingerprint newDefault = Fingerprint.Of(field.GetValue(fresh));
            if (newDefault.Hash == oldDefault)
                return false;

            try
            {
                object second = DefaultInstance.Read<object>(fresh.script, field.GetValue);
                return newDefault.Matches(second);
            }
            catch (Exception)
            {
                // The constructor needs a real entity, so there is no second value to compare.
                return true;
            }
        }
    }
}
