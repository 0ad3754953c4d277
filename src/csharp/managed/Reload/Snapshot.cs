using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// All the state of the scripts, saved by the old code and restored by the new: statics, delegates that
    /// the engine holds, coroutines and instances, in that order.
    /// </summary>
    static unsafe class Snapshot
    {
        /// <summary>Written in place of a hash for a field that no longer holds its default.</summary>
        internal const long NotDefault = 0;

        /// <summary>The bytes are on the scratch stack.</summary>
        internal static ByteSlice Save()
        {
            var graph = new GraphWriter();
            // The first word is to say where the instances start, so that they can be restored without the
            // rest.
            graph.Out.Write(0);
            StaticState.Save(graph);
            SaveFunctions(graph);
            SaveCoroutines(graph);
            int instancesStart = graph.Position;
            InstanceState.Save(graph);
            MemoryStream stream = graph.Finish();

            byte* bytes = Scratch.Allocate(stream.Length);
            Marshal.Copy(stream.GetBuffer(), 0, (IntPtr)bytes, (int)stream.Length);
            *(int*)bytes = instancesStart;
            return new ByteSlice(bytes, stream.Length);
        }

        /// <summary>
        /// Restores the instances in <paramref name="slots"/>, which have just been constructed, and from the
        /// latest snapshot all the rest too. Gives the names of what was reset.
        /// </summary>
        internal static List<string> Restore(ByteSlice snapshot, SlotSlice slots, bool latest)
        {
            var wantedSlots = new HashSet<int>();
            for (int i = 0; i < slots.Length; i++)
                wantedSlots.Add((int)slots.Start[i]);

            var graph = new GraphReader(Incoming.Bytes(snapshot));
            int instancesStart = graph.In.ReadInt32();

            var deferred = new List<Action>();
            if (latest)
            {
                StaticState.Restore(graph, deferred);
                RestoreFunctions(graph);
                RestoreCoroutines(graph, deferred);
            }
            graph.In.BaseStream.Position = instancesStart;
            InstanceState.Restore(graph, wantedSlots);
            graph.Finish();

            // Statics are stored last, to undo what the constructors that ran for the reload did to them.
            // Coroutines wait too, since only now is it known whether their iterators are whole.
            foreach (Action action in deferred)
                action();
            return new List<string>(graph.Resets);
        }

        /// <summary>
        /// Writes the hash of a field's default if the field still holds that, or else
        /// <see cref="NotDefault"/>; and then the value. The new code can so tell when to apply an edited
        /// default.
        /// </summary>
        internal static void SaveField(GraphWriter graph, object value, Fingerprint fieldDefault)
        {
            graph.Out.Write(fieldDefault.Matches(value) ? fieldDefault.Hash : NotDefault);
            graph.Write(value);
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
            int count = graph.In.ReadInt32();
            for (int i = 0; i < count; i++)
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

        static void SaveCoroutines(GraphWriter graph)
        {
            graph.Out.Write(CoroutineRunner.All.Count);
            foreach (KeyValuePair<long, CoroutineBody> entry in CoroutineRunner.All)
            {
                CoroutineBody body = entry.Value;
                graph.Out.Write(entry.Key);
                graph.Out.Write(body.Name);
                // One that has yet to make its first call holds a closure over the old code, and cannot be
                // carried.
                bool canBeCarried = body.FirstCall == null;
                graph.Out.Write(canBeCarried);
                graph.Write(body.Awaited);
                graph.Out.Write(body.Stack.Count);
                foreach (IEnumerator iterator in body.Stack)
                    graph.Write(iterator);
            }
        }

        static void RestoreCoroutines(GraphReader graph, List<Action> deferred)
        {
            int count = graph.In.ReadInt32();
            for (int i = 0; i < count; i++)
            {
                long number = graph.In.ReadInt64();
                var body = new CoroutineBody();
                body.Name = graph.In.ReadString();
                bool canBeCarried = graph.In.ReadBoolean();
                body.Awaited = graph.Read();
                int depth = graph.In.ReadInt32();
                for (int level = 0; level < depth; level++)
                    body.Stack.Add(graph.Read() as IEnumerator);

                deferred.Add(() =>
                {
                    bool isWhole = body.Awaited != GraphReader.Lost && body.Stack.TrueForAll(graph.IsWhole);
                    if (canBeCarried && isWhole)
                        CoroutineRunner.All[number] = body;
                    else
                        graph.Resets.Add("the coroutine " + body.Name);
                });
            }
        }
    }
}
