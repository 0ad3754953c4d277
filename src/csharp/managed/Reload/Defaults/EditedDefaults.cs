using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Decides, for one script, which of the fields that still hold their defaults get the new ones. The
    /// answer is the same for all of its instances.
    /// </summary>
    sealed class EditedDefaults
    {
        readonly GraphReader graph;
        readonly SavedType saved;

        // These are by the old code's fields.
        readonly Initializer[] oldInitializers;
        readonly bool?[] isEdited;

        /// <summary>The new fields whose defaults depend on statics. Null until it is needed.</summary>
        FieldInfo[] dependentNewFields;

        /// <summary>Two instances on no entity, constructed now that the statics' values are back.</summary>
        readonly Entity[] samples = new Entity[2];
        bool cannotSample;

        internal static void Write(GraphWriter graph, TypeSchema script)
        {
            foreach (FieldInfo field in script.Fields)
                Initializers.Of(script.Type, field).WriteHashes(graph.Out);
        }

        internal EditedDefaults(GraphReader graph, SavedType saved)
        {
            this.graph = graph;
            this.saved = saved;
            oldInitializers = Array.ConvertAll(saved.Fields, _ => Initializer.ReadHashes(graph.In));
            isEdited = new bool?[saved.Fields.Length];
        }

        /// <summary>Reads or skips the value of a field that held its default, whose hash is given.</summary>
        internal void Restore(Entity instance, int index, long oldDefault)
        {
            FieldInfo field = saved.Fields[index].Target;
            if (isEdited[index] == null)
                isEdited[index] = IsEdited(instance, field, oldInitializers[index], oldDefault);

            if (isEdited[index].Value && !HoldsDefinition(field, index))
            {
                graph.Skip();
                if (DependsOnStatics(field))
                    Refresh(instance, field);
                return;
            }

            graph.CurrentField = field;
            object old = graph.Read();
            object value = graph.Conversions.Fit(old, field.FieldType);
            // Nothing is lost with a default that no longer fits, or with a lambda that has been made again.
            bool isHarmless = value is Loss && (!(old is Loss) || field.GetValue(instance) is Delegate);
            if (!isHarmless)
                graph.Store(instance, field, value);
            graph.CurrentField = null;
        }

        /// <summary>
        /// A field that starts as the first of a table stays that item, whatever is inserted before it.
        /// </summary>
        bool HoldsDefinition(FieldInfo field, int index)
        {
            int? number = graph.PeekObject();
            return number != null
                && graph.Objects.IsRedefined(number.Value)
                && !Initializers.Of(saved.Type, field).IsRewrittenSince(oldInitializers[index]);
        }

        /// <summary>
        /// A default that differs at each construction, like a serial or random number, is state even if its
        /// code was edited. A second construction shows that.
        /// </summary>
        bool IsEdited(Entity instance, FieldInfo field, Initializer old, long oldDefault)
        {
            Initializer initializer = Initializers.Of(saved.Type, field);
            if (
                !initializer.IsEditedSince(
                    old,
                    isComputed: initializer.ReadsWorld || initializer.ReadsVariables
                )
            )
                return false;

            bool isConstant =
                !initializer.ReadsWorld && !initializer.ReadsVariables && !initializer.ReadsObjects;
            object fresh = field.GetValue(
                DependsOnStatics(field) ? Sample(instance, 1) ?? instance : instance
            );
            Fingerprint newDefault = Fingerprint.Of(fresh);
            // A lambda may have taken the place, and so the name, of another.
            if (newDefault.Hash == oldDefault)
                return isConstant && fresh is Delegate;
            if (isConstant && initializer != Initializer.Unknown)
                return true;

            // If the constructor needs a real entity, there is no second value to compare.
            Entity second = Sample(instance, 0);
            return (object)second == null || newDefault.Matches(field.GetValue(second));
        }

        Entity Sample(Entity instance, int index)
        {
            try
            {
                if ((object)samples[index] == null && !cannotSample)
                    samples[index] = DefaultInstance.Read(instance.script, made => made);
            }
            catch (Exception)
            {
                cannotSample = true;
            }
            return samples[index];
        }

        /// <summary>
        /// Whether a field's default is a plain value that is computed from statics. The instance was
        /// constructed before those had been restored.
        /// </summary>
        bool DependsOnStatics(FieldInfo field)
        {
            Initializer initializer = Initializers.Find(saved.Type, field);
            bool isPlain = field.FieldType == typeof(string) || !Members.HoldsReferences(field.FieldType);
            return initializer != null && initializer.ReadsVariables && !initializer.ReadsWorld && isPlain;
        }

        internal void RefreshNewFields(Entity instance)
        {
            if (dependentNewFields == null)
            {
                dependentNewFields = Array.FindAll(
                    saved.Schema.Fields,
                    field =>
                        DependsOnStatics(field) && !Array.Exists(saved.Fields, old => old.Target == field)
                );
            }
            foreach (FieldInfo field in dependentNewFields)
                Refresh(instance, field);
        }

        /// <summary>
        /// Gives such a field the value that it has with the statics as they are, unless it is a serial
        /// number.
        /// </summary>
        void Refresh(Entity instance, FieldInfo field)
        {
            Entity first = Sample(instance, 0);
            Entity second = Sample(instance, 1);
            if (!cannotSample && Equals(field.GetValue(first), field.GetValue(second)))
                field.SetValue(instance, field.GetValue(first));
        }
    }
}
