using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// Knows which call has started a piece of work on the thread pool. When that call waits past its time
    /// limit, the work is halted with it, so that an endless <c>Parallel</c> loop does not keep every
    /// processor.
    /// </summary>
    static unsafe class PoolWork
    {
        /// <summary>
        /// How often the interrupt is put off, for the work to come to a check while the alarm is up.
        /// </summary>
        const int MaxPostponements = 10;

        /// <summary>A call on the game's thread that has started work on the pool.</summary>
        sealed class Starter
        {
            /// <summary>Tells apart the calls in one loop over OnUpdates.</summary>
            internal uint UpdatingSlot;
            internal volatile int TimesStopped;
        }

        /// <summary>The library passes this value on to the work that a call starts.</summary>
        static readonly AsyncLocal<Starter> starter = new AsyncLocal<Starter>();
        static volatile Starter latest;

        static Starter RunningCall
        {
            get
            {
                Starter call = latest;
                return call?.UpdatingSlot == *Engine.Shared->Instance ? call : null;
            }
        }

        /// <summary>Whether the work that this thread is doing must end.</summary>
        internal static bool IsAbandoned => starter.Value?.TimesStopped > 0;

        /// <summary>Called just before a script starts work on the pool.</summary>
        internal static void Starting()
        {
            if (!Engine.OnGameThread)
                return;
            latest = RunningCall ?? new Starter { UpdatingSlot = *Engine.Shared->Instance };
            starter.Value = latest;
            GameThread.HasStartedPoolWork = true;
        }

        /// <summary>
        /// Abandons the running call's work, if it has any, and says whether to wait for that to end.
        /// </summary>
        internal static bool AbandonRunningCall()
        {
            Starter call = RunningCall;
            if (call == null)
                return false;

            call.TimesStopped++;
            return call.TimesStopped <= MaxPostponements;
        }

        /// <summary>
        /// The outermost call is returning. A value left on its thread would keep this code loaded.
        /// </summary>
        internal static void Leave()
        {
            GameThread.HasStartedPoolWork = false;
            latest = null;
            starter.Value = null;
        }
    }
}
