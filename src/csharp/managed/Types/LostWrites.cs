using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Warns of the writes that the weaver could not make reach the engine, once for each place.
    /// </summary>
    static class LostWrites
    {
        /// <summary>It is its own lock.</summary>
        static readonly HashSet<(string, int, string)> warned = new HashSet<(string, int, string)>();

        internal static void Warn(string file, int line, string message)
        {
            lock (warned)
            {
                if (!warned.Add((file, line, message)))
                    return;
            }
            Log.Warn(Failures.PathOf(file) + (line > 0 ? ":" + line : "") + ": " + message);
        }
    }
}
