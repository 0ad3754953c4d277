using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Wraps a callback that a script gives to the class library, and turns its exception into a fault of the
    /// script's instance. On one of the library's threads that exception would end the process.
    /// </summary>
    sealed class ShieldedCallback
    {
        /// <summary>For each object, the wrappers of its methods that handle events.</summary>
        static readonly ConditionalWeakTable<object, Dictionary<Delegate, object>> handlers =
            new ConditionalWeakTable<object, Dictionary<Delegate, object>>();

        readonly Delegate callback;
        readonly Entity owner = Guard.Owner;

        /// <summary>
        /// Whether an exception is caught on the game's thread too. Otherwise it goes to whoever made the
        /// library call back.
        /// </summary>
        readonly bool containsAll;

        /// <summary>The callback as an <c>Action</c>, once that has been needed.</summary>
        Delegate action;

        ShieldedCallback(Delegate callback, bool containsAll)
        {
            this.callback = callback;
            this.containsAll = containsAll;
        }

        /// <summary>
        /// The script's own delegate, if this is a wrapper around one; else the same again.
        /// </summary>
        internal static Delegate Inside(Delegate function) =>
            (function.Target as ShieldedCallback)?.callback ?? function;

        /// <summary>The overload of <c>Run</c> that fits a type of delegate, or null.</summary>
        static class RunMethodFor<T>
        {
            internal static readonly MethodInfo Run = Find();

            static MethodInfo Find()
            {
                MethodInfo invoke = typeof(T).GetMethod("Invoke");
                Type[] takes = Stubs.ParametersOf(invoke);
                if (invoke.ReturnType != typeof(void) || Array.Exists(takes, type => type.IsByRef))
                    return null;

                MethodInfo[] methods = typeof(ShieldedCallback).GetMethods(Members.Instance);
                MethodInfo run = Array.Find(
                    methods,
                    method =>
                        method.Name == nameof(ShieldedCallback.Run)
                        && method.GetParameters().Length == takes.Length
                );
                return takes.Length == 0 ? run : run?.MakeGenericMethod(takes);
            }
        }

        internal static T Around<T>(T callback, bool containsAll = false)
            where T : class
        {
            if (callback == null || RunMethodFor<T>.Run == null)
                return callback;
            var wrapper = new ShieldedCallback((Delegate)(object)callback, containsAll);
            return (T)(object)Delegate.CreateDelegate(typeof(T), wrapper, RunMethodFor<T>.Run);
        }

        /// <summary>
        /// Gives the same wrapper for equal handlers, so that a script can remove one from its event again.
        /// </summary>
        internal static T AroundHandler<T>(T handler)
            where T : class
        {
            var key = (Delegate)(object)handler;
            if (key == null)
                return null;

            // A static method has no target, so the table itself serves as its key.
            Dictionary<Delegate, object> known = handlers.GetOrCreateValue(key.Target ?? handlers);
            lock (known)
            {
                if (!known.TryGetValue(key, out object shielded))
                {
                    shielded = Around(handler);
                    known[key] = shielded;
                }
                return (T)shielded;
            }
        }

        void Run() => Call(As<Action>());

        void Run<A>(A a) => Call(() => As<Action<A>>()(a));

        void Run<A, B>(A a, B b) => Call(() => As<Action<A, B>>()(a, b));

        /// <summary>
        /// The callback as a type that can be called here. Reflection would wrap its exceptions.
        /// </summary>
        T As<T>()
            where T : class
        {
            T direct = callback as T;
            if (direct != null)
                return direct;

            if (action == null)
            {
                MethodInfo invoke = callback.GetType().GetMethod("Invoke");
                action = Delegate.CreateDelegate(typeof(T), callback, invoke);
            }
            return (T)(object)action;
        }

        void Call(Action call)
        {
            if (!Engine.OnGameThread)
            {
                WorkerThread.Run(owner, call);
                return;
            }
            try
            {
                call();
            }
            catch (Exception exception) when (containsAll)
            {
                Guard.Contain(owner, exception);
            }
        }
    }
}
