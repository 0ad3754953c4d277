using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>Stands between the library and a script's callback, and makes its exception a fault of its instance.</summary>
    sealed class Shield
    {
        /// <summary>For each object, the shields around its methods.</summary>
        static readonly ConditionalWeakTable<object, Dictionary<Delegate, object>> handlers =
            new ConditionalWeakTable<object, Dictionary<Delegate, object>>();

        readonly Delegate callback;
        readonly Entity owner = Guard.Owner;

        /// <summary>Otherwise an exception on the game's thread goes to whoever made the library call back.</summary>
        readonly bool containsAll;
        Delegate action;

        Shield(Delegate callback, bool containsAll)
        {
            this.callback = callback;
            this.containsAll = containsAll;
        }

        /// <summary>The overload of <c>Run</c> that fits a type of delegate, or null.</summary>
        static class Fitting<T>
        {
            internal static readonly MethodInfo Run = Find();

            static MethodInfo Find()
            {
                MethodInfo invoke = typeof(T).GetMethod("Invoke");
                Type[] takes = Stubs.ParametersOf(invoke);
                MethodInfo run = Array.Find(
                    typeof(Shield).GetMethods(Members.Instance),
                    method =>
                        method.Name == nameof(Shield.Run) && method.GetParameters().Length == takes.Length
                );
                if (invoke.ReturnType != typeof(void) || Array.Exists(takes, type => type.IsByRef))
                    return null;
                return takes.Length == 0 ? run : run?.MakeGenericMethod(takes);
            }
        }

        internal static T Around<T>(T callback, bool containsAll = false)
            where T : class
        {
            if (callback == null || Fitting<T>.Run == null)
                return callback;
            var shield = new Shield((Delegate)(object)callback, containsAll);
            return (T)(object)Delegate.CreateDelegate(typeof(T), shield, Fitting<T>.Run);
        }

        internal static T AroundHandler<T>(T handler)
            where T : class
        {
            var key = (Delegate)(object)handler;
            if (key == null)
                return null;
            Dictionary<Delegate, object> known = handlers.GetOrCreateValue(key.Target ?? handlers);
            lock (known)
            {
                object shielded;
                if (!known.TryGetValue(key, out shielded))
                    known[key] = shielded = Around(handler);
                return (T)shielded;
            }
        }

        void Run() => Call(As<Action>());

        void Run<A>(A a) => Call(() => As<Action<A>>()(a));

        void Run<A, B>(A a, B b) => Call(() => As<Action<A, B>>()(a, b));

        /// <summary>The callback as a type that can be called here. Reflection would wrap its exceptions.</summary>
        T As<T>()
            where T : class =>
            callback as T
            ?? (T)
                (object)(
                    action
                    ?? (
                        action = Delegate.CreateDelegate(
                            typeof(T),
                            callback,
                            callback.GetType().GetMethod("Invoke")
                        )
                    )
                );

        void Call(Action call)
        {
            if (!Engine.OnGameThread)
            {
                OwnThread.Run(owner, call);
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
