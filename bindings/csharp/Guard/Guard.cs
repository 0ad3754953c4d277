using System;
using System.ComponentModel;

namespace Plait.Hosting {
    /// <summary>What rewritten scripts call when a check in their code fires. Not for scripts' own use.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class Guard {
        /// <summary>A new load context has been connected to its runtime. Any thread.</summary>
        internal static void Start() { }

        /// <summary>A call from the runtime is about to return, and its exception, if any, has been described.</summary>
        internal static void Leave() { }

        /// <summary>This code has been replaced, and is about to be unloaded. Any thread.</summary>
        internal static void Retire() { }

        /// <summary>The status for an exception that left a script. It may swap in the exception that is the real cause.</summary>
        internal static Status StatusOf(ref Exception exception) => Status.Script;
    }
}
