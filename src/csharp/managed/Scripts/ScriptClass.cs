using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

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

        /// <summary>Fills <see cref="All"/>, and describes each script and then each static class.</summary>
        internal static ClassDescriptionSlice Discover()
        {
            Assemblies.Index();
            Initializers.Index();
            Statics.Index();
            All = Assemblies.Types.FindAll(IsScriptClass).ConvertAll(type => new ScriptClass(type)).ToArray();
            List<Type> staticClasses = Assemblies.Types.FindAll(IsStaticClass);

            int count = All.Length + staticClasses.Count;
            var classes = (ClassDescription*)Scratch.Allocate((long)count * sizeof(ClassDescription));
            for (int i = 0; i < All.Length; i++)
                classes[i] = Describe(All[i].Type, All[i].DescribeUpdate(), isStatic: false);
            for (int i = 0; i < staticClasses.Count; i++)
                classes[All.Length + i] = Describe(staticClasses[i], UpdateMethod.Absent, isStatic: true);
            return new ClassDescriptionSlice(classes, count);
        }

        static bool IsScriptClass(Type type) =>
            type.IsSubclassOf(typeof(Entity)) && !type.IsAbstract && !type.ContainsGenericParameters;

        static bool IsStaticClass(Type type) =>
            type.IsAbstract
            && type.IsSealed
            && !type.ContainsGenericParameters
            && !type.FullName.Contains("<")
            && !type.IsDefined(typeof(CompilerGeneratedAttribute), inherit: false);

        static ClassDescription Describe(Type type, UpdateMethod update, bool isStatic) =>
            new ClassDescription
            {
                Name = Outgoing.Text(type.FullName.Replace('+', '.')),
                AssemblyIndex = (uint)Assemblies.Scripts.IndexOf(type.Assembly),
                Update = update,
                IsStatic = isStatic,
            };

        UpdateMethod DescribeUpdate()
        {
            if (onUpdate != null)
                return UpdateMethod.Present;
            return Functions.HasMethod(Type, "OnUpdate") ? UpdateMethod.Unsuitable : UpdateMethod.Absent;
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
            construct.Call(instance, arguments: null);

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
        internal void UpdateTracked(RosterEntrySlice roster, float dt)
        {
            for (uint* entry = roster.Start; entry < roster.Start + roster.Length; entry++)
            {
                // An entry with the skip bit is larger than any slot, so no instance is found for it.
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
