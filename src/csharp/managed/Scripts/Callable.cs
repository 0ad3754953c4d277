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
        readonly Invoker[] overloads;

        internal Callable(MethodInfo[] methods)
        {
            Name = Members.SourceName(methods[0]);
            overloads = Array.ConvertAll(methods, method => new Invoker(method));
        }

        internal Callable(Delegate bound)
            : this(new[] { bound.GetType().GetMethod("Invoke") })
        {
            Name = bound.Method.DeclaringType == null ? bound.Method.Name : Members.SourceName(bound.Method);
            Bound = bound;
        }

        internal void Call(Entity instance, Value* arguments, int count, Request* reply)
        {
            if (Bound == null)
            {
                foreach (Invoker overload in overloads)
                {
                    if (!overload.TakesDirectly(arguments, count))
                        continue;
                    overload.Call(instance, arguments, reply);
                    return;
                }
            }
            object[] fitted = Incoming.ToObjects(arguments, count);
            Invoker chosen = Choose(ref fitted);
            object result = Invoke(chosen, instance, fitted);
            if (result is IEnumerator && !(result is IEnumerable))
                Coroutine.Start((IEnumerator)result, 0, instance);
            else if (result is Task)
                Mailbox.Observe((Task)result, instance);
            else if (Conversion.IsTuple(chosen.Result))
                Entry.Reply(reply, Conversion.TupleItems(result));
            else if (chosen.Result != typeof(void))
                Entry.Reply(reply, new[] { result });
        }

        /// <summary>The first overload that the arguments fit, which are replaced by the converted ones.</summary>
        internal Invoker Choose(ref object[] arguments)
        {
            EngineException first = null;
            foreach (Invoker overload in overloads)
            {
                try
                {
                    arguments = overload.Fit(arguments);
                    return overload;
                }
                catch (EngineException refusal)
                {
                    if (first == null || overload.Method.GetParameters().Length == arguments.Length)
                        first = refusal;
                }
            }
            throw first;
        }

        internal object Invoke(Invoker overload, Entity instance, object[] fitted) =>
            overload.Method.Invoke(Bound ?? (object)instance, fitted);
    }
}
