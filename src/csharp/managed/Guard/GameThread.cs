using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The guards on the game's thread. A call that has been halted stays halted until it returns, even if a
    /// library swallows the exception: the alarm is kept up, so a later check throws again.
    /// </summary>
    static unsafe class GameThread
    {
        /// <summary>
        /// A running call polls every few milliseconds, so under a debugger a gap of 50 ms means that it was
        /// stopped at a breakpoint.
        /// </summary>
        static readonly long DebuggerGap = Stopwatch.Frequency / 20;

        /// <summary>Short calls never poll, so one return in this many checks the heap.</summary>
        const int ReturnsPerHeapCheck = 8;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate void ManagedAction();

        /// <summary>A call that has been halted and has not returned yet.</summary>
        sealed class HaltedCall
        {
            internal HaltException Exception;
            internal int Depth;

            /// <summary>Tells apart the calls that the loop over OnUpdates makes at one depth.</summary>
            internal uint UpdatingSlot;
            internal Entity Owner;

            /// <summary>A halted call further down the stack, or null.</summary>
            internal HaltedCall Outer;
        }

        /// <summary>
        /// Whether the engine expects a debugger. One may come and go between two polls.
        /// </summary>
        internal static bool Debugged;

        internal static bool IsDebugged => Debugged || Debugger.IsAttached;

        // The next two belong to other classes, but every call reads them as it ends, and on .NET the statics
        // of one more class would cost it a lookup.

        /// <summary>
        /// Whether <see cref="Waits.Interrupt"/> has run since the last <see cref="Waits.BlockInterrupts"/>.
        /// </summary>
        internal static volatile bool MayBeInterrupted;
        internal static bool HasStartedPoolWork;

        /// <summary>The innermost halted call, or null.</summary>
        static HaltedCall innermost;

        /// <summary>What the next check is to throw; see <see cref="BeginIn"/>.</summary>
        static HaltException planned;
        static long lastPoll;
        static int returns;

        /// <summary>How far the latest list of calls has come, or null if there has been none.</summary>
        internal static ProgressLayout* LatestList;

        /// <summary>
        /// Differs from one call to the next, and after a call back into a script. The high half of the host
        /// epoch counts callbacks, and the low half of this tells apart the calls of one roster or list.
        /// </summary>
        internal static ulong CallId =>
            (*Engine.Shared->HostEpoch >> 32 << 32)
            | (*Engine.Shared->Instance ^ (LatestList == null ? 0 : LatestList->Next));

        /// <summary>What has halted the running call, or null.</summary>
        internal static HaltException Halted
        {
            get
            {
                if (innermost == null || innermost.Depth != Engine.Depth)
                    return null;
                if (innermost.UpdatingSlot == *Engine.Shared->Instance)
                    return innermost.Exception;

                // The library has swallowed the halt, and the loop over OnUpdates has gone on to another
                // instance.
                End();
                return null;
            }
        }

        /// <summary>
        /// Marks the running call as halted, unless it already is, and returns the exception to throw.
        /// </summary>
        internal static HaltException Begin(HaltException halt)
        {
            HaltException earlier = Halted;
            if (earlier != null)
                return earlier.Repeat();

            innermost = new HaltedCall
            {
                Exception = halt,
                Depth = Engine.Depth,
                UpdatingSlot = *Engine.Shared->Instance,
                Owner = Engine.CurrentInstance,
                Outer = innermost,
            };
            *Engine.Shared->Alarm = 1;
            return halt;
        }

        /// <summary>
        /// Halts the call at the first check that <paramref name="code"/> makes, which gives the error a
        /// place.
        /// </summary>
        internal static HaltException BeginIn(Func<bool> code, HaltException halt)
        {
            planned = halt;
            *Engine.Shared->Alarm = 1;
            try
            {
                code();
            }
            finally
            {
                planned = null;
            }
            return Begin(halt);
        }

        static void End()
        {
            Guard.Report(innermost.Owner, innermost.Exception);
            innermost = innermost.Outer;
        }

        /// <summary>
        /// In <c>Main</c>, <c>Environment.Exit</c> is no fault: it ends that task with the code.
        /// </summary>
        internal static int AcceptExit(HaltException exit)
        {
            exit.Reported = true;
            if (Halted == exit)
                End();
            return exit.ExitCode.Value;
        }

        /// <summary>
        /// Gives the error for a halt that has ended only an event's handler. The call that raised the event
        /// goes on, with its whole time limit.
        /// </summary>
        internal static ScriptError DescribeHaltAndGoOn(Exception halt)
        {
            GuardServices.RestartClock();
            Waits.BlockInterrupts();
            try
            {
                ScriptError error = Failures.Describe(halt);
                End();
                if (HasStartedPoolWork)
                    PoolWork.Leave();
                return error;
            }
            finally
            {
                Waits.AllowInterrupts();
            }
        }

        internal static bool HasStack(ulong bytes) => Guard.IsAbove(Engine.Shared->StackFloor, bytes);

        /// <summary>Returns what to throw, if the script must stop.</summary>
        internal static HaltException Poll()
        {
            HaltException halt = Halted;
            if (halt != null)
            {
                bool hasRoomToCleanUp = HasStack(0) || HaltException.HasStackToCleanUp;
                return hasRoomToCleanUp ? halt.Poll() : halt.Repeat();
            }

            // The first of these reasons to stop is taken, and the later ones are not asked.
            if (HasStack(0))
                halt = planned ?? CheckClock() ?? LeakStopper.Poll() ?? MemoryGuard.Check(0);
            else
                halt = HaltException.Overflow();
            if (halt == null)
                return null;

            if (halt.Status == Status.Timeout && Waits.WasInterrupted)
            {
                // The interrupt's exception is already unwinding the stack, so this check is in a finally
                // block, which gets its grace period.
                Waits.BeginHalt();
                return null;
            }
            return Begin(halt);
        }

        /// <summary>Returns a halt if the call is out of time, and otherwise lowers the alarm.</summary>
        static HaltException CheckClock()
        {
            long now = Stopwatch.GetTimestamp();
            // While a debugger is attached no time counts, since nothing tells a script's own from that of
            // steps, conditions and evaluations.
            if (Debugger.IsAttached || (Debugged && now - lastPoll > DebuggerGap))
                GuardServices.RestartEveryClock();
            TimeExtension.NotePoll(now - lastPoll);
            HandlerClock.NotePoll(now);
            lastPoll = now;

            bool isOutOfTime = GuardServices.PollClock();
            if (!isOutOfTime)
                return null;
            if (!TimeExtension.IsGranted())
                return new HaltException(Status.Timeout, Engine.TimeoutMessage());
            GuardServices.RestartClock();
            return null;
        }

        /// <summary>
        /// Another language may be about to run on this call's clock, and must not get the timeout for a stop
        /// in C# that no check has seen.
        /// </summary>
        internal static void ExcuseDebugger()
        {
            if (!IsDebugged || innermost != null)
                return;
            long now = Stopwatch.GetTimestamp();
            if (Debugger.IsAttached || (now - lastPoll > DebuggerGap && AnyThreadServices.IsOverdue()))
                GuardServices.RestartEveryClock();
            lastPoll = now;
        }

        /// <summary>
        /// Does work whose time is not to count against the running script. The work must run no script.
        /// </summary>
        internal static void OffTheClock(Action work)
        {
            Exception failure = null;
            ManagedAction contained = () =>
            {
                try
                {
                    work();
                }
                catch (Exception exception)
                {
                    // No exception may unwind through Rust's frames.
                    failure = exception;
                }
            };

            GuardServices.RunOffTheClock(Marshal.GetFunctionPointerForDelegate(contained));
            GC.KeepAlive(contained);
            if (failure != null)
                throw failure;
        }

        internal static bool SkipsFinally()
        {
            HaltException halt = Halted;
            if (halt == null && !HasStack(0))
                throw Begin(HaltException.Overflow());
            return halt != null && halt.SkipsFinally;
        }

        /// <summary>
        /// A call from the runtime has ended with no exception. This throws if it was halted all the same.
        /// </summary>
        internal static void Return()
        {
            if (MayBeInterrupted)
                HandleInterrupt();
            if (innermost != null && Halted != null)
                throw Halted.Repeat();

            returns++;
            if (returns % ReturnsPerHeapCheck == 0)
                MemoryGuard.CheckBetweenCalls();
        }

        /// <summary>The same for one call of a list, which must leave nothing behind for the next.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static void ReturnInList()
        {
            if (MayBeInterrupted || innermost != null || HasStartedPoolWork)
                CleanUpInList();
        }

        static void CleanUpInList()
        {
            Return();
            if (HasStartedPoolWork && Engine.Depth == 1)
                PoolWork.Leave();
        }

        /// <summary>
        /// A call that was interrupted has failed, even if the library has swallowed the exception.
        /// </summary>
        static void HandleInterrupt()
        {
            if (Waits.WasInterrupted && Halted == null && AnyThreadServices.IsOverdue())
                Waits.BeginHalt();

            // This consumes an interrupt that came too late to end a wait.
            Waits.BlockInterrupts();
            Waits.AllowInterrupts();
        }

        /// <summary>A call from the runtime is about to return, whether or not it has failed.</summary>
        internal static void Leave()
        {
            if (*Engine.Shared->Alarm != 0)
                ExcuseDebugger();
            if (innermost != null && innermost.Depth == Engine.Depth)
                End();
            if (HasStartedPoolWork && Engine.Depth == 1)
                PoolWork.Leave();

            if (innermost != null)
            {
                // An outer call is still halted, and must throw again at its next check.
                *Engine.Shared->Alarm = 1;
            }
            else if (*Engine.Shared->Alarm != 0)
            {
                // A raised alarm would send every loop on the scripts' own threads down the slow path.
                // Polling lowers it.
                GuardServices.PollClock();
            }
        }
    }
}
