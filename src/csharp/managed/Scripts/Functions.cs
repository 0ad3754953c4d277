using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The functions that Rust knows by number. A method's number is negative and good until the next reload;
    /// a delegate's is positive and good until released.
    /// </summary>
    static unsafe class Functions
    {
        static readonly List<Callable> methods = new List<Callable>();
        static readonly Dictionary<string, long> statics = new Dictionary<string, long>();

        [GameState]
        internal static readonly Dictionary<long, Callable> Delegates = new Dictionary<long, Callable>();

        /// <summary>
        /// A cache of those by the low bits of their numbers, since an event may call thousands. Its length
        /// is a power of two.
        /// </summary>
        static Callable[] recent = new Callable[64];

        /// <summary>
        /// Equal delegates have one number, so that the engine can tell that they are the same.
        /// </summary>
        [GameState]
        static readonly Dictionary<Delegate, long> numbers = new Dictionary<Delegate, long>(
            new DelegateComparer()
        );

        /// <summary>
        /// Compares as <c>==</c> does. Mono's own hash of a delegate is that of its target, which is a
        /// script's code and may change.
        /// </summary>
        sealed class DelegateComparer : IEqualityComparer<Delegate>
        {
            public bool Equals(Delegate a, Delegate b) => a.GetType() == b.GetType() && a.Equals(b);

            public int GetHashCode(Delegate function) =>
                RuntimeHelpers.GetHashCode(function.Target) ^ function.Method.Name.GetHashCode();
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static Callable At(long number)
        {
            // The first method has the number -1, whose complement is 0.
            return number < 0 ? methods[(int)~number] : RequireDelegate(number);
        }

        static Callable RequireDelegate(long number) =>
            FindDelegate(number)
            ?? throw new EngineException(
                Status.NotFound,
                "this function did not survive a reload of its script"
            );

        /// <summary>Null if a reload has lost it.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static Callable FindDelegate(long number)
        {
            Callable[] cache = recent;
            Callable cached = cache[(int)number & (cache.Length - 1)];
            return cached != null && cached.Number == number ? cached : LookUpDelegate(number);
        }

        static Callable LookUpDelegate(long number)
        {
            // Coroutines take numbers too, so those of the delegates are spread out.
            const int PlacesForEach = 4;
            if (!Delegates.TryGetValue(number, out Callable found))
                return HeldFunctions.StandInForListener(number);
            while (recent.Length < PlacesForEach * Delegates.Count)
                recent = new Callable[2 * recent.Length];
            return recent[(int)number & (recent.Length - 1)] = found;
        }

        /// <summary>For when a snapshot has replaced the delegates.</summary>
        internal static void ForgetRecent() => Array.Clear(recent, 0, recent.Length);

        /// <summary>Gives a method a number. Null has none.</summary>
        internal static long Add(Callable method)
        {
            if (method == null)
                return Protocol.NoFunction;
            methods.Add(method);
            return -methods.Count;
        }

        /// <summary>The methods of a name, private and inherited ones too, the most derived first.</summary>
        static MethodInfo[] Named(Type type, string name, BindingFlags kind)
        {
            // Reflection is not asked for them by name, since .NET would remember every name that a script
            // makes up.
            var found = new List<MethodInfo>();
            for (; type != null && type != typeof(Entity) && type != typeof(object); type = type.BaseType)
            {
                foreach (MethodInfo method in type.GetMethods(kind))
                {
                    if (method.Name == name && !method.ContainsGenericParameters && !method.IsAbstract)
                        found.Add(method);
                }
            }
            return found.ToArray();
        }

        internal static MethodInfo[] InstanceMethods(Type type, string name) =>
            Named(type, name, Members.Instance);

        internal static bool HasMethod(Type type, string name) =>
            Named(type, name, Members.Instance | Members.Static).Length > 0;

        /// <summary>Takes <c>Namespace.Class.Method</c>, with dots before nested classes too.</summary>
        internal static long FindStatic(string name)
        {
            if (statics.TryGetValue(name, out long number))
                return number;

            int dot = name.LastIndexOf('.');
            string owner = name.Substring(0, Math.Max(dot, 0));
            Type type = Assemblies.Types.FindLast(candidate => candidate.FullName.Replace('+', '.') == owner);
            MethodInfo[] overloads = Named(type, name.Substring(dot + 1), Members.Static);
            if (overloads.Length == 0)
                return Protocol.NoFunction;
            return statics[name] = Add(new Callable(overloads));
        }

        /// <summary>Adds holds on a delegate's number. Each needs a <see cref="Release"/>.</summary>
        internal static Callable Hold(long number, Delegate function, long holds)
        {
            if (!Delegates.TryGetValue(number, out Callable held))
            {
                held = new Callable(function, number);
                Delegates[number] = held;
            }
            held.Holds += holds;
            numbers[held.Bound] = number;
            return held;
        }

        /// <summary>Adds one hold on a delegate, which gets a number if it has none.</summary>
        internal static Callable Hold(Delegate function)
        {
            if (!numbers.TryGetValue(function, out long number))
                number = HeldFunctions.NumberBeforeReload(function) ?? Engine.NewToken();
            return Hold(number, function, holds: 1);
        }

        internal static void Release(long number)
        {
            if (!Delegates.TryGetValue(number, out Callable held))
                return;
            held.Holds--;
            if (held.Holds > 0)
                return;

            Delegates.Remove(number);
            recent[(int)number & (recent.Length - 1)] = null;
            // An edit may have made two delegates equal, and then only one of them is listed.
            if (numbers.TryGetValue(held.Bound, out long listed) && listed == number)
                numbers.Remove(held.Bound);
        }

        /// <summary>Each number once for every hold on it. They are on the scratch stack.</summary>
        internal static FunctionNumberSlice Holds()
        {
            var holds = new List<long>();
            foreach (KeyValuePair<long, Callable> held in Delegates)
            {
                for (long left = held.Value.Holds; left > 0; left--)
                    holds.Add(held.Key);
            }

            var start = (long*)Scratch.Allocate((long)holds.Count * sizeof(long));
            for (int i = 0; i < holds.Count; i++)
                start[i] = holds[i];
            return new FunctionNumberSlice(start, holds.Count);
        }

        /// <summary>The runtime's handle for a delegate.</summary>
        internal static long Export(Delegate function)
        {
            var foreign = function.Target as ForeignFunction;
            if (foreign != null && function.GetInvocationList().Length == 1)
                return foreign.Handle;

            long number = Hold(function).Number;
            return ScriptServices.WrapDelegate(number, owner: Instances.SlotOf(function.Target as Entity));
        }

        /// <summary>A delegate for the runtime's handle: the very one, if it came from C#.</summary>
        internal static Delegate Import(long handle)
        {
            ForeignFunction known = ForeignFunction.Find(handle);
            if (known != null)
                return new Function(known.Invoke);

            long own = ScriptServices.ImportFunction(handle);
            if (own != Protocol.NoFunction)
                return At(own).Bound;
            return new Function(new ForeignFunction(handle).Invoke);
        }

        /// <summary>
        /// Another language's function as a delegate of any type, such as <c>Func&lt;int, bool&gt;</c>.
        /// </summary>
        internal static Delegate Adapt(Type type, Delegate function)
        {
            var foreign = function.Target as ForeignFunction;
            if (foreign == null || type.BaseType != typeof(MulticastDelegate))
                return null;

            MethodInfo invoke = type.GetMethod("Invoke");
            var takes = new List<Type>(Stubs.ParametersOf(invoke));
            bool returns = invoke.ReturnType != typeof(void);

            // The adapters are ordinary methods and not generated code, so that a reload can carry the
            // delegate.
            string adapterName = (returns ? "Func" : "Action") + takes.Count;
            MethodInfo adapter = typeof(ForeignFunction).GetMethod(adapterName, Members.Instance);
            if (adapter == null || takes.Exists(parameter => parameter.IsByRef || parameter.IsPointer))
                return null;

            if (returns)
                takes.Add(invoke.ReturnType);
            if (takes.Count > 0)
                adapter = adapter.MakeGenericMethod(takes.ToArray());
            return Delegate.CreateDelegate(type, foreign, adapter, throwOnBindFailure: false);
        }
    }
}
