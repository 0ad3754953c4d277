using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Compiles, on the thread that prepares a reload, what the swap and the next frame would otherwise
    /// compile on the game's thread. It must run none of the scripts' code.
    /// </summary>
    static unsafe class PreJit
    {
        /// <summary>The classes that the swap and the next frame use.</summary>
        static readonly Type[] CoreTypes =
        {
            typeof(CoreEntryPoint),
            typeof(CallHandlers),
            typeof(StateHandlers),
            typeof(ScriptCalls),
            typeof(ScriptServices),
            typeof(Instances),
            typeof(ScriptClass),
            typeof(Invoker),
            typeof(StubParameter),
            typeof(Callable),
            typeof(CallLoops),
            typeof(Functions),
            typeof(Snapshot),
            typeof(InstanceState),
            typeof(StaticState),
            typeof(StaticsWriter),
            typeof(StaticConstructors),
            typeof(HeldFunctions),
            typeof(PendingAwaits),
            typeof(PostedWork),
            typeof(PendingResults),
            typeof(EngineObjects),
            typeof(EngineTypes),
            typeof(EditedDefaults),
            typeof(Initializers),
            typeof(Initializer),
            typeof(Definition),
            typeof(DefinitionLayout),
            typeof(DefinitionRecorder),
            typeof(DefinitionMerge),
            typeof(EntryMatcher),
            typeof(SavedDefinitions),
            typeof(SavedObjects),
            typeof(SavedField),
            typeof(Reachability),
            typeof(SharedValue),
            typeof(Conversions),
            typeof(Arrays),
            typeof(Entries),
            typeof(KeyedCollectionType),
            typeof(DelegateReplica),
            typeof(DamagedClosures),
            typeof(CacheFlags),
            typeof(TableEdits),
            typeof(Replica),
            typeof(Repairs),
            typeof(Internals),
            typeof(InlineArray),
            typeof(Enumerators),
            typeof(TypeShapes),
            typeof(Fallbacks),
            typeof(GraphReader),
            typeof(GraphWriter),
            typeof(SavedTypes),
            typeof(TypeSchema),
            typeof(Statics),
            typeof(Fingerprint),
            typeof(Primitives),
            typeof(TypeNames),
            typeof(Outgoing),
            typeof(Incoming),
            typeof(Members),
            typeof(Engine),
            typeof(Entity),
            typeof(Scratch),
        };

        /// <summary>
        /// A script that goes through a reload before the real ones do, so that the library code for that is
        /// compiled.
        /// </summary>
        sealed class WarmUpScript : Entity
        {
            internal object[] valuesOfEachKind =
            {
                new Entity(0),
                Vector3.One,
                "",
                0f,
                LogLevel.Info,
                new List<int> { 0 },
            };

            /// <summary>
            /// A default that differs in each instance, which takes the reload through its test for an edited
            /// default.
            /// </summary>
            internal int serial = NextSerial();
            static int lastSerial;

            /// <summary>
            /// A table that the constructor changes, and whose entry has a definition of its own.
            /// </summary>
            internal static Dictionary<string, List<int>> table = new Dictionary<string, List<int>>
            {
                { "", new List<int>() },
            };

            static int NextSerial()
            {
                lastSerial++;
                table[lastSerial.ToString()] = null;
                return lastSerial;
            }
        }

        /// <summary>Compiles all the methods of a class that are not generic.</summary>
        internal static void Compile(Type part)
        {
            RuntimeHelpers.RunClassConstructor(part.TypeHandle);
            foreach (MemberInfo member in part.GetMembers(Members.Instance | Members.Static))
            {
                var method = member as MethodBase;
                if (method != null && !method.ContainsGenericParameters && !method.IsAbstract)
                    Stubs.AddressOf(method);
            }
        }

        /// <summary>Compiles ScriptCore, and the library code that it uses in a reload.</summary>
        internal static void CompileCore()
        {
            foreach (Type type in CoreTypes)
                Compile(type);
            Stubs.LoopFor(typeof(void), typeof(float));
            ReloadOneInstance();
        }

        static void ReloadOneInstance()
        {
            var script = new ScriptClass(typeof(WarmUpScript));
            Statics.Initialized(typeof(WarmUpScript));
            Instances.Create(slot: 0, script: script, id: 0);
            Snapshot.RunPreamble(Snapshot.SavePreamble());
            ByteSlice snapshot = Snapshot.Save();
            Instances.Destroy(slot: 0);

            Instances.Create(slot: 0, script: script, id: 0);
            uint slotZero = 0;
            List<string> resets = Snapshot.Restore(snapshot, new SlotSlice(&slotZero, 1), latest: true);
            Outgoing.Texts(resets);
            Instances.Destroy(slot: 0);
            Statics.Forget(typeof(WarmUpScript));
        }

        /// <summary>
        /// Compiles the scripts' constructors and callbacks, and the library code for the collections in
        /// their fields.
        /// </summary>
        internal static void CompileScripts()
        {
            var preJit = new ScriptPreJit();
            var types = new HashSet<Type>();
            foreach (ScriptClass script in ScriptClass.All)
            {
                script.PrepareForReload(preJit);
                foreach (FieldInfo field in TypeSchema.Of(script.Type).Fields)
                    types.Add(field.FieldType);
            }
            preJit.Run();

            // Each instantiation of a generic collection has code of its own.
            var writer = new GraphWriter();
            writer.Write(new List<Type>(types).ConvertAll(ExampleCollection));
            var reader = new GraphReader(writer.Finish().ToArray());
            reader.Read();
            reader.Finish();
        }

        /// <summary>A collection of this type, or null if making one might run a script's code.</summary>
        static object ExampleCollection(Type type)
        {
            bool isCollection = type.Namespace == "System.Collections.Generic";
            if (!isCollection || type.GetConstructor(Type.EmptyTypes) == null)
                return null;
            Type[] arguments = type.GenericTypeArguments;
            if (Array.Exists(arguments, MayBeScriptsStruct))
                return null;

            object collection = Activator.CreateInstance(type);
            object[] items = Array.ConvertAll(arguments, ExampleItem);
            if (collection is IDictionary && items[0] != null)
                ((IDictionary)collection)[items[0]] = items[1];
            Fingerprint.Of(collection);
            return collection;
        }

        /// <summary>A generic struct counts too, since it may contain one of a script's.</summary>
        static bool MayBeScriptsStruct(Type type) =>
            type.IsValueType && !type.IsEnum && (type.IsGenericType || Assemblies.IsScript(type.Assembly));

        static object ExampleItem(Type type) => type == typeof(string) ? "" : Members.ZeroOf(type);
    }
}
