using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Plait.Hosting
{
    /// <summary>
    /// The exception that ends a script's call, for a timeout, a stack overflow, the memory limit or
    /// <c>Environment.Exit</c>. Rewritten code cannot catch it, but its <c>finally</c> blocks get a short
    /// grace period.
    /// </summary>
    sealed class HaltException : Exception
    {
        /// <summary>
        /// <c>finally</c> blocks may go on for 3 ms after a halt, and for some checks however long those
        /// take, so that a short one also runs to its end on a busy machine.
        /// </summary>
        static readonly long GraceTicks = Stopwatch.Frequency * 3 / 1000;
        const int GraceChecks = 100;

        /// <summary>
        /// Once this many <c>finally</c> blocks have had to be halted too, the others are skipped.
        /// </summary>
        const int MaxRepeats = 4;

        /// <summary>
        /// After 30 ms of cleaning up, a block that has run 100 times is that of a recursion, and is skipped.
        /// </summary>
        static readonly long RecursionTicks = Stopwatch.Frequency * 30 / 1000;
        const int MaxFinallyRuns = 100;

        /// <summary>
        /// How many filters the first throw passes on Mono before it is relayed. It needs enough frames for a
        /// traceback.
        /// </summary>
        const int FiltersPerFirstThrow = 32;

        /// <summary>The same for each later throw.</summary>
        const int FiltersPerRelay = 8;

        /// <summary>Enough for a throw, and for the runtime to compile a method on its way.</summary>
        internal const ulong StackToThrow = 128 << 10;

        internal readonly Status Status;

        /// <summary>The halt as first thrown, whose stack trace has the place.</summary>
        readonly HaltException first;

        /// <summary>
        /// Whether it began on the game's thread, where the call fails with it whoever catches it.
        /// </summary>
        internal readonly bool FailsCall = Engine.OnGameThread;

        /// <summary>Whether the runtime has been told.</summary>
        internal bool Reported;

        /// <summary>What the script gave to <c>Environment.Exit</c>, if that was the cause.</summary>
        internal int? ExitCode;

        /// <summary>
        /// The library's exception that was thrown in place of this one, and whose stack trace has the place;
        /// or null.
        /// </summary>
        internal Exception Origin;

        /// <summary>When the grace period ends, in the stopwatch's ticks; 0 until it has begun.</summary>
        long graceEnd;

        /// <summary>
        /// When <see cref="RecursionTicks"/> have passed since the first <c>finally</c> block.
        /// </summary>
        long recursionEnd;

        /// <summary>The checks that have been made in the grace period.</summary>
        int checks;

        /// <summary>How often <see cref="Repeat"/> has been called.</summary>
        int timesRepeated;
        int filtersPassed;

        /// <summary>How often each <c>finally</c> block has run, by the weaver's number for it.</summary>
        Dictionary<int, int> finallyRuns;

        internal HaltException(Status status, string message, HaltException first = null)
            : base(message)
        {
            Status = status;
            this.first = first ?? this;
        }

        internal static HaltException Overflow() => new HaltException(Status.Script, "stack overflow");

        /// <summary>Halts the running call, unless it already is, and gives the exception to throw.</summary>
        internal static HaltException Begin(HaltException halt) =>
            Engine.OnGameThread ? GameThread.Begin(halt) : halt;

        /// <summary>
        /// Finds the halt that an exception is, wraps or stands for, and returns its first throw; or null. If
        /// the time limit caused the exception, this also halts the running call.
        /// </summary>
        internal static HaltException FindIn(Exception exception)
        {
            while (exception != null && !(exception is HaltException))
                exception = Waits.HaltFor(exception) ?? exception.InnerException;
            return ((HaltException)exception)?.first;
        }

        /// <summary>
        /// A copy to throw again, which leaves this one's stack trace as it is. It counts towards
        /// <see cref="MaxRepeats"/>.
        /// </summary>
        internal HaltException Repeat()
        {
            timesRepeated++;
            return new HaltException(Status, Message, this);
        }

        /// <summary>
        /// A copy to throw again that does not count, since no cleaning up has been cut short.
        /// </summary>
        internal HaltException Copy() => new HaltException(Status, Message, first);

        /// <summary>
        /// Counts a filter that this throw has reached, and tells whether its handler is to take the halt and
        /// throw a copy. Mono copies the stack trace for each filter, so one throw through a deep recursion
        /// would take many seconds. A copy starts with an empty trace.
        /// </summary>
        internal bool NeedsRelay()
        {
            if (!Assemblies.OnMono)
                return false;

            filtersPassed++;
            int limit = this == first ? FiltersPerFirstThrow : FiltersPerRelay;
            return filtersPassed >= limit;
        }

        /// <summary>
        /// Counts a run of a <c>finally</c> block, and tells whether to skip it. The outer ones still run.
        /// </summary>
        internal bool ShouldSkipBlock(int block)
        {
            if (finallyRuns == null)
            {
                finallyRuns = new Dictionary<int, int>();
                recursionEnd = Stopwatch.GetTimestamp() + RecursionTicks;
            }

            finallyRuns.TryGetValue(block, out int runs);
            if (runs >= MaxFinallyRuns)
                return Stopwatch.GetTimestamp() > recursionEnd;
            finallyRuns[block] = runs + 1;
            return false;
        }

        /// <summary>
        /// For a check in code that is cleaning up. Returns what to throw, or null if the code may go on.
        /// </summary>
        internal HaltException Poll()
        {
            long now = Stopwatch.GetTimestamp();
            // The time starts here, since the throw took some too.
            if (graceEnd == 0)
                graceEnd = now + GraceTicks;

            checks++;
            bool isGraceOver = checks > GraceChecks && now > graceEnd;
            return isGraceOver ? Repeat() : null;
        }

        /// <summary>
        /// Ends the grace period. Something has caught the halt, so what runs next is not cleaning up.
        /// </summary>
        internal void EndGrace()
        {
            graceEnd = -1;
            checks = GraceChecks;
        }

        /// <summary>
        /// Whether the remaining <c>finally</c> blocks are skipped. Each runs on top of the stack that threw,
        /// and so does each halt of one, so they need room.
        /// </summary>
        internal bool SkipsFinally => timesRepeated >= MaxRepeats || !HasStackToCleanUp;

        internal static bool HasStackToCleanUp => AnyThreadServices.StackLeft() > StackToThrow;
    }
}
