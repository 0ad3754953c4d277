using System;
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
        internal Func<object> FirstCall;
        internal bool IsMain;
        internal string Name;
    }
}
