using System.Diagnostics;

namespace Plait.Hosting
{
    /// <summary>
    /// Bounds the memory and the time that a saved world may ask for. A small file could otherwise have many
    /// large structs, or keys that all collide.
    /// </summary>
    sealed class LoadBudget
    {
        // Many times what a slow machine needs.
        const double LeastSeconds = 10;
        const double SecondsPerItem = 0.0001;

        const int StepsPerLook = 256;

        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly double seconds;
        long bytes;
        int steps;

        internal LoadBudget(long itemCount)
        {
            seconds = LeastSeconds + itemCount * SecondsPerItem;
        }

        internal void SpendBytes(long count)
        {
            bytes += count;
            if (bytes > MemoryGuard.Limit)
                throw new EngineException(
                    Status.Memory,
                    "the saved world's C# objects are larger than the memory limit"
                );
        }

        /// <summary>
        /// The time limit of a call counts anew, for any script's code that is about to run.
        /// </summary>
        internal void SpendStep()
        {
            steps++;
            if (steps % StepsPerLook != 0)
                return;
            GuardServices.RestartClock();
            if (clock.Elapsed.TotalSeconds > seconds)
                throw LoadedGraph.Damaged("its C# objects take too long to make");
        }
    }
}
