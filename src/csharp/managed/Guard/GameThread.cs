using System;
using System.Diagnostics;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The guards on the game's thread. A call that has been halted stays halted until it returns, even if a library
    /// swallows the exception: the alarm is kept up, so a later check throws again.
    /// </summary>
    static unsafe class GameThread
    {
        /// <summary>A running call polls every few milliseconds, so under a debugger a gap of 50 is a stop.</summary>
        static readonly long DebuggerGap = Stopwatch.Frequency / 20;

        /// <summary>Short calls never poll, so one return in this many looks at the heap.</summary>
        const int ReturnsPerLook = 8;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate void NativeAction();

        sealed class HaltedCall
        {
            internal Halt Halt;
            internal int Depth;

            /// <summary>Tells apart the calls that the loop over OnUpdates makes at one depth.</summary>
            internal uint UpdatingSlot;
            internal Entity Owner;
            internal HaltedCall Outer;
        }

        /// <summary>Whether Mono's debugger is listening. A client may come and go between two polls.</summary>
        internal static bool Debugged;

        internal static bool IsDebugged => Debugged || Debugger.IsAttached;

        // Every call reads these two as it ends. On .NET, the statics of one more class would cost it a lookup.
        /// <summary>Whether <see cref="Waits.Interrupt"/> has run since the last <see cref="Waits.Shut"/>.</summary>
        internal static volatile bool IsDisturbed;
        internal static bool HasStartedPoolWork;

        static HaltedCall latest;
        static Halt planned;
        static long lastPoll;
        static int returns;

        /// <summary>Differs from one call to the next, and after a call back into a script.</summary>
        internal static ulong CallId => (ulong)*Engine.Link->Epoch >> 32 << 32 | *Engine.Link->Instance;

        /// <summary>What has halted the running call, or null.</summary>
        internal static Halt Halted
        {
            get
            {
                if (latest == null || latest.Depth != Engine.Depth)
                    return null;
                if (latest.UpdatingSlot == *Engine.Link->Instance)
                    return latest.Halt;
                // It was swallowed, and the loop has gone on to another instance.
                End();
                return null;
            }
        }

        internal static Halt Begin(Halt halt)
        {
            Halt earlier = Halted;
            if (earlier != null)
                return earlier.Echo();
            latest = new HaltedCall
            {
                Halt = halt,
                Depth = Engine.Depth,
                UpdatingSlot = *Engine.Link->Instance,
                Owner = Engine.CurrentInstance,
                Outer = latest,
            };
            *Engine.Link->Alarm = 1;
            return halt;
        }

        /// <summary>Halts the call at the first check that <paramref name="step"/> makes, which gives the error a place.</summary>
        internal static Halt BeginIn(Func<bool> step, Halt halt)
        {
            planned = halt;
            *Engine.Link->Alarm = 1;
            try
            {
                step();
            }
            finally
            {
                planned = null;
            }
            return Begin(halt);
        }

        static void End()
        {
            Guard.Report(latest.Owner, latest.Halt);
            latest = latest.Outer;
        }

        /// <summary>In <c>Main</c>, <c>Environment.Exit</c> is no fault: it ends that task with the code.</summary>
        internal static int AcceptExit(Halt exit)
        {
            exit.Reported = true;
            if (Halted == exit)
                End();
            return exit.ExitCode.Value;
        }

        internal static bool HasStack(ulong bytes) => Guard.IsAbove(Engine.Link->StackFloor, bytes);

        /// <summary>Gives what to throw, if the script must stop.</summary>
        internal static Halt Poll()
        {
            Halt halt = Halted;
            if (halt != null)
                return HasStack(0) || Halt.HasStackToCleanUp ? halt.Poll() : halt.Echo();
            halt = HasStack(0) ? planned ?? LookAtClock() ?? Verdict.Poll() ?? Heap.Look(0) : Halt.Overflow();
            if (halt == null)
                return null;
            if (halt.Status != Status.Timeout || !Waits.WasInterrupted)
                return Begin(halt);
            // The interrupt's exception is on its way out, and this is a finally block, which has its grace.
            Waits.BeginHalt();
            return null;
        }

        /// <summary>Takes the alarm down, unless the call is out of time.</summary>
        static Halt LookAtClock()
        {
            long now = Stopwatch.GetTimestamp();
            if (now - lastPoll > DebuggerGap && IsDebugged)
                Engine.Ask(Service.RestartClock);
            Overtime.NotePoll(now - lastPoll);
            lastPoll = now;
            try
            {
                Engine.Ask(Service.Poll);
                return null;
            }
            catch (EngineException timeout)
            {
                if (!Overtime.IsGranted())
                    return new Halt(timeout.Status, timeout.Message);
                Engine.Ask(Service.RestartClock);
                return null;
            }
        }

        /// <summary>Does work that is not the running script's fault, and that runs no script.</summary>
        internal static void OffTheClock(Action work)
        {
            Exception failure = null;
            NativeAction contained = () =>
            {
                try
                {
                    work();
                }
                catch (Exception exception)
                {
                    // No exception may pass through the runtime.
                    failure = exception;
                }
            };
            Engine.Ask(Service.OffTheClock, (long)Marshal.GetFunctionPointerForDelegate(contained));
            GC.KeepAlive(contained);
            if (failure != null)
                throw failure;
        }

        internal static bool SkipsFinally()
        {
            Halt halt = Halted;
            if (halt == null && !HasStack(0))
                throw Begin(Halt.Overflow());
            return halt != null && halt.SkipsFinally;
        }

        internal static void Return()
        {
            if (IsDisturbed)
                SettleInterrupt();
            if (latest != null && Halted != null)
                throw Halted.Echo();
            if (++returns % ReturnsPerLook == 0)
                Heap.LookBetweenCalls();
        }

        /// <summary>A call that was interrupted has failed, even if the library has swallowed the exception.</summary>
        static void SettleInterrupt()
        {
            if (Waits.WasInterrupted && Halted == null && Engine.IsOverdue())
                Waits.BeginHalt();
            Waits.Shut();
            Waits.Reopen();
        }

        internal static void Leave()
        {
            if (latest != null && latest.Depth == Engine.Depth)
                End();
            if (HasStartedPoolWork && Engine.Depth == 1)
                PoolWork.Leave();
            if (latest != null)
            {
                *Engine.Link->Alarm = 1;
            }
            else if (*Engine.Link->Alarm != 0)
            {
                // Left up, it would send every loop on the scripts' own threads the slow way.
                Engine.Ask(Service.LowerAlarm);
            }
        }
    }
}
