using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// All the state of the scripts, saved by the old code and restored by the new: statics, delegates that
    /// the engine holds, coroutines and instances. A short preamble goes ahead of it, with what the new code
    /// must know before any of it runs.
    /// </summary>
    static unsafe class Snapshot
    {
        /// <summary>The bytes are on the scratch stack.</summary>
        internal static ByteSlice SavePreamble()
        {
            var graph = new GraphWriter();
            HeldFunctions.SaveNumbers(graph);
            StaticConstructors.Save(graph);
            return ToScratch(graph.Finish());
        }

        /// <summary>Throws if a static constructor fails.</summary>
        internal static void RunPreamble(ByteSlice preamble)
        {
            var graph = new GraphReader(Incoming.Bytes(preamble));
            HeldFunctions.ReadNumbers(graph);
            StaticConstructors.Run(graph);
        }

        /// <summary>The bytes are on the scratch stack.</summary>
        internal static ByteSlice Save()
        {
            // The first three words are to say where the parts start, since they are read in another order,
            // and not all of them are read from an older snapshot.
            var graph = new GraphWriter();
            graph.Out.Write(new byte[3 * sizeof(int)]);
            var statics = new StaticsWriter(graph);

            int workStart = graph.Position;
            HeldFunctions.Save(graph);
            SaveCoroutines(graph);
            PostedWork.Save(graph);
            PendingResults.Save(graph);
            SaveAwaits(graph);

            int instancesStart = graph.Position;
            InstanceState.Save(graph);
            graph.WriteObjects();

            int staticsStart = graph.Position;
            statics.WriteIndex();
            MemoryStream stream = graph.Finish();

            stream.Position = 0;
            graph.Out.Write(staticsStart);
            graph.Out.Write(workStart);
            graph.Out.Write(instancesStart);
            return ToScratch(stream);
        }

        static ByteSlice ToScratch(MemoryStream stream)
        {
            byte* bytes = Scratch.Allocate(stream.Length);
            Marshal.Copy(stream.GetBuffer(), 0, (IntPtr)bytes, (int)stream.Length);
            return new ByteSlice(bytes, stream.Length);
        }

        /// <summary>
        /// Restores the instances in <paramref name="slots"/>, which have just been constructed, and from the
        /// latest snapshot all the rest too. Gives what was reset, and why.
        /// </summary>
        internal static List<string> Restore(ByteSlice snapshot, SlotSlice slots, bool latest)
        {
            var wantedSlots = new HashSet<int>();
            for (int i = 0; i < slots.Length; i++)
                wantedSlots.Add((int)slots.Start[i]);

            var graph = new GraphReader(Incoming.Bytes(snapshot));
            int staticsStart = graph.In.ReadInt32();
            int workStart = graph.In.ReadInt32();
            int instancesStart = graph.In.ReadInt32();

            graph.Position = staticsStart;
            var statics = new StaticState(graph, latest);
            var deferred = new List<Action>();
            if (latest)
            {
                statics.ReadValues();
                deferred.Add(statics.StoreValues);
                graph.Position = workStart;
                HeldFunctions.Restore(graph, deferred);
                RestoreCoroutines(graph, deferred);
                PostedWork.Restore(graph, deferred);
                PendingResults.Restore(graph);
                NameAwaits(graph);
            }
            graph.Position = instancesStart;
            InstanceState.Restore(graph, wantedSlots);
            graph.Finish();

            foreach (Action action in deferred)
                action();
            return new List<string>(graph.Resets);
        }

        static void SaveAwaits(GraphWriter graph)
        {
            HashSet<string> names = PendingAwaits.Names();
            graph.Out.Write(names.Count);
            foreach (string name in names)
                graph.Out.Write(name);
        }

        static void NameAwaits(GraphReader graph)
        {
            for (int left = graph.In.ReadInt32(); left > 0; left--)
                graph.Resets.Add(
                    "the await in " + graph.In.ReadString() + " (an await never resumes in new code)"
                );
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

                // Only once the graph is complete is it known whether the iterators have their variables.
                deferred.Add(() =>
                {
                    string why = (body.Awaited as Loss)?.Why;
                    if (!canBeCarried)
                        why = "it had yet to start";
                    else if (!body.Stack.TrueForAll(graph.Damaged.IsWhole))
                        why = "its method has changed, or it has lost a variable";

                    if (why == null)
                        CoroutineRunner.All[number] = body;
                    else
                        graph.Resets.Add("the coroutine " + body.Name + " (" + why + ")");
                });
            }
        }
    }
}
