using System.Collections;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>The body of one task.</summary>
    sealed class CoroutineBody
    {
        /// <summary>The iterators that it is inside, the innermost last.</summary>
        internal readonly List<IEnumerator> Stack = new List<IEnumerator>();

        /// <summary>A coroutine or a task whose end it waits for, or an event.</summary>
        internal object Awaited;

        /// <summary>The call that its first step makes, if it was started from a function.</summary>
        internal FirstCall FirstCall;
        internal bool IsMain;
        internal string Name;
    }

    /// <summary>A call that has yet to be made, with arguments that fit the overload.</summary>
    sealed class FirstCall
    {
        internal readonly Callable Function;
        internal readonly Invoker Overload;
        internal readonly object[] Arguments;

        internal FirstCall(Callable function, Invoker overload, object[] arguments)
        {
            Function = function;
            Overload = overload;
            Arguments = arguments;
        }

        internal object Make() => Function.Invoke(Overload, null, Arguments);
    }
}
