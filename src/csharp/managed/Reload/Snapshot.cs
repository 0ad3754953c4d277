using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// All the state of the scripts, saved by the old code and restored by the new: statics, delegates that the
    /// engine holds, coroutines and instances, in that order.
    /// </summary>
    static unsafe class Snapshot
    {
        /// <summary>Instances that lost their references when they ran out of memory. They get the defaults again.</summary>
        internal static readonly HashSet<object> Emptied = new HashSet<object>(new GraphWriter.ByIdentity());

        /// <summary>Replies with the address of the bytes in A, and their number in B.</summary>
        internal static void Save(Request* reply)
        {
            var graph = new GraphWriter();
            graph.Out.Write(0);
            SaveStatics(graph);
            SaveFunctions(graph);
            SaveRoutines(graph);
            int instances = graph.Position;
            foreach (Entity instance in Instances.Slots)
                if ((object)instance != null && !instance.detached)
                    SaveInstance(graph, instance);
            graph.Out.Write(-1);

            MemoryStream stream = graph.Finish();
            byte* bytes = Scratch.Allocate(stream.Length);
            Marshal.Copy(stream.GetBuffer(), 0, (IntPtr)bytes, (int)stream.Length);
            *(int*)bytes = instances;
            reply->A = (long)bytes;
            reply->B = stream.Length;
        }

        /// <summary>
        /// Restores the instances in <paramref name="slots"/>, which have just been constructed, and from the latest
        /// snapshot all the rest too. Gives the names of what was reset.
        /// </summary>
        internal static List<string> Restore(byte* bytes, long length, bool latest, Value* slots, int count)
        {
            var wanted = new HashSet<int>();
            for (int i = 0; i < count; i++)
                wanted.Add((int)slots[i].Bits);
            var copy = new byte[length];
            Marshal.Copy((IntPtr)bytes, copy, 0, copy.Length);
            var graph = new GraphReader(copy);
            var stores = new List<Action>();
            int instances = graph.In.ReadInt32();
            if (latest)
            {
                RestoreStatics(graph, stores);
                RestoreFunctions(graph);
                RestoreRoutines(graph, stores);
            }
            graph.In.BaseStream.Position = instances;
            for (int slot; (slot = graph.In.ReadInt32()) >= 0; )
                RestoreInstance(graph, wanted.Contains(slot) ? Instances.At(slot) : null);
            graph.Finish();
            // Statics come last, to undo what the constructors that ran for the reload did to them.
            foreach (Action store in stores)
                store();
            return new List<string>(graph.Resets);
        }

        /// <summary>A value follows the hash of its default if it still holds that, else zero.</summary>
        static void SaveField(GraphWriter graph, object value, Fingerprint initial)
        {
            graph.Out.Write(initial.Matches(value) ? initial.Hash : 0);
            graph.Write(value);
        }

        static void SaveInstance(GraphWriter graph, Entity instance)
        {
            graph.Out.Write((int)instance.slot);
            graph.WriteType(instance.script.Type);
            Shape shape = Shape.Of(instance.script.Type);
            if (shape.HasFinalizer)
                GC.SuppressFinalize(instance);
            FieldInfo[] fields = shape.Fields;
            bool emptied = Emptied.Count > 0 && Emptied.Contains(instance);
            for (int i = 0; i < fields.Length; i++)
            {
                if (emptied && Members.HoldsReferences(fields[i].FieldType))
                    graph.Out.Write(KeepFresh);
                else
                    SaveField(graph, fields[i].GetValue(instance), instance.script.Defaults[i]);
            }
        }

        /// <summary>In place of a hash, which is odd: no value follows.</summary>
        const long KeepFresh = 2;

        static readonly int EntityFields = Shape.Of(typeof(Entity)).Fields.Length;

        static void RestoreInstance(GraphReader graph, Entity instance)
        {
            SavedType saved = graph.Types.Read();
            bool wanted = (object)instance != null && instance.GetType() == saved.Type;
            for (int i = 0; i < saved.Fields.Length; i++)
            {
                long initial = graph.In.ReadInt64();
                if (initial == KeepFresh)
                    continue;
                FieldInfo field = saved.Fields[i];
                // Entity's own fields come last, and are already right.
                bool skip = !wanted || field == null || i >= saved.Fields.Length - EntityFields;
                if (!skip && initial != 0)
                    skip =
                        saved.Edited[i]
                        ?? (saved.Edited[i] = DefaultWasEdited(instance, field, initial)).Value;
                graph.ReadInto(instance, saved.Shape, skip ? null : field);
            }
        }

        /// <summary>A default that differs at each construction, like a serial or random number, is state.</summary>
        static bool DefaultWasEdited(Entity fresh, FieldInfo field, long old)
        {
            Fingerprint now = Fingerprint.Of(field.GetValue(fresh));
            if (now.Hash == old)
                return false;
            try
            {
                return now.Matches(Sample.Read<object>(fresh.script, field.GetValue));
            }
            catch (Exception)
            {
                return true; // the constructor needs a real entity, so there is no second opinion
            }
        }

        static void SaveStatics(GraphWriter graph)
        {
            List<Type> types = Statics.InUse();
            graph.Out.Write(types.Count);
            foreach (Type type in types)
            {
                FieldInfo[] fields = Statics.FieldsOf(type);
                Fingerprint[] defaults = Statics.DefaultsOf(type) ?? new Fingerprint[fields.Length];
                object[] values = new object[0];
                try
                {
                    values = Array.ConvertAll(fields, field => field.GetValue(null));
                }
                catch (Exception)
                {
                    // Its static constructor failed, so it has no state.
                }
                graph.WriteType(type);
                graph.Out.Write(values.Length);
                for (int i = 0; i < values.Length; i++)
                {
                    graph.WriteFieldName(fields[i]);
                    SaveField(graph, values[i], defaults[i]);
                }
            }
        }

        static void RestoreStatics(GraphReader graph, List<Action> stores)
        {
            for (int types = graph.In.ReadInt32(); types > 0; types--)
            {
                Type type = graph.Types.ReadName();
                FieldInfo[] fields = type != null && Initialize(type, graph) ? Statics.FieldsOf(type) : null;
                Fingerprint[] defaults = fields == null ? null : Statics.DefaultsOf(type);
                for (int count = graph.In.ReadInt32(); count > 0; count--)
                {
                    FieldInfo field = graph.Holder = graph.Types.ReadField(fields);
                    long initial = graph.In.ReadInt64();
                    bool edited =
                        field != null
                        && initial != 0
                        && defaults != null
                        && defaults[Array.IndexOf(fields, field)].Hash != initial;
                    object value = graph.Read(wanted: field != null && !edited);
                    if (field == null || edited)
                        continue;
                    stores.Add(() =>
                    {
                        graph.Holder = field;
                        graph.Store(null, field, value);
                    });
                }
            }
            graph.Holder = null;
        }

        static bool Initialize(Type type, GraphReader graph)
        {
            try
            {
                RuntimeHelpers.RunClassConstructor(type.TypeHandle);
                return true;
            }
            catch (TypeInitializationException)
            {
                graph.Resets.Add("the statics of " + type.Name);
                Engine.Ask(Service.RestartClock);
                return false;
            }
        }

        static void SaveFunctions(GraphWriter graph)
        {
            graph.Out.Write(Functions.Delegates.Count);
            foreach (KeyValuePair<long, Callable> function in Functions.Delegates)
            {
                graph.Out.Write(function.Key);
                graph.Out.Write(function.Value.Name);
                graph.Write(function.Value.Bound);
            }
        }

        static void RestoreFunctions(GraphReader graph)
        {
            for (int count = graph.In.ReadInt32(); count > 0; count--)
            {
                long number = graph.In.ReadInt64();
                string name = graph.In.ReadString();
                var function = graph.Read() as Delegate;
                if (function != null)
                    Functions.Delegates[number] = new Callable(function);
                else
                    graph.Resets.Add("a function of " + name + " that the engine holds");
            }
        }

        static void SaveRoutines(GraphWriter graph)
        {
            graph.Out.Write(Routines.All.Count);
            foreach (KeyValuePair<long, Routine> entry in Routines.All)
            {
                Routine routine = entry.Value;
                graph.Out.Write(entry.Key);
                graph.Out.Write(routine.Name);
                graph.Out.Write(routine.First == null);
                graph.Write(routine.Awaited);
                graph.Out.Write(routine.Stack.Count);
                foreach (IEnumerator iterator in routine.Stack)
                    graph.Write(iterator);
            }
        }

        static void RestoreRoutines(GraphReader graph, List<Action> stores)
        {
            for (int count = graph.In.ReadInt32(); count > 0; count--)
            {
                long number = graph.In.ReadInt64();
                var routine = new Routine { Name = graph.In.ReadString() };
                bool whole = graph.In.ReadBoolean();
                whole &= (routine.Awaited = graph.Read()) != GraphReader.Lost;
                for (int depth = graph.In.ReadInt32(); depth > 0; depth--)
                    routine.Stack.Add(graph.Read() as IEnumerator);
                stores.Add(() =>
                {
                    if (whole && routine.Stack.TrueForAll(graph.IsWhole))
                        Routines.All[number] = routine;
                    else
                        graph.Resets.Add("the coroutine " + routine.Name);
                });
            }
        }
    }
}
