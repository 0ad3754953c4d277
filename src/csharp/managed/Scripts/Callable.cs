using System;
using System.Collections;
using System.Reflection;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>What the engine can call: the overloads of one name, or a delegate.</summary>
    sealed unsafe class Callable
    {
        internal readonly string Name;

        /// <summary>The delegate, if this is one.</summary>
        internal readonly Delegate Bound;

        /// <summary>How often the delegate has been given to the runtime, and not released.</summary>
        internal long Holds;
        readonly Invoker[] overloads;

        internal Callable(MethodInfo[] methods)
        {
            Name = Members.SourceName(methods[0]);
            overloads = Array.ConvertAll(methods, method => new Invoker(method));
        }

        internal Callable(Delegate bound)
            : this(new[] { bound.GetType().GetMethod("Invoke") })
        {
            Name = NameOf(bound);
            Bound = bound;
        }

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

        /// <summary>The results are on the scratch stack.</summary>
        internal void Call(Entity instance, Value* arguments, int count, out ValueSlice results)
        {
            // The fast path, which allocates nothing.
            if (Bound == null)
            {
                foreach (Invoker overload in overloads)
                {
                    if (!overload.TakesDirectly(arguments, count))
                        continue;
                    Value* result = overload.Call(instance, arguments);
                    results.Start = result;
                    results.Length = result == null ? 0 : 1;
                    return;
                }
            }
            CallByReflection(instance, Incoming.ToObjects(arguments, count), out results);
        }

        void CallByReflection(Entity instance, object[] arguments, out ValueSlice results)
        {
            Invoker chosen = Choose(ref arguments);
            object result = Invoke(chosen, instance, arguments);

            results = default(ValueSlice);
            // An iterator starts as a coroutine, but a sequence is a value like any other.
            if (result is IEnumerator && !(result is IEnumerable))
                Coroutine.Start((IEnumerator)result, 0, instance);
            else if (result is Task)
                GameThreadQueue.Observe((Task)result, instance);
            else if (Conversion.IsTuple(chosen.Result))
                results = Outgoing.Values(Conversion.TupleItems(result));
            else if (chosen.Result != typeof(void))
                results = Outgoing.Values(new[] { result });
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
