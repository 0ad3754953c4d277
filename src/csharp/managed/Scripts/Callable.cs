using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>What the engine can call: the overloads of one name, or a delegate.</summary>
    sealed unsafe class Callable
    {
        /// <summary>All the delegates of a type are called in the same way.</summary>
        static readonly Dictionary<Type, Invoker[]> byDelegateType = new Dictionary<Type, Invoker[]>();

        /// <summary>The delegate, if this is one.</summary>
        internal readonly Delegate Bound;

        /// <summary>What Rust knows the delegate by.</summary>
        internal readonly long Number;

        /// <summary>How often the delegate has been given to the runtime, and not released.</summary>
        internal long Holds;

        /// <summary>
        /// Whether the delegate listens to an event, and so may take fewer arguments than it gets.
        /// </summary>
        internal bool IsListener;

        readonly Invoker[] overloads;

        /// <summary>No overload has too few parameters for this many arguments.</summary>
        readonly int alwaysTaken = int.MaxValue;

        // Once a stub has called the first overload or the delegate's method, each call tries that at once.
        CallStub stub;
        IntPtr code;
        object delegateTarget;

        internal Callable(MethodInfo[] methods)
            : this(Array.ConvertAll(methods, method => new Invoker(method, methods.Length > 1))) { }

        internal Callable(Delegate bound, long number)
            : this(InvokerOf(bound.GetType()))
        {
            Bound = bound;
            Number = number;
        }

        Callable(Invoker[] overloads)
        {
            this.overloads = overloads;
            foreach (Invoker overload in overloads)
                alwaysTaken = Math.Min(alwaysTaken, overload.Most);
        }

        static Invoker[] InvokerOf(Type delegateType)
        {
            if (!byDelegateType.TryGetValue(delegateType, out Invoker[] invoker))
            {
                invoker = new[] { new Invoker(delegateType.GetMethod("Invoke")) };
                byDelegateType[delegateType] = invoker;
            }
            return invoker;
        }

        internal Invoker FirstOverload => overloads[0];

        internal string Name => Bound != null ? NameOf(Bound) : Members.SourceName(overloads[0].Method);

        internal static string NameOf(Delegate function)
        {
            MethodInfo method = function.Method;
            if (method.DeclaringType == null)
                return method.Name;
            // Mono's compiler puts the name of a lambda's method only in that of its closure.
            bool isNameless = method.Name.StartsWith("<>", StringComparison.Ordinal);
            return isNameless && Members.IsGenerated(method.DeclaringType)
                ? Members.SourceName(method.DeclaringType)
                : Members.SourceName(method);
        }

        /// <summary>How many of the first arguments it gets, in a call that may drop the others.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal int CountTaken(int given) => given <= alwaysTaken ? given : MostTaken(given);

        int MostTaken(int given)
        {
            int most = -1;
            foreach (Invoker overload in overloads)
            {
                if (overload.Fewest <= given)
                    most = Math.Max(most, Math.Min(given, overload.Most));
            }
            return most < 0 ? given : most;
        }

        /// <summary>The overload that a stub can call with these arguments, or null.</summary>
        Invoker DirectFor(Value* arguments, int count)
        {
            foreach (Invoker overload in overloads)
            {
                if (overload.HasPlainResult && overload.TakesDirectly(arguments, count))
                    return Bound == null || IsPlainDelegate() ? overload : null;
            }
            return null;
        }

        /// <summary>Whether calling the delegate is the same as calling its method by address.</summary>
        bool IsPlainDelegate()
        {
            MethodInfo method = Bound.Method;
            if (TypeNames.IsEmitted(method) || !Assemblies.IsScript(method.DeclaringType.Assembly))
                return false;
            bool needsTypeArguments =
                method.IsGenericMethod || (method.IsStatic && method.DeclaringType.IsGenericType);
            return !needsTypeArguments
                && !method.IsVirtual
                && (method.IsStatic || (Bound.Target != null && !method.DeclaringType.IsValueType))
                && overloads[0].HasSignatureOf(method)
                && Bound.GetInvocationList().Length == 1;
        }

        /// <summary>The same for the loop over a roster, which can also watch a task.</summary>
        internal Invoker DirectForRoster(Value* arguments, int count)
        {
            Invoker first = overloads[0];
            bool isAsync = overloads.Length == 1 && !first.HasPlainResult && first.ReturnsTask;
            return isAsync && first.TakesDirectly(arguments, count) ? first : DirectFor(arguments, count);
        }

        /// <summary>The results are on the scratch stack.</summary>
        internal void Call(Entity instance, Value* arguments, int count, out ValueSlice results)
        {
            if (IsListener)
                count = CountTaken(count);
            if (stub != null)
            {
                Value* result = overloads[0].HasResult ? Scratch.Values(1) : null;
                results.Start = result;
                results.Length = result == null ? 0 : 1;
                if (stub(delegateTarget ?? instance, code, (IntPtr)arguments, count, (IntPtr)result))
                    return;
            }
            ChooseAndCall(instance, arguments, count, out results);
        }

        /// <summary>The same, but it drops the results.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal void Notify(Entity instance, Value* arguments, int count)
        {
            if (
                stub == null
                || !stub(delegateTarget ?? instance, code, (IntPtr)arguments, count, IntPtr.Zero)
            )
                ChooseAndNotify(instance, arguments, count);
        }

        void ChooseAndCall(Entity instance, Value* arguments, int count, out ValueSlice results)
        {
            Invoker direct = DirectFor(arguments, count);
            if (direct == null)
            {
                CallByReflection(instance, arguments, count, out results);
                return;
            }
            Value* result = direct.HasResult ? Scratch.Values(1) : null;
            CallDirectly(direct, instance, arguments, count, result);
            results = new ValueSlice(result, result == null ? 0 : 1);
        }

        void ChooseAndNotify(Entity instance, Value* arguments, int count)
        {
            Invoker direct = DirectFor(arguments, count);
            if (direct != null)
            {
                CallDirectly(direct, instance, arguments, count, null);
                return;
            }
            object[] fitted = Incoming.ToObjects(arguments, count);
            Invoker chosen = Choose(ref fitted);
            GoesOnByItself(Invoke(chosen, instance, fitted), instance);
        }

        void CallDirectly(Invoker overload, Entity instance, Value* arguments, int count, Value* result)
        {
            if (overload != overloads[0])
            {
                overload.Call(instance, arguments, result);
                return;
            }
            MethodBase method = Bound?.Method ?? overload.Method;
            code = Stubs.AddressOf(method);
            delegateTarget = Bound?.Target;
            stub = overload.StubFor(method.IsStatic);
            stub(delegateTarget ?? instance, code, (IntPtr)arguments, count, (IntPtr)result);
        }

        void CallByReflection(Entity instance, Value* arguments, int count, out ValueSlice results)
        {
            object[] fitted = Incoming.ToObjects(arguments, count);
            Invoker chosen = Choose(ref fitted);
            object result = Invoke(chosen, instance, fitted);

            results = default(ValueSlice);
            if (GoesOnByItself(result, instance))
                return;
            if (Conversion.IsTuple(chosen.Result))
                results = Outgoing.Values(Conversion.TupleItems(result));
            else if (chosen.HasResult)
                results = Outgoing.Values(new[] { result });
        }

        /// <summary>
        /// Starts an iterator as a coroutine, or watches a task for its failure. Any other result is a value,
        /// and so is a sequence.
        /// </summary>
        internal static bool GoesOnByItself(object result, Entity instance)
        {
            if (result is IEnumerator && !(result is IEnumerable))
                Coroutine.Start((IEnumerator)result, 0, instance);
            else if (result is Task)
                GameThreadQueue.Observe((Task)result, instance);
            else
                return false;
            return true;
        }

        /// <summary>
        /// The first overload that the arguments fit, which are replaced by the converted ones.
        /// </summary>
        internal Invoker Choose(ref object[] arguments)
        {
            EngineException reported = null;
            foreach (Invoker overload in overloads)
            {
                try
                {
                    arguments = overload.Fit(arguments);
                    return overload;
                }
                catch (EngineException refusal)
                {
                    // The most useful refusal is that of an overload with the right number of parameters.
                    if (reported == null || overload.Method.GetParameters().Length == arguments.Length)
                        reported = refusal;
                }
            }
            throw reported;
        }

        /// <summary>A <c>ValueTask</c> comes back as a task.</summary>
        internal object Invoke(Invoker overload, Entity instance, object[] fitted)
        {
            object result = overload.Method.Invoke(Bound ?? (object)instance, fitted);
            return overload.AsTask == null ? result : overload.AsTask.Invoke(result, null);
        }
    }
}
