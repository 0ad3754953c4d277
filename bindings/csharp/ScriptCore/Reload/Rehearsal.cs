using System;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting {
    /// <summary>
    /// Compiles, on the thread that prepares a reload, what the swap and the next frame would otherwise compile on the
    /// game's thread. It must run none of the scripts' code.
    /// </summary>
    static class Rehearsal {
        static readonly Type[] Parts = {
            typeof(Entry), typeof(Instances), typeof(ScriptClass), typeof(Invoker), typeof(Callable), typeof(Functions),
            typeof(Snapshot), typeof(GraphReader), typeof(GraphWriter), typeof(SavedTypes), typeof(Shape), typeof(Statics),
            typeof(Fingerprint), typeof(Primitives), typeof(TypeNames), typeof(Outgoing), typeof(Incoming), typeof(Members),
            typeof(Engine), typeof(Entity), typeof(Scratch),
        };

        internal static void OfCore() {
            foreach (Type part in Parts) {
                RuntimeHelpers.RunClassConstructor(part.TypeHandle);
                foreach (MemberInfo member in part.GetMembers(Members.Instance | Members.Static)) {
                    var method = member as MethodBase;
                    if (method != null && !method.ContainsGenericParameters) Stubs.AddressOf(method);
                }
            }
            Stubs.CallFor(false, typeof(void));
            Stubs.LoopFor(typeof(void), typeof(float));

            // A round trip compiles the generic collections that the real one uses.
            var writer = new GraphWriter();
            writer.Write(new object[] { new Entity(0), Vector3.One, "", 0f, LogLevel.Info, new System.Collections.Generic.List<int> { 0 } });
            System.IO.MemoryStream bytes = writer.Finish();
            var reader = new GraphReader(bytes);
            reader.Read();
            reader.Finish();
        }

        internal static void OfScripts() {
            // Mono runs a static constructor when it compiles a method that needs one; .NET does not.
            bool safe = Type.GetType("Mono.Runtime") == null ||
                !Assemblies.Types.Exists(type => type.Name[0] != '<' && type.TypeInitializer != null);
            foreach (ScriptClass script in ScriptClass.All) script.Rehearse(compile: safe);
        }
    }
}
