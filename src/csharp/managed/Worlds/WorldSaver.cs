using System;
using System.Collections;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Writes C#'s part of a saved world; <see cref="Kinds"/> describes it. An instance is a node of its
    /// class, which besides its fields has <c>$defaults</c>, <c>$awaits</c>, <c>$blamed</c> if a fault in a
    /// handler has silenced it, and <c>$emptied</c> if it has lost its references for want of memory.
    /// </summary>
    sealed unsafe class WorldSaver
    {
        readonly GraphBuilder graph;
        readonly ValueWriter writer;
        readonly Dictionary<ScriptClass, WorldItem> defaults = new Dictionary<ScriptClass, WorldItem>();

        WorldSaver(GraphBuilder graph, Constants constants)
        {
            this.graph = graph;
            writer = new ValueWriter(graph, constants);
        }

        /// <summary>The graph is on the scratch stack.</summary>
        internal static WorldGraph Save(SaveWorldRequest* request)
        {
            using (var graph = new GraphBuilder())
            {
                var constants = new Constants();
                var statics = new StaticsSaver(constants);
                var saver = new WorldSaver(graph, constants);

                // The instances get their nodes first, so that no reference makes one for them.
                List<WorldItem> roots = saver.WriteInstances(request->Instances);
                roots.Insert(0, statics.Write(saver.writer));
                for (int i = 0; i < request->Coroutines.Length; i++)
                    roots.Add(saver.WriteCoroutine(request->Coroutines.Start[i]));
                for (int i = 0; i < request->Functions.Length; i++)
                    roots.Add(saver.WriteFunction(request->Functions.Start[i]));
                saver.writer.WritePending();

                roots.ForEach(graph.AddItem);
                return graph.Finish(graph.End(Kinds.List));
            }
        }

        List<WorldItem> WriteInstances(SlotSlice slots)
        {
            var nodes = new List<WorldItem>();
            for (int i = 0; i < slots.Length; i++)
            {
                Entity instance = Instances.At(slots.Start[i]);
                if ((object)instance == null)
                    nodes.Add(graph.Lost("an instance whose constructor has failed"));
                else
                    nodes.Add(writer.Remember(instance, graph.Reserve()));
            }
            for (int i = 0; i < slots.Length; i++)
            {
                if (nodes[i].Kind == WorldItemKind.Node)
                    WriteInstance(Instances.At(slots.Start[i]), nodes[i]);
            }
            return nodes;
        }

        void WriteInstance(Entity instance, WorldItem node)
        {
            ObjectShape shape = Shapes.OfScript(instance.script);
            if (!defaults.TryGetValue(instance.script, out WorldItem ofClass))
                defaults[instance.script] = ofClass = WriteDefaults(shape);

            shape.WriteFields(writer, instance);
            graph.AddEntry("$defaults", ofClass);
            graph.AddFlag("$blamed", instance.wasBlamedAsSubscriber);
            graph.AddFlag(
                "$emptied",
                InstanceState.Emptied.Count > 0 && InstanceState.Emptied.Contains(instance)
            );
            if (instance.awaitContext != null)
                AddAwaits(graph, instance);
            graph.End(node, shape.Kind);
        }

        WorldItem WriteDefaults(ObjectShape shape)
        {
            FieldDefaults known = FieldDefaults.Of(shape.Type);
            for (int i = 0; i < shape.Fields.Length; i++)
            {
                if (known.TryGet(shape.Fields[i], out object value))
                    graph.AddEntry(shape.Names[i], writer.ItemOf(value, shape.Fields[i].FieldType));
            }
            return graph.End(Kinds.Defaults);
        }

        /// <summary>Names the async methods that wait on behalf of an instance, or of none.</summary>
        internal static void AddAwaits(GraphBuilder graph, Entity owner)
        {
            string[] methods = PendingAwaits.NamesOf(owner);
            if (methods.Length > 0)
                graph.AddEntry("$awaits", graph.Lost("a pending await in " + string.Join(" and ", methods)));
        }

        WorldItem WriteCoroutine(long token)
        {
            if (!CoroutineRunner.All.TryGetValue(token, out CoroutineBody body))
                return graph.Lost("a coroutine that a reload has ended");

            FirstCall call = body.FirstCall;
            WorldItem function = call == null ? Items.Nil : WriteCallee(call);
            foreach (IEnumerator iterator in body.Stack)
                graph.AddItem(writer.ItemOf(iterator, typeof(IEnumerator)));
            graph.AddEntry("$name", graph.Text(body.Name));
            graph.AddFlag("$main", body.IsMain);
            graph.AddUnlessNil("$awaits", writer.ItemOf(body.Awaited, typeof(object)));
            graph.AddUnlessNil("$calls", function);
            graph.AddUnlessNil("$arguments", writer.ItemOf(call?.Arguments, typeof(object[])));
            return graph.End(Kinds.Coroutine);
        }

        WorldItem WriteCallee(FirstCall call)
        {
            if (call.Function.Bound != null)
                return writer.ItemOf(call.Function.Bound, typeof(Delegate));
            var method = (System.Reflection.MethodInfo)call.Overload.Method;
            if (!MethodNames.CanName(method))
                return graph.Lost("a call of " + method.Name);
            MethodNames.Write(writer, method);
            return graph.End(Kinds.Method);
        }

        WorldItem WriteFunction(long token)
        {
            if (!Functions.Delegates.TryGetValue(token, out Callable function))
                return Items.Nil;
            graph.AddEntry("$delegate", writer.ItemOf(function.Bound, typeof(Delegate)));
            graph.AddFlag("$listens", function.IsListener);
            return graph.End(Kinds.Function);
        }
    }
}
