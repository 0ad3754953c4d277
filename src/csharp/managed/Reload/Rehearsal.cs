using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Compiles, on the thread that prepares a reload, what the swap and the next frame would otherwise compile on the
    /// game's thread. It must run none of the scripts' code.
    /// </summary>
    static unsafe class Rehearsal
    {
        static readonly Type[] Parts =
        {
            typeof(Entry),
            typeof(Instances),
            typeof(ScriptClass),
            typeof(Invoker),
            typeof(Callable),
            typeof(Functions),
            typeof(Snapshot),
            typeof(GraphReader),
            typeof(GraphWriter),
            typeof(SavedTypes),
            typeof(Shape),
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

        /// <summary>Goes through a reload before the scripts do, for the library code that this needs.</summary>
        sealed class Understudy : Entity
        {
            internal object[] props =
            {
                new Entity(0),
                Vector3.One,
                "",
                0f,
                LogLevel.Info,
                new List<int> { 0 },
            };
            internal int serial = ++made;
            static int made;
        }

        internal static void Compile(Type part)
        {
            RuntimeHelpers.RunClassConstructor(part.TypeHandle);
            foreach (MemberInfo member in part.GetMembers(Members.Instance | Members.Static))
            {
                var method = member as MethodBase;
                if (method != null && !method.ContainsGenericParameters)
                    Stubs.AddressOf(method);
            }
        }

        internal static void OfCore()
        {
            Array.ForEach(Parts, Compile);
            Stubs.LoopFor(typeof(void), typeof(float));

            var script = new ScriptClass(typeof(Understudy));
            Instances.Create(0, script, 0);
            Request saved;
            Snapshot.Save(&saved);
            Instances.Destroy(0);
            Instances.Create(0, script, 0);
            var slot = default(Value);
            Entry.Reply(&saved, Snapshot.Restore((byte*)saved.A, saved.B, true, &slot, 1));
            Instances.Destroy(0);
        }

        internal static void OfScripts()
        {
            var precompiler = new Precompiler();
            var types = new HashSet<Type>();
            foreach (ScriptClass script in ScriptClass.All)
            {
                script.Rehearse(precompiler);
                foreach (FieldInfo field in Shape.Of(script.Type).Fields)
                    types.Add(field.FieldType);
            }
            precompiler.Run();

            // Each instantiation of a generic collection has code of its own.
            var writer = new GraphWriter();
            writer.Write(new List<Type>(types).ConvertAll(SampleOf));
            var reader = new GraphReader(writer.Finish().ToArray());
            reader.Read();
            reader.Finish();
        }

        /// <summary>A collection of this type, or null if making one might run a script's code.</summary>
        static object SampleOf(Type type)
        {
            Type[] parts = type.GenericTypeArguments;
            if (
                type.Namespace != "System.Collections.Generic"
                || type.GetConstructor(Type.EmptyTypes) == null
                || Array.Exists(
                    parts,
                    part =>
                        part.IsValueType
                        && !part.IsEnum
                        && (part.IsGenericType || Assemblies.IsScript(part.Assembly))
                )
            )
                return null;
            object sample = Activator.CreateInstance(type);
            object[] items = Array.ConvertAll(
                parts,
                part =>
                    part.IsValueType ? Activator.CreateInstance(part)
                    : part == typeof(string) ? ""
                    : null
            );
            if (sample is IDictionary && items[0] != null)
                ((IDictionary)sample)[items[0]] = items[1];
            Fingerprint.Of(sample);
            return sample;
        }
    }
}
