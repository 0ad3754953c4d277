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
        Invoker update;

        /// <summary>The instance methods that have been found.</summary>
        readonly Dictionary<string, Callable> methodsByName = new Dictionary<string, Callable>();

        /// <summary>The same by the runtime's symbol for the name.</summary>
        Callable[] methodsBySymbol = new Callable[0];

        /// <summary>By symbol too: whether the class is known to have no such method.</summary>
        bool[] lacksMethod = new bool[0];

        internal ScriptClass(Type type)
        {
            Type = type;
            constructor = type.GetConstructor(Members.Instance, null, Type.EmptyTypes, null);
            onUpdate = Array.Find(Functions.InstanceMethods(type, "OnUpdate"), CanBeUpdate);
        }

        static bool CanBeUpdate(MethodInfo method)
        {
            Type[] takes = Stubs.ParametersOf(method);
            if (takes.Length == 0)
                return true;
            return takes.Length == 1 && StubParameter.KindOf(takes[0]) == ValueKind.Float;
        }

        /// <summary>It takes the frame's <c>dt</c> or nothing, and the class must have one.</summary>
        internal Invoker OnUpdate => update ?? (update = new Invoker(onUpdate));

        /// <summary>Null if the class has no instance method of this name.</summary>
        internal Callable MethodNamed(string name)
        {
            if (methodsByName.TryGetValue(name, out Callable known))
                return known;
            MethodInfo[] overloads = Functions.InstanceMethods(Type, name);
            return overloads.Length == 0 ? null : methodsByName[name] = new Callable(overloads);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal Callable MethodOf(uint symbol)
        {
            Callable[] known = methodsBySymbol;
            return (symbol < (uint)known.Length ? known[(int)symbol] : null) ?? LookUp(symbol);
        }

        Callable LookUp(uint symbol)
        {
            if (symbol < lacksMethod.Length && lacksMethod[symbol])
                return null;
            SymbolDescription described = ScriptServices.DescribeSymbol(symbol);
            Callable method = MethodNamed(Incoming.Text(described.Name));
            if (!described.IsPermanent)
                return method;

            if (symbol >= methodsBySymbol.Length)
            {
                Array.Resize(ref methodsBySymbol, Math.Max((int)symbol + 1, 2 * methodsBySymbol.Length));
                Array.Resize(ref lacksMethod, methodsBySymbol.Length);
            }
            methodsBySymbol[symbol] = method;
            lacksMethod[symbol] = method == null;
            return method;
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
                NamespaceName = Outgoing.Text(type.Namespace),
                AssemblyIndex = (uint)Assemblies.Scripts.IndexOf(type.Assembly),
                Update = update,
                Order = Members.AttributeOf<ExecutionOrderAttribute>(type)?.Order ?? 0,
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
            construct.Call(instance, arguments: null, result: null);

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
    }
}
