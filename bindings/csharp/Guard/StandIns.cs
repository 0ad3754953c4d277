using System;
using System.ComponentModel;
using System.Diagnostics;
using System.Threading;

namespace Plait.Hosting {
    /// <summary>
    /// What rewritten scripts call in place of the library's methods that end or hold the game. Each has the name of
    /// the method that it replaces. Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class StandIns {
        public static void Exit(int code) =>
            throw Halt.Begin(new Halt(Status.Script, "a script cannot end the game: Environment.Exit(" + code + ")") { ExitCode = code });

        public static void FailFast(string message) =>
            throw Halt.Begin(new Halt(Status.Script, "a script cannot end the game: Environment.FailFast: " + message));

        public static void Sleep(TimeSpan time) => Sleep(checked((int)time.TotalMilliseconds));

        public static void Sleep(int milliseconds) {
            const int Nap = 4;
            bool endless = milliseconds == Timeout.Infinite;
            if (!Engine.OnGameThread || milliseconds <= Nap && !endless) {
                Thread.Sleep(milliseconds);
                return;
            }
            var clock = Stopwatch.StartNew();
            for (long left; (left = endless ? Nap : milliseconds - clock.ElapsedMilliseconds) > 0; Guard.Check())
                Thread.Sleep((int)Math.Min(left, Nap));
        }

        public static void Assert(bool condition) => Assert(condition, null);

        public static void Assert(bool condition, string message) {
            if (!condition) Fail(message);
        }

        public static void Fail(string message) =>
            throw new InvalidOperationException("an assertion failed" + (string.IsNullOrEmpty(message) ? "" : ": " + message));
    }
}
