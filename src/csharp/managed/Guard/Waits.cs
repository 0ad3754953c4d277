using System;
using System.Diagnostics;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// Ends a wait of the game's thread at the time limit. Every managed wait, in a script or deep in the
    /// class library, gives way to <see cref="Thread.Interrupt"/>; so none is rewritten, and one that ends in
    /// time is just as in plain C#. The exception of an interrupt then stands for a halt.
    /// </summary>
    static class Waits
    {
        const int Open = 0;
        const int Interrupting = -1;

        /// <summary>
        /// <see cref="Open"/>, <see cref="Interrupting"/>, or the number of calls that are ending and must
        /// not be interrupted.
        /// </summary>
        static int gate;
        static volatile bool wasInterrupted;
        static volatile bool isDeadlock;

        /// <summary>Whether the running call has been interrupted.</summary>
        internal static bool WasInterrupted => wasInterrupted;

        /// <summary>
        /// Interrupts the game's thread if it is waiting. A thread of the runtime's calls this every few
        /// milliseconds while a call is overdue.
        /// </summary>
        internal static void Interrupt()
        {
            int gateBefore = Interlocked.CompareExchange(ref gate, Interrupting, Open);
            if (gateBefore != Open)
                return;

            try
            {
                // Set first: a thread that is then seen to wait will find it before its call returns.
                GameThread.MayBeInterrupted = true;
                Thread.MemoryBarrier();

                // Time at a breakpoint makes a call seem overdue until its next check.
                if (Debugger.IsAttached || Engine.OverdueWaiter() == null)
                    return;
                bool isPoolWorkEnding = PoolWork.AbandonRunningCall();
                if (isPoolWorkEnding)
                    return;
                if (!wasInterrupted)
                    isDeadlock = Deadlocks.WaitsForGameThread();

                // Asked again, since the wait may have ended during the search for a deadlock.
                Thread waiter = Engine.OverdueWaiter();
                if (waiter == null)
                    return;
                wasInterrupted = true;
                waiter.Interrupt();
            }
            finally
            {
                Volatile.Write(ref gate, Open);
            }
        }

        /// <summary>
        /// Keeps interrupts away until <see cref="AllowInterrupts"/>, and uses up one that came too late.
        /// </summary>
        internal static void BlockInterrupts()
        {
            while (true)
            {
                int seen = Volatile.Read(ref gate);
                if (seen != Interrupting)
                {
                    int gateBefore = Interlocked.CompareExchange(ref gate, seen + 1, seen);
                    if (gateBefore == seen)
                        break;
                }
                Thread.Yield();
            }

            GameThread.MayBeInterrupted = false;
            if (!wasInterrupted)
                return;
            wasInterrupted = false;
            try
            {
                Thread.Sleep(1);
            }
            catch (ThreadInterruptedException)
            {
                // Left pending, the interrupt would have ended the wait of the next script.
            }
        }

        internal static void AllowInterrupts() => Interlocked.Decrement(ref gate);

        /// <summary>
        /// If the time limit caused this exception, halts the running call and gives the halt.
        /// </summary>
        internal static HaltException HaltFor(Exception exception)
        {
            bool isInterrupt = exception is ThreadInterruptedException && wasInterrupted;
            bool isRegex = exception is TimeoutException && RegexLimit.HasCaused(exception);
            if (!(isInterrupt || isRegex) || !Engine.OnGameThread)
                return null;

            HaltException earlier = GameThread.Halted;
            if (earlier != null)
                return earlier;
            string detail = isRegex ? " in a regular expression" : DescribeWait();
            return Begin(detail, exception);
        }

        /// <summary>
        /// Halts a call that has been interrupted, before the exception has come to a handler.
        /// </summary>
        internal static HaltException BeginHalt() => Begin(DescribeWait(), null);

        static string DescribeWait() =>
            isDeadlock
                ? " in a deadlock: it waits for a task that needs the game's thread; await the task instead"
                : " while it waited";

        static HaltException Begin(string detail, Exception origin) =>
            GameThread.Begin(
                new HaltException(Status.Timeout, Engine.TimeoutMessage() + detail) { Origin = origin }
            );
    }
}
