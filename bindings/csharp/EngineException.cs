using System;
using Plait.Hosting;

namespace Plait
{
    /// <summary>The engine, or a script that was called through it, refused or failed.</summary>
    public sealed class EngineException : Exception
    {
        internal readonly Status Status;

        // Where the failure was, when that is not where this is thrown.
        internal string File;
        internal string Traceback;
        internal long Line;

        internal EngineException(Status status, string message)
            : base(message)
        {
            Status = status;
        }
    }
}
