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

        /// <summary>What the first instance's fields held when its constructor ended, in the order of its shape.</summary>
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

        /// <summary>Three values for each script, then for each static class; see <c>Order::Discover</c> in protocol.rs.</summary>
        internal static List<object> Discover()
        {
            Assemblies.Index();
            Statics.Index();
            var classes = new List<ScriptClass>();
            var reply = new List<object>();
            Action<Type, object> describe = (type, hasUpdate) =>
                reply.AddRange(
                    new[]
                    {
                        type.FullName.Replace('+', '.'),
                        Assemblies.Scripts.IndexOf(type.Assembly),
                        hasUpdate,
                    }
                );
            foreach (Type type in Assemblies.Types)
            {
                if (!type.IsSubclassOf(typeof(Entity)) || type.IsAbstract || type.ContainsGenericParameters)
                    continue;
                var script = new ScriptClass(type);
                classes.Add(script);
                bool unfit = script.onUpdate == null && Functions.HasMethod(type, "OnUpdate");
                describe(
                    type,
                    unfit
                        ? "OnUpdate must be an instance method that takes a float or nothing"
                        : (object)(script.onUpdate != null)
                );
            }
            foreach (Type type in Assemblies.Types)
                if (
                    type.IsAbstract
                    && type.IsSealed
                    && !type.ContainsGenericParameters
                    && !type.FullName.Contains("<")
                )
                    describe(type, null);
            All = classes.ToArray();
            return reply;
        }

        /// <summary>Runs the constructor on an allocated object.</summary>
        internal void Construct(Entity instance)
        {
            if (constructor == null)
                throw new EngineException(
                    Status.Script,
                    Type.FullName + " needs a constructor with no parameters"
                );
            if (construct == null)
                construct = new Invoker(constructor);
            construct.Call(instance, null, null);
            if (Defaults == null)
                Defaults = Array.ConvertAll(
                    Shape.Of(Type).Fields,
                    field => Fingerprint.Of(field.GetValue(instance))
                );
        }

        internal void Rehearse(Precompiler precompiler)
        {
            if (constructor != null)
                construct = new Invoker(constructor);
            precompiler.Add(constructor);
            precompiler.Add(onUpdate);
            Array.ForEach(Functions.InstanceMethods(Type, "OnReload"), precompiler.Add);
        }

        internal void Update(uint* roster, int count, float dt)
        {
            if (loop == null)
            {
                updateCode = Stubs.AddressOf(onUpdate);
                loop = Stubs.LoopFor(onUpdate);
            }
            loop(Instances.Slots, (IntPtr)roster, (IntPtr)(roster + count), updateCode, dt);
        }

        /// <summary>The same, with <see cref="Blame"/> told of each instance.</summary>
        internal void UpdateInTurns(uint* roster, int count, float dt)
        {
            for (uint* entry = roster; entry < roster + count; entry++)
            {
                // An entry that is to be passed over is no slot.
                Entity instance = Instances.At(*entry);
                if ((object)instance == null)
                    continue;
                Blame.BeginTurn(instance);
                Update(entry, 1, dt);
                Blame.EndTurn();
            }
        }
    }
}
