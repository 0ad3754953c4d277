using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>The part of a <see cref="Snapshot"/> that holds the delegates which the engine has.</summary>
    static class HeldFunctions
    {
        /// <summary>
        /// From the preamble until the snapshot has been restored: the old numbers, by <see cref="KeyOf"/>.
        /// </summary>
        static Dictionary<string, long> oldNumbers;

        /// <summary>For the same time: the numbers of the delegates that listen to events.</summary>
        static HashSet<long> oldListeners;

        /// <summary>
        /// Writes the numbers of the delegates that the new code's constructors could make again: those to a
        /// static method or to a method of an instance. Those of the listeners follow.
        /// </summary>
        internal static void SaveNumbers(GraphWriter graph)
        {
            foreach (KeyValuePair<long, Callable> function in Functions.Delegates)
            {
                Delegate bound = function.Value.Bound;
                long? slot = SlotOf(bound);
                if (slot == null)
                    continue;
                graph.Out.Write(function.Key);
                graph.Out.Write(slot.Value);
                graph.WriteType(bound.GetType());
                graph.WriteMethod(bound.Method);
            }
            graph.Out.Write((long)Protocol.NoFunction);

            foreach (Callable function in Functions.Delegates.Values)
            {
                if (function.IsListener)
                    graph.Out.Write(function.Number);
            }
            graph.Out.Write((long)Protocol.NoFunction);
        }

        internal static void ReadNumbers(GraphReader graph)
        {
            oldNumbers = new Dictionary<string, long>();
            while (true)
            {
                long number = graph.In.ReadInt64();
                if (number == Protocol.NoFunction)
                    break;
                long slot = graph.In.ReadInt64();
                Type type = graph.Types.ReadName();
                MethodInfo method = graph.Types.ReadMethod();
                if (type != null && method != null)
                    oldNumbers[KeyOf(slot, type, method)] = number;
            }

            oldListeners = new HashSet<long>();
            for (long number; (number = graph.In.ReadInt64()) != Protocol.NoFunction; )
                oldListeners.Add(number);
        }

        /// <summary>
        /// A constructor may emit an event before the listeners have been restored. They miss that one, but
        /// must not end as if they were lost. This gives null for any other function.
        /// </summary>
        internal static Callable StandInForListener(long number) =>
            oldListeners?.Contains(number) == true
                ? new Callable(new Action(() => { }), number) { IsListener = true }
                : null;

        /// <summary>
        /// The number that an equal delegate has in the snapshot which is yet to be restored, or null.
        /// </summary>
        internal static long? NumberBeforeReload(Delegate function)
        {
            long? slot = oldNumbers == null ? null : SlotOf(function);
            if (
                slot != null
                && oldNumbers.TryGetValue(
                    KeyOf(slot.Value, function.GetType(), function.Method),
                    out long number
                )
            )
                return number;
            return null;
        }

        /// <summary>
        /// The slot of a delegate's instance, NoSlot if it needs no object, and null for any other.
        /// </summary>
        static long? SlotOf(Delegate function)
        {
            object target = function.Target;
            if (TypeNames.IsEmitted(function.Method) || function.GetInvocationList().Length > 1)
                return null;
            if (target is Entity instance && instance.Attached)
                return instance.slot;
            // Roslyn puts the lambdas that capture nothing in one object of this class.
            return target == null || target.GetType().Name == "<>c" ? Protocol.NoSlot : (long?)null;
        }

        static string KeyOf(long slot, Type type, MethodInfo method) =>
            slot + " " + type.TypeHandle.Value + " " + method.DeclaringType.TypeHandle.Value + " " + method;

        internal static void Save(GraphWriter graph)
        {
            graph.Out.Write(Functions.Delegates.Count);
            foreach (KeyValuePair<long, Callable> function in Functions.Delegates)
            {
                graph.Out.Write(function.Key);
                graph.Out.Write(function.Value.Holds);
                graph.Out.Write(function.Value.Name);
                graph.Write(function.Value.Bound);
            }
        }

        /// <summary>Only once the graph is complete is it known whether a lambda has its variables.</summary>
        internal static void Restore(GraphReader graph, List<Action> deferred)
        {
            HashSet<long> listeners = oldListeners;
            oldNumbers = null;
            oldListeners = null;
            for (int left = graph.In.ReadInt32(); left > 0; left--)
            {
                long number = graph.In.ReadInt64();
                long holds = graph.In.ReadInt64();
                string name = graph.In.ReadString();
                object value = graph.Read();
                deferred.Add(() =>
                {
                    Loss loss = graph.Damaged.LossOf(value);
                    bool isListener = listeners.Contains(number);
                    string use = isListener ? " that listens to an event (" : " that the engine holds (";
                    if (loss == null)
                        Functions.Hold(number, (Delegate)value, holds).IsListener |= isListener;
                    else
                        graph.Resets.Add("a function of " + name + use + loss.Why + ")");
                });
            }
        }
    }
}
