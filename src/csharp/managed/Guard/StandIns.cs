using System;
using System.ComponentModel;
using System.Diagnostics;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// What rewritten scripts call in place of the library's methods that end or hold the game, each with the name of
    /// the method that it replaces; and last, what they call just before some others. Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class StandIns
    {
        /// <summary>The milliseconds between two checks of a wait.</summary>
        const int Nap = 4;

        public static void Exit(int code) =>
            throw Halt.Begin(
                new Halt(Status.Script, "a script cannot end the game: Environment.Exit(" + code + ")")
                {
                    ExitCode = code,
                }
            );

        public static void FailFast(string message) =>
            throw Halt.Begin(
                new Halt(Status.Script, "a script cannot end the game: Environment.FailFast: " + message)
            );

        public static void Sleep(TimeSpan time) => Sleep(checked((int)time.TotalMilliseconds));

        public static void Sleep(int milliseconds)
        {
            bool endless = milliseconds == Timeout.Infinite;
            if (!Engine.OnGameThread || milliseconds <= Nap && !endless)
            {
                Thread.Sleep(milliseconds);
                return;
            }
            var clock = Stopwatch.StartNew();
            for (
                long left;
                (left = endless ? Nap : milliseconds - clock.ElapsedMilliseconds) > 0;
                Guard.Check()
            )
                Thread.Sleep((int)Math.Min(left, Nap));
        }

        public static void SpinWait(int iterations)
        {
            const int Stretch = 10000;
            for (; iterations > Stretch; iterations -= Stretch)
            {
                Thread.SpinWait(Stretch);
                Guard.Check();
            }
            Thread.SpinWait(iterations);
        }

        /// <summary>On .NET, no interrupt ends the wait for a mutex that has a name.</summary>
        static bool NeedsChecks(WaitHandle handle) =>
            handle is Mutex && !Assemblies.OnMono && Engine.OnGameThread;

        public static bool WaitOne(WaitHandle handle) =>
            NeedsChecks(handle) ? WaitOne(handle, Timeout.Infinite) : handle.WaitOne();

        public static bool WaitOne(WaitHandle handle, TimeSpan time)
        {
            bool isValid =
                time.TotalMilliseconds >= Timeout.Infinite && time.TotalMilliseconds <= int.MaxValue;
            if (!isValid || !NeedsChecks(handle))
                return handle.WaitOne(time);
            return WaitOne(handle, (int)time.TotalMilliseconds);
        }

        public static bool WaitOne(WaitHandle handle, int milliseconds)
        {
            bool endless = milliseconds == Timeout.Infinite;
            if (!NeedsChecks(handle) || milliseconds <= Nap && !endless)
                return handle.WaitOne(milliseconds);
            if (handle.WaitOne(0))
                return true;
            var clock = Stopwatch.StartNew();
            for (
                long left;
                (left = endless ? Nap : milliseconds - clock.ElapsedMilliseconds) > 0;
                Guard.Check()
            )
                if (handle.WaitOne((int)Math.Min(left, Nap)))
                    return true;
            return false;
        }

        /// <summary>On Mono, no interrupt ends this wait; but one ends the wait for a thread that does it.</summary>
        public static void WaitForPendingFinalizers()
        {
            if (!Assemblies.OnMono || !Engine.OnGameThread)
            {
                GC.WaitForPendingFinalizers();
                return;
            }
            var waiter = new Thread(GC.WaitForPendingFinalizers) { IsBackground = true };
            waiter.Start();
            waiter.Join();
        }

        public static void Assert(bool condition) => Assert(condition, null);

        public static void Assert(bool condition, string message)
        {
            if (!condition)
                Fail(message);
        }

        public static void Fail(string message) =>
            throw new InvalidOperationException(
                "an assertion failed" + (string.IsNullOrEmpty(message) ? "" : ": " + message)
            );

        /// <summary>Gives the expression on which to call a method that matches.</summary>
        public static Regex LimitedRegex(Regex regex) => RegexLimit.TwinOf(regex);

        /// <summary>Gives the timeout for a static method of <see cref="Regex"/>.</summary>
        public static TimeSpan LimitedMatchTimeout(TimeSpan timeout) => RegexLimit.Shorten(timeout);

        /// <summary>The same, where the script has given none.</summary>
        public static TimeSpan DefaultMatchTimeout() => RegexLimit.Shorten(RegexLimit.DefaultTimeout);

        public static void AwaitingTask(object task) => Deadlocks.Awaiting(task as Task);

        public static void StartingPoolWork() => PoolWork.Starting();
    }
}
