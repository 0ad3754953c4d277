using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A concrete subclass of <see cref="Entity"/>.</summary>
    sealed unsafe class ScriptClass
    {
        internal static ScriptClass[] All;

        internal readonly Type Type;

        /// <summary>
        /// What the first instance's fields held when its constructor ended, in the order of its schema.
        /// </summary>
        internal Fingerprint[] Defaults;

        readonly ConstructorInfo constructor;
        readonly MethodInfo onUpdate;
        Invoker construct;
        UpdateLoop loop;
        IntPtr updateCode;

        internal ScriptClass(Type type)
        {
            Type = type;
            constructor = type.GetConstructor(Members.Instance, null, Type.EmptyTypes, null);
            onUpdate = Array.Find(Functions.InstanceMethods(type, "OnUpdate"), Stubs.FitsLoop);
        }

        /// <summary>
        /// Three values for each script, then for each static class; see <c>Order::Discover</c> in
        /// protocol.rs.
        /// </summary>
        internal static List<object> Discover()
        {
            Assemblies.Index();
            Statics.Index();

            var classes = new List<ScriptClass>();
            var reply = new List<object>();
            foreach (Type type in Assemblies.Types)
            {
                if (!type.IsSubclassOf(typeof(Entity)) || type.IsAbstract || type.ContainsGenericParameters)
                    continue;
                var script = new ScriptClass(type);
                classes.Add(script);
                AddDescription(reply, type, script.DescribeUpdate());
            }
            foreach (Type type in Assemblies.Types)
            {
                if (IsStaticClass(type))
                    AddDescription(reply, type, update: null);
            }

            All = classes.ToArray();
            return reply;
        }

        static bool IsStaticClass(Type type) =>
            type.IsAbstract
            && type.IsSealed
            && !type.ContainsGenericParameters
            && !type.FullName.Contains("<");

        static void AddDescription(List<object> reply, Type type, object update)
        {
            reply.Add(type.FullName.Replace('+', '.'));
            reply.Add(Assemblies.Scripts.IndexOf(type.Assembly));
            reply.Add(update);
        }

        /// <summary>
        /// Whether the script has an <c>OnUpdate</c>, or else a text that says what is wrong with it.
        /// </summary>
        object DescribeUpdate()
        {
            if (onUpdate == null && Functions.HasMethod(Type, "OnUpdate"))
                return "OnUpdate must be an instance method that takes a float or nothing";
            return onUpdate != null;
        }

        /// <summary>Runs the constructor on an allocated object.</summary>
        internal void Construct(Entity instance)
        {
            if (constructor == null)
            {
                throw new EngineException(
                    Status.Script,
                    Type.FullName + " needs a constructor with no parameters"
                );
            }

            if (construct == null)
                construct = new Invoker(constructor);
            construct.Call(instance, arguments: null, reply: null);

            if (Defaults == null)
            {
                Defaults = Array.ConvertAll(
                    TypeSchema.Of(Type).Fields,
                    field => Fingerprint.Of(field.GetValue(instance))
                );
            }
        }

        /// <summary>Queues the methods that a reload and the next frame will call.</summary>
        internal void PrepareForReload(ScriptPreJit preJit)
        {
            if (constructor != null)
                construct = new Invoker(constructor);
            preJit.Add(constructor);
            preJit.Add(onUpdate);
            foreach (MethodInfo onReload in Functions.InstanceMethods(Type, "OnReload"))
                preJit.Add(onReload);
        }

        /// <summary>Calls <c>OnUpdate</c> on the instance in each slot of a roster.</summary>
        internal void Update(uint* roster, int count, float dt)
        {
            if (loop == null)
            {
                updateCode = Stubs.AddressOf(onUpdate);
                loop = Stubs.LoopFor(onUpdate);
            }
            loop(Instances.Slots, (IntPtr)roster, (IntPtr)(roster + count), updateCode, dt);
        }

        /// <summary>The same, with <see cref="LeakDetector"/> told of each instance.</summary>
        internal void UpdateTracked(uint* roster, int count, float dt)
        {
            for (uint* entry = roster; entry < roster + count; entry++)
            {
                // An entry that is to be passed over has its top bit set, so no instance is found for it.
                Entity instance = Instances.At(*entry);
                if ((object)instance == null)
                    continue;
                LeakDetector.BeginCall(instance);
                Update(entry, 1, dt);
                LeakDetector.EndCall();
            }
        }
    }
}
