using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// The time limit of finalizers. The process has one thread for them all, and unloading code waits for
    /// it. Objects come in thousands, so once a class's finalizer has been halted, it is skipped for the rest
    /// of them.
    /// </summary>
    static unsafe class FinalizerThread
    {
        /// <summary>
        /// The time that all finalizers of replaced code share. An unload waits several times as long.
        /// </summary>
        const long RetiredMs = 100;

        /// <summary>
        /// Each finalizer has this long, and this many checks however long those take on a busy machine.
        /// </summary>
        const long LeastMs = 5;
        const int LeastChecks = 100;

        /// <summary>
        /// Just after a halt, the next finalizer's limit is divided by this, since other classes may have the
        /// same mistake.
        /// </summary>
        const int ShareAfterHalt = 32;

        /// <summary>The limit for replaced code, if the engine has set none.</summary>
        const long DefaultLimitMs = 1000;

        /// <summary>The names of the classes whose finalizers have been halted.</summary>
        static readonly HashSet<string> runaways = new HashSet<string>();

        /// <summary>The lock for the timer and for <see cref="running"/>.</summary>
        static readonly object gate = new object();

        /// <summary>
        /// Raises the alarm, which is all that a plain loop tests. The timer exists only while finalizers
        /// run.
        /// </summary>
        static Timer timer;

        // The running finalizer. Times are the stopwatch's.
        static bool running;
        static long began;
        static int checks;
        static HaltException halted;

        /// <summary>When a finalizer was last halted, if one has been.</summary>
        static long? lastHalt;

        /// <summary>The ticks that finalizers have taken since this code was replaced.</summary>
        static long spentRetired;

        static long Milliseconds(long ticks) => (long)(ticks * 1000.0 / Stopwatch.Frequency);

        static long MillisecondsSince(long time) => Milliseconds(Stopwatch.GetTimestamp() - time);

        internal static bool HasRunAway(string type)
        {
            lock (runaways)
                return runaways.Count > 0 && runaways.Contains(type);
        }

        internal static void Begin()
        {
            // A finalizer calls that of its base class, and only the outermost is timed.
            ThreadGuardState thread = ThreadGuardState.Current;
            thread.Finalizers++;
            if (thread.Finalizers > 1)
                return;

            checks = 0;
            halted = null;
            lock (gate)
            {
                running = true;
                began = Stopwatch.GetTimestamp();
                // A domain that Mono is unloading can start no timer, but the host raises the alarm
                // meanwhile.
                if (timer == null && !(Engine.Retired && Assemblies.OnMono))
                    timer = new Timer(Tick, null, LeastMs, LeastMs);
            }
        }

        internal static void End(Exception exception, string type)
        {
            // The library may have swallowed the halt.
            HaltException halt = HaltException.FindIn(exception) ?? halted;
            if (halt != null)
            {
                lock (runaways)
                    runaways.Add(type);
                lastHalt = Stopwatch.GetTimestamp();
                halted = null;
            }
            if (halt != null || exception != null)
                Guard.Report(null, halt ?? exception);

            ThreadGuardState thread = ThreadGuardState.Current;
            thread.Finalizers--;
            if (thread.Finalizers > 0)
                return;

            lock (gate)
            {
                running = false;
                if (!Engine.Retired)
                    return;
                spentRetired += Stopwatch.GetTimestamp() - began;
                StopTimer();
            }
        }

        /// <summary>Stops the timer, which would keep this code loaded.</summary>
        internal static void Retire()
        {
            lock (gate)
            {
                if (!running || Assemblies.OnMono)
                    StopTimer();
            }
        }

        static void Tick(object unused)
        {
            lock (gate)
            {
                if (!running)
                    StopTimer();
                else if (MillisecondsSince(began) >= LeastMs)
                    *Engine.Shared->Alarm = 1;
            }
        }

        static void StopTimer()
        {
            timer?.Dispose();
            timer = null;
        }

        /// <summary>Returns what to throw, if the running finalizer must stop.</summary>
        internal static HaltException Poll()
        {
            if (halted != null)
                return halted.Poll();

            long limit = (long)Math.Min(Engine.Shared->CallLimitMs, int.MaxValue);
            if (!Engine.Retired && (limit == 0 || GameThread.IsDebugged))
                return null;
            if (limit == 0)
                limit = DefaultLimitMs;

            long spent = MillisecondsSince(began);
            if (checks < LeastChecks)
                checks++;
            bool isPastAllowance = checks >= LeastChecks && spent > Math.Max(Allowance(limit), LeastMs);
            if (spent <= limit && !isPastAllowance)
                return null;

            halted = new HaltException(
                Status.Timeout,
                "a finalizer ran past its time limit, and is skipped from now on for its class"
            );
            return halted;
        }

        /// <summary>
        /// The milliseconds that the running finalizer has, which may be fewer than the limit.
        /// </summary>
        static long Allowance(long limit)
        {
            bool followsHalt = lastHalt != null && Milliseconds(began - lastHalt.Value) < limit;
            long allowance = followsHalt ? limit / ShareAfterHalt : limit;
            return Engine.Retired ? Math.Min(allowance, RetiredMs - Milliseconds(spentRetired)) : allowance;
        }

        internal static bool SkipsFinally => halted != null && halted.SkipsFinally;
    }
}
