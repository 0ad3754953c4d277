using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// One load of a saved world. Its constructor makes all the objects apart from the running world, and may
    /// refuse; <see cref="Install"/> then only has to put them in.
    /// </summary>
    sealed unsafe class WorldLoad
    {
        /// <summary>The load that is under way, or null.</summary>
        internal static WorldLoad Current;

        readonly LoadReport report = new LoadReport();
        readonly StaticsLoader statics;
        readonly List<Entity> instances = new List<Entity>();
        readonly List<ScriptClass> scripts = new List<ScriptClass>();

        /// <summary>Each is a <see cref="CoroutineBody"/> or a <see cref="Loss"/>.</summary>
        readonly List<object> coroutines = new List<object>();

        /// <summary>Null for each that is gone.</summary>
        readonly List<Delegate> functions = new List<Delegate>();
        readonly List<bool> functionsListen = new List<bool>();

        /// <summary>
        /// The root's items are the shared state, the instances, the coroutines and the functions.
        /// </summary>
        internal WorldLoad(BeginLoadRequest* request)
        {
            var graph = new LoadedGraph(request->Graph);
            var reader = new ValueReader(graph, report);
            var roots = new WorldNode(graph, (int)request->Graph.Root);

            int next = 1;
            for (int i = 0; i < request->Instances.Length; i++, next++)
                MakeInstance(reader, request->Instances.Start[i], roots.ItemAt(next));
            statics = new StaticsLoader(reader, roots.ItemAt(0));
            for (int i = 0; i < request->CoroutineCount; i++, next++)
                coroutines.Add(ReadCoroutine(reader, graph.NodeOf(roots.ItemAt(next), Kinds.Coroutine)));
            for (; next < roots.ItemCount; next++)
                ReadFunction(reader, roots.ItemAt(next));
            reader.CompleteAll();

            for (int i = 0; i < instances.Count; i++)
                ApplyEditedDefaults(reader, instances[i], scripts[i], roots.ItemAt(1 + i));
            for (int i = 0; i < coroutines.Count; i++)
            {
                if (
                    coroutines[i] is CoroutineBody body
                    && body.Stack.Exists(each => report.IsDamaged(each, reader.Budget))
                )
                    coroutines[i] = new Loss("it has lost a variable");
            }
        }

        void MakeInstance(ValueReader reader, LoadedInstance saved, WorldItem state)
        {
            ScriptClass script = ScriptClass.All[saved.ClassIndex];
            ObjectShape shape = Shapes.OfScript(script);
            reader.Budget.SpendStep();
            reader.Budget.SpendBytes(shape.Bytes);
            var instance = (Entity)shape.Allocate(report);
            instance.id = saved.Entity;
            instance.slot = saved.Slot;
            instances.Add(instance);
            scripts.Add(script);

            if (state.Kind == WorldItemKind.Lost)
            {
                foreach (FieldInfo field in shape.Fields)
                    FieldDefaults.Give(report, instance, field, isNew: true);
                return;
            }
            WorldNode node = reader.Graph.NodeOf(state, shape.Kind);
            reader.Adopt(node, shape, instance);
            if (node.Has("$emptied"))
                report.OnInstall.Add(() => InstanceState.Emptied.Add(instance));
            if (node.Has("$blamed"))
                report.OnInstall.Add(() => Subscribers.Silence(instance));
        }

        /// <summary>
        /// A field that still held its default gets the new one, if a patch has edited that.
        /// </summary>
        void ApplyEditedDefaults(ValueReader reader, Entity instance, ScriptClass script, WorldItem state)
        {
            if (state.Kind == WorldItemKind.Lost)
                return;
            WorldNode node = reader.Graph.NodeOf(state);
            WorldNode defaults = reader.Graph.NodeOf(node.Get("$defaults"), Kinds.Defaults);
            ObjectShape shape = Shapes.OfScript(script);
            int[] oldDefaults = shape.EntriesByField(reader, defaults);
            int[] values = shape.EntriesByField(reader, node);
            for (int i = 0; i < values.Length; i++)
            {
                if (values[i] < 0 || oldDefaults[i] < 0)
                    continue;
                WorldItem old = defaults.ValueAt(oldDefaults[i]);
                if (old.Kind == WorldItemKind.Node || !Items.AreSame(old, node.ValueAt(values[i])))
                    continue;

                FieldInfo field = shape.Fields[i];
                if (!FieldDefaults.Of(shape.Type).TryGet(field, out object fresh))
                    FieldDefaults.Give(report, instance, field, isNew: true);
                else if (Storage.TypeFor(field.FieldType) == field.FieldType)
                    field.SetValue(instance, fresh);
            }
        }

        object ReadCoroutine(ValueReader reader, WorldNode node)
        {
            var body = new CoroutineBody { Name = node.Text("$name"), IsMain = node.Has("$main") };
            for (int i = 0; i < node.ItemCount; i++)
            {
                object iterator = reader.Read(node.ItemAt(i), typeof(IEnumerator));
                if (iterator is Loss)
                    return iterator == ValueReader.NotSaved
                        ? new Loss("its iterator could not be saved")
                        : iterator;
                body.Stack.Add((IEnumerator)iterator ?? throw node.Damaged("has no iterator"));
            }

            body.Awaited = reader.Read(node.Get("$awaits"), typeof(object));
            if (body.Awaited is Loss)
                return new Loss("it was waiting for a Task");
            if (!(body.Awaited == null || body.Awaited is Coroutine || body.Awaited is ScriptEventBase))
                throw node.Damaged("waits for something that never ends");

            if (!node.Has("$calls"))
                return body;
            Callable function = ReadCallee(reader, node.Get("$calls"));
            object arguments = reader.Read(node.Get("$arguments"), typeof(object[]));
            if (function == null || arguments is Loss)
                return new Loss("its function is gone");
            body.FirstCall = new FirstCall(function, function.FirstOverload, (object[])arguments);
            return body;
        }

        /// <summary>Null if it is gone.</summary>
        static Callable ReadCallee(ValueReader reader, WorldItem item)
        {
            if (item.Kind != WorldItemKind.Node || reader.Graph.NodeOf(item).Kind != Kinds.Method)
                return reader.Read(item, typeof(Delegate)) is Delegate bound
                    ? new Callable(bound, Protocol.NoFunction)
                    : null;
            MethodInfo method = MethodNames.Read(reader, reader.Graph.NodeOf(item));
            bool isOfGame =
                method != null && method.IsStatic && Assemblies.IsScript(method.DeclaringType.Assembly);
            return isOfGame ? new Callable(new[] { method }) : null;
        }

        void ReadFunction(ValueReader reader, WorldItem item)
        {
            object function = null;
            bool listens = false;
            if (item.Kind != WorldItemKind.Nil)
            {
                WorldNode node = reader.Graph.NodeOf(item, Kinds.Function);
                function = reader.Read(node.Get("$delegate"), typeof(Delegate));
                listens = node.Has("$listens");
                if (function is Loss loss)
                    report.Note(DescribeFunction(reader, node, listens), loss);
            }
            functions.Add(function as Delegate);
            functionsListen.Add(listens);
        }

        static string DescribeFunction(ValueReader reader, WorldNode node, bool listens)
        {
            WorldItem function = node.Get("$delegate");
            bool isNamed = function.Kind == WorldItemKind.Node && reader.Graph.NodeOf(function).Has("$class");
            string owner = isNamed ? " of " + reader.Graph.NodeOf(function).Text("$class").Split('$')[0] : "";
            return "a function" + owner + (listens ? " that listens to an event" : " that the engine holds");
        }

        /// <summary>The reply is on the scratch stack.</summary>
        internal InstalledWorld Install()
        {
            Instances.Replace(instances, scripts);
            InstanceState.Emptied.Clear();
            CoroutineRunner.All.Clear();
            NextEmit.ForgetAll();
            PendingAwaits.AbandonSince(0);
            Snapshots.ForgetWhatIsStale();

            statics.Install();
            report.OnInstall.ForEach(action => action());
            report.Finalizable.ForEach(GC.ReRegisterForFinalize);
            return new InstalledWorld
            {
                Coroutines = InstallCoroutines(),
                Functions = InstallFunctions(),
                Unfinished = ListUnfinished(),
                Warnings = Outgoing.Texts(report.Warnings()),
            };
        }

        InstalledCoroutineSlice InstallCoroutines()
        {
            var all = (InstalledCoroutine*)
                Scratch.Allocate((long)coroutines.Count * sizeof(InstalledCoroutine));
            for (int i = 0; i < coroutines.Count; i++)
            {
                all[i].Token = coroutines[i] is CoroutineBody body ? CoroutineRunner.Add(body) : 0;
                all[i].Loss = Outgoing.Text((coroutines[i] as Loss)?.Why ?? "");
            }
            return new InstalledCoroutineSlice(all, coroutines.Count);
        }

        FunctionNumberSlice InstallFunctions()
        {
            var numbers = (long*)Scratch.Allocate((long)functions.Count * sizeof(long));
            for (int i = 0; i < functions.Count; i++)
            {
                Callable held = functions[i] == null ? null : Functions.Hold(functions[i]);
                if (held != null)
                    held.IsListener = functionsListen[i];
                numbers[i] = held?.Number ?? Protocol.NoFunction;
            }
            return new FunctionNumberSlice(numbers, functions.Count);
        }

        /// <summary>For each object that needs its constructor, its slot if it is an instance.</summary>
        OptionalSlotSlice ListUnfinished()
        {
            List<LoadReport.Unfinished> objects = report.UnfinishedObjects;
            var slots = (long*)Scratch.Allocate((long)objects.Count * sizeof(long));
            for (int i = 0; i < objects.Count; i++)
                slots[i] = Instances.SlotOf(objects[i].Owner as Entity);
            return new OptionalSlotSlice(slots, objects.Count);
        }

        // The rest gives those objects' fields their defaults.

        Rehearsal rehearsal;
        readonly List<Action> assignments = new List<Action>();

        /// <summary>
        /// The constructor runs on the object itself, so that a default may use <c>this</c>.
        /// </summary>
        internal void MakeDefaults(int index)
        {
            if (rehearsal == null)
                rehearsal = new Rehearsal(report.UnfinishedObjects.ConvertAll(each => each.Owner));
            object owner = report.UnfinishedObjects[index].Owner;
            ConstructorInfo constructor = owner
                .GetType()
                .GetConstructor(Members.Instance, null, Type.EmptyTypes, null);

            // Entity's constructor takes the id from one that is no instance.
            if (owner is Entity entity && !entity.Attached)
            {
                ulong id = entity.id;
                assignments.Add(() => entity.id = id);
            }
            constructor.Invoke(owner, null);

            foreach (FieldInfo field in report.UnfinishedObjects[index].Fields)
            {
                object value = field.GetValue(owner);
                assignments.Add(() => field.SetValue(owner, value));
            }
        }

        /// <summary>Ends the load, whether or not it has been installed.</summary>
        internal static void End()
        {
            WorldLoad load = Current;
            Current = null;
            load?.rehearsal?.Dispose();
            load?.assignments.ForEach(assign => assign());
        }
    }
}
