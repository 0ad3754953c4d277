using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// A task that fails resumes its awaiter at once, which fails too, and so on up a chain of any length;
    /// and Mono never looks at the stack meanwhile. A halt cannot stop that, since it only fails the next
    /// task. But while a thread has a context that the awaiter does not know, the library queues the
    /// continuation.
    /// </summary>
    sealed class QueuedContinuations : SynchronizationContext
    {
        /// <summary>
        /// Room for one more link, so that a chain goes on in the queue before a check finds the stack full.
        /// </summary>
        const ulong StackForLink = 64 << 10;

        readonly SynchronizationContext outer = Current;

        internal static void BeginIfStackIsLow()
        {
            bool hasRoom = Engine.OnGameThread
                ? GameThread.HasStack(StackForLink)
                : WorkerThread.HasStack(StackForLink);
            if (!hasRoom)
                SetSynchronizationContext(new QueuedContinuations());
        }

        internal static void End()
        {
            var queued = Current as QueuedContinuations;
            if (queued != null)
                SetSynchronizationContext(queued.outer);
        }
    }
}
