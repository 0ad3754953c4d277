using System;
using System.ComponentModel;
using System.Diagnostics;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// What rewritten scripts call in place of the library's methods that end or block the game. Each has the
    /// name of the method that it replaces. The last few replace nothing, and are called just before a method
    /// of the library. Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class StandIns
    {
        /// <summary>The milliseconds between two checks of a wait.</summary>
        const int SliceMs = 4;

        public static void Exit(int code)
        {
            string message = "a script cannot end the game: Environment.Exit(" + code + ")";
            var halt = new HaltException(Status.Script, message) { ExitCode = code };
            throw HaltException.Begin(halt);
        }

        public static void FailFast(string message)
        {
            var halt = new HaltException(
                Status.Script,
                "a script cannot end the game: Environment.FailFast: " + message
            );
            throw HaltException.Begin(halt);
        }

        public static void Sleep(TimeSpan time) => Sleep(checked((int)time.TotalMilliseconds));

        public static void Sleep(int milliseconds)
        {
            if (!Engine.OnGameThread || IsShort(milliseconds))
            {
                Thread.Sleep(milliseconds);
                return;
            }

            var clock = Stopwatch.StartNew();
            for (
                int slice = NextSlice(milliseconds, clock);
                slice > 0;
                slice = NextSlice(milliseconds, clock)
            )
            {
                Thread.Sleep(slice);
                Guard.Check();
            }
        }

        /// <summary>Whether a wait ends before it would need a check.</summary>
        static bool IsShort(int milliseconds) => milliseconds <= SliceMs && milliseconds != Timeout.Infinite;

        /// <summary>The milliseconds to wait before the next check, or 0 if the whole wait is over.</summary>
        static int NextSlice(int milliseconds, Stopwatch clock)
        {
            if (milliseconds == Timeout.Infinite)
                return SliceMs;
            long left = milliseconds - clock.ElapsedMilliseconds;
            return left <= 0 ? 0 : (int)Math.Min(left, SliceMs);
        }

        public static void SpinWait(int iterations)
        {
            const int IterationsPerCheck = 10000;
            while (iterations > IterationsPerCheck)
            {
                Thread.SpinWait(IterationsPerCheck);
                Guard.Check();
                iterations -= IterationsPerCheck;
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
            if (!NeedsChecks(handle) || IsShort(milliseconds))
                return handle.WaitOne(milliseconds);
            if (handle.WaitOne(0))
                return true;

            var clock = Stopwatch.StartNew();
            for (
                int slice = NextSlice(milliseconds, clock);
                slice > 0;
                slice = NextSlice(milliseconds, clock)
            )
            {
                if (handle.WaitOne(slice))
                    return true;
                Guard.Check();
            }
            return false;
        }

        /// <summary>
        /// On Mono no interrupt ends this wait. So another thread makes it, and the game's thread waits for
        /// that one, which an interrupt does end.
        /// </summary>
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

        public static void Assert(bool condition, string message, string detail)
        {
            if (!condition)
                Fail(message, detail);
        }

        /// <summary>
        /// On .NET an interpolated message comes in a handler, whose text only the library can ask for.
        /// </summary>
        public static void AssertInterpolated<THandler>(bool condition, ref THandler message)
        {
            if (!condition)
                Fail(
                    (string)
                        typeof(THandler)
                            .GetMethod("ToStringAndClear", Members.Instance)
                            ?.Invoke(message, null)
                );
        }

        public static void Fail(string message, string detail) =>
            Fail(string.IsNullOrEmpty(detail) ? message : message + ": " + detail);

        public static void Fail(string message)
        {
            string detail = string.IsNullOrEmpty(message) ? "" : ": " + message;
            throw new InvalidOperationException("an assertion failed" + detail);
        }

        /// <summary>Gives the expression on which to call a method that matches.</summary>
        public static Regex LimitedRegex(Regex regex) => RegexLimit.Limited(regex);

        /// <summary>Gives the timeout for a static method of <see cref="Regex"/>.</summary>
        public static TimeSpan LimitedMatchTimeout(TimeSpan timeout) => RegexLimit.Shorten(timeout);

        /// <summary>The same, where the script has given none.</summary>
        public static TimeSpan DefaultMatchTimeout() => RegexLimit.Shorten(RegexLimit.DefaultTimeout);

        /// <summary>Records an await, so that one which can never end is recognized.</summary>
        public static void AwaitingTask(object task)
        {
            Deadlocks.Awaiting(task as Task);
            InstanceTasks.Awaiting(task as Task);
        }

        /// <summary>Ties the work that is about to be started to the running call.</summary>
        public static void StartingPoolWork() => PoolWork.Starting();
    }
}
