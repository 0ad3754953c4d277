using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A function that lives in another language. This object holds one of its reference counts.
    /// </summary>
    sealed class ForeignFunction
    {
        /// <summary>
        /// A handle has one object for as long as that lives, so that its delegates are equal and <c>-=</c>
        /// finds what <c>+=</c> has added.
        /// </summary>
        static readonly Dictionary<long, WeakReference> byHandle = new Dictionary<long, WeakReference>();

        internal readonly long Handle;

        internal ForeignFunction(long handle)
        {
            Handle = handle;
            Register();
        }

        ~ForeignFunction()
        {
            // At a reload, a copy in the new code takes the count over. It is not released twice, since what
            // replaced code posts is never run.
            GameThreadQueue.Post(null, handle => Release((long)handle), Handle);
        }

        /// <summary>The object of a handle, or null if it has none.</summary>
        internal static ForeignFunction Find(long handle) =>
            byHandle.TryGetValue(handle, out WeakReference known) ? (ForeignFunction)known.Target : null;

        internal void Register() => byHandle[Handle] = new WeakReference(this);

        static void Release(long handle)
        {
            if (Find(handle) == null)
                byHandle.Remove(handle);
            ScriptServices.ReleaseFunction(handle);
        }

        /// <summary>Whether a delegate may be made of a method of this class.</summary>
        internal static bool IsCallOrAdapter(MethodInfo method) =>
            method.Name == nameof(Invoke)
            || method.Name.StartsWith("Action", StringComparison.Ordinal)
            || method.Name.StartsWith("Func", StringComparison.Ordinal);

        internal object Invoke(params object[] arguments)
        {
            object result = ScriptCalls.Invoke(Handle, arguments);
            GC.KeepAlive(this);
            return result;
        }

        R InvokeAndConvert<R>(params object[] arguments) => (R)Conversion.To(typeof(R), Invoke(arguments));

        // Functions.Adapt finds these by name: the kind of delegate, and its number of parameters.
        internal void Action0() => Invoke();

        internal void Action1<A>(A a) => Invoke(new object[] { a });

        internal void Action2<A, B>(A a, B b) => Invoke(a, b);

        internal void Action3<A, B, C>(A a, B b, C c) => Invoke(a, b, c);

        internal void Action4<A, B, C, D>(A a, B b, C c, D d) => Invoke(a, b, c, d);

        internal R Func0<R>() => InvokeAndConvert<R>();

        internal R Func1<A, R>(A a) => InvokeAndConvert<R>(new object[] { a });

        internal R Func2<A, B, R>(A a, B b) => InvokeAndConvert<R>(a, b);

        internal R Func3<A, B, C, R>(A a, B b, C c) => InvokeAndConvert<R>(a, b, c);

        internal R Func4<A, B, C, D, R>(A a, B b, C c, D d) => InvokeAndConvert<R>(a, b, c, d);
    }
}
