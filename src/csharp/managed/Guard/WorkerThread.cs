using System;
using System.Collections.Generic;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// The guards on every thread but the game's. There is no time limit here unless the game waits.
    /// </summary>
    static unsafe class WorkerThread
    {
        /// <summary>
        /// One check in this many measures the heap, and asks whether the game waits for this thread.
        /// </summary>
        const int ChecksPerHeapCheck = 256;

        /// <summary>
        /// The threads that scripts have started and that are running. It is the lock for both lists.
        /// </summary>
        static readonly List<Thread> threads = new List<Thread>();

        /// <summary>The timers and file watchers that scripts have made.</summary>
        static readonly List<WeakReference> eventSources = new List<WeakReference>();

        static ulong FindStackFloor(ThreadGuardState thread)
        {
            ulong left = AnyThreadServices.StackLeft();
            // A thread with a tiny stack can still do shallow work, and one whose stack is unknown is not
            // held back.
            ulong reserve = Math.Min(HaltException.StackToThrow, left / 4 * 3);
            thread.StackRoom = left - reserve;
            if (left == 0)
                return 0;

            // The address of a local stands for the stack pointer.
            ulong stackEnd = (ulong)&left - left;
            return stackEnd + reserve;
        }

        static ulong StackFloor(ThreadGuardState thread)
        {
            if (!thread.StackFloor.HasValue)
                thread.StackFloor = FindStackFloor(thread);
            return thread.StackFloor.GetValueOrDefault();
        }

        static bool HasStack(ThreadGuardState thread, ulong bytes = 0) =>
            Guard.IsAbove(StackFloor(thread), bytes);

        /// <summary>
        /// The bytes of stack that scripts may use on this thread, or 0 if that is unknown.
        /// </summary>
        internal static ulong StackRoom
        {
            get
            {
                ThreadGuardState thread = ThreadGuardState.Current;
                return StackFloor(thread) == 0 ? 0 : thread.StackRoom;
            }
        }

        internal static bool HasStack(ulong bytes) => HasStack(ThreadGuardState.Current, bytes);

        /// <summary>Returns what to throw, if the script must stop.</summary>
        internal static HaltException Poll()
        {
            ThreadGuardState thread = ThreadGuardState.Current;
            thread.Overflowed = !HasStack(thread);
            if (thread.Overflowed)
                return HaltException.Overflow();

            if (thread.Finalizers > 0)
            {
                HaltException timeout = FinalizerThread.Poll();
                if (timeout != null)
                    return timeout;
                thread.Checks++;
                return thread.Checks % ChecksPerHeapCheck == 0 ? MemoryGuard.Check(0) : null;
            }

            if (!Engine.Retired)
            {
                thread.Checks++;
                if (thread.Checks % ChecksPerHeapCheck != 0)
                    return null;
                return MemoryGuard.Check(0) ?? HaltIfGameWaits(thread);
            }

            if (thread.UnloadHalt != null)
                return thread.UnloadHalt.Poll();
            thread.UnloadHalt = NewUnloadHalt();
            return thread.UnloadHalt;
        }

        /// <summary>
        /// Returns a halt for work on the thread pool that a call which timed out has started. If the game's
        /// thread is stuck in a wait, all work of no known owner gets one.
        /// </summary>
        static HaltException HaltIfGameWaits(ThreadGuardState thread)
        {
            bool mayHoldUpGame = PoolWork.IsAbandoned || Engine.IsStuckWaiting();
            if (!mayHoldUpGame)
                return null;

            bool isOwnerlessPoolWork =
                (object)thread.Owner == null && Thread.CurrentThread.IsThreadPoolThread;
            if (!isOwnerlessPoolWork || GameThread.IsDebugged)
                return null;
            return new HaltException(
                Status.Timeout,
                "a call waited for the thread pool past its time limit, so the work there was stopped"
            );
        }

        static HaltException NewUnloadHalt() =>
            new HaltException(Status.Script, "this code has been replaced");

        internal static bool SkipsFinally()
        {
            ThreadGuardState thread = ThreadGuardState.Current;
            if (!HasStack(thread))
            {
                if (thread.Overflowed)
                    return true;
                throw Poll();
            }
            if (thread.Finalizers > 0)
                return FinalizerThread.SkipsFinally;
            if (!Engine.Retired)
                return false;

            // An interrupt or an abort may have brought the thread here before any check did.
            if (thread.UnloadHalt == null)
                thread.UnloadHalt = NewUnloadHalt();
            return thread.UnloadHalt.SkipsFinally;
        }

        /// <summary>An async method has failed. The pool's next work gets its own time to clean up.</summary>
        internal static void EndWork(HaltException halt)
        {
            if (!Engine.Retired || !Thread.CurrentThread.IsThreadPoolThread)
                return;
            ThreadGuardState thread = ThreadGuardState.Current;
            if (thread.UnloadHalt == halt)
                thread.UnloadHalt = null;
        }

        /// <summary>
        /// Runs a callback with nothing of the scripts' below it, where an exception would end the process.
        /// </summary>
        internal static void Run(Entity owner, Action callback)
        {
            ThreadGuardState thread = ThreadGuardState.Current;
            Thread started = Thread.CurrentThread.IsThreadPoolThread ? null : Thread.CurrentThread;
            lock (threads)
            {
                if (Engine.Retired)
                    return;
                if (started != null)
                    threads.Add(started);
            }

            Entity outer = thread.Owner;
            Exception failure = null;
            try
            {
                thread.Owner = owner;
                callback();
            }
            catch (Exception exception)
            {
                failure = exception;
            }
            thread.Owner = outer;

            try
            {
                if (failure != null && !Engine.Retired)
                    Guard.Report(owner, failure);
                if (started != null)
                {
                    lock (threads)
                        threads.Remove(started);
                }
            }
            catch (ThreadInterruptedException)
            {
                // The code has been replaced meanwhile, and nothing is left to do.
            }
        }

        internal static void Track(IDisposable source)
        {
            lock (threads)
            {
                // The dead ones are dropped only when the list would otherwise grow.
                if (eventSources.Count == eventSources.Capacity)
                    eventSources.RemoveAll(known => !known.IsAlive);
                eventSources.Add(new WeakReference(source));
            }
        }

        /// <summary>
        /// Stops the timers, and wakes the threads that wait. Those that run end at their next check.
        /// </summary>
        internal static void EndAll()
        {
            WeakReference[] tracked;
            lock (threads)
            {
                foreach (Thread thread in threads)
                    thread.Interrupt();
                tracked = eventSources.ToArray();
            }
            foreach (WeakReference source in tracked)
                ((IDisposable)source.Target)?.Dispose();
        }
    }
}
