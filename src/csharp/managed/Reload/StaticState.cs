using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>The part of a <see cref="Snapshot"/> that holds static fields.</summary>
    static class StaticState
    {
        internal static void Save(GraphWriter graph)
        {
            List<Type> types = Statics.InUse();
            graph.Out.Write(types.Count);
            foreach (Type type in types)
                SaveClass(graph, type);
        }

        static void SaveClass(GraphWriter graph, Type type)
        {
            FieldInfo[] fields = Statics.FieldsOf(type);
            Fingerprint[] defaults = Statics.DefaultsOf(type) ?? new Fingerprint[fields.Length];
            object[] values = ValuesOf(fields);

            graph.WriteType(type);
            graph.Out.Write(values.Length);
            for (int i = 0; i < values.Length; i++)
            {
                graph.WriteFieldName(fields[i]);
                Snapshot.SaveField(graph, values[i], defaults[i]);
            }
        }

        static object[] ValuesOf(FieldInfo[] fields)
        {
            try
            {
                return Array.ConvertAll(fields, field => field.GetValue(null));
            }
            catch (Exception)
            {
                // The class's static constructor has failed, so it has no state.
                return new object[0];
            }
        }

        /// <summary>
        /// Reads the values, and adds to <paramref name="deferred"/> the actions that store them.
        /// </summary>
        internal static void Restore(GraphReader graph, List<Action> deferred)
        {
            int classCount = graph.In.ReadInt32();
            for (int i = 0; i < classCount; i++)
                RestoreClass(graph, deferred);
            graph.CurrentField = null;
        }

        static void RestoreClass(GraphReader graph, List<Action> deferred)
        {
            // If the class is gone or cannot be initialized, these stay null, and its values are skipped.
            FieldInfo[] fields = null;
            Fingerprint[] defaults = null;
            Type type = graph.Types.ReadName();
            if (type != null && TryToInitialize(type, graph))
            {
                fields = Statics.FieldsOf(type);
                defaults = Statics.DefaultsOf(type);
            }

            int fieldCount = graph.In.ReadInt32();
            for (int i = 0; i < fieldCount; i++)
            {
                FieldInfo field = graph.Types.ReadField(fields);
                graph.CurrentField = field;
                long oldDefault = graph.In.ReadInt64();

                // A field that still held its default keeps the new one, if that has been edited.
                bool takesOldValue = field != null;
                if (takesOldValue && oldDefault != Snapshot.NotDefault && defaults != null)
                    takesOldValue = defaults[Array.IndexOf(fields, field)].Hash == oldDefault;

                object value = graph.Read(wanted: takesOldValue);
                if (takesOldValue)
                    deferred.Add(() => Store(graph, field, value));
            }
        }

        static void Store(GraphReader graph, FieldInfo field, object value)
        {
            graph.CurrentField = field;
            graph.Store(null, field, value);
        }

        static bool TryToInitialize(Type type, GraphReader graph)
        {
            try
            {
                RuntimeHelpers.RunClassConstructor(type.TypeHandle);
                return true;
            }
            catch (TypeInitializationException)
            {
                graph.Resets.Add("the statics of " + type.Name);
                // It may have failed by using up the time limit, which the rest of the reload needs.
                GuardServices.RestartClock();
                return false;
            }
        }
    }
}
