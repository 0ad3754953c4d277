using System;
using System.Diagnostics;

namespace Plait.Hosting {
    /// <summary>The exception that ends a script's call. Rewritten code cannot catch it.</summary>
    sealed class Halt : Exception {
        /// <summary>
        /// <c>finally</c> blocks may go on for 3 ms after a halt, and for some checks however long those take, so that
        /// a short one also runs to its end on a busy machine.
        /// </summary>
        static readonly long GraceTicks = Stopwatch.Frequency * 3 / 1000;
        const int GraceChecks = 100;
        /// <summary>Once this many <c>finally</c> blocks have had to be halted too, the others are skipped.</summary>
        const int MaxEchoes = 4;

        /// <summary>Enough for a throw, and for the runtime to compile a method on its way.</summary>
        internal const ulong StackToThrow = 128 << 10;

        internal readonly Status Status;
        /// <summary>The halt as first thrown, whose stack trace has the place.</summary>
        readonly Halt first;

        /// <summary>Whether the runtime has been told.</summary>
        internal bool Reported;
        /// <summary>What the script gave to <c>Environment.Exit</c>, if that was the cause.</summary>
        internal int? ExitCode;
        /// <summary>The library's exception that was thrown in this one's stead, and has the place; or null.</summary>
        internal Exception Origin;

        long graceEnd;
        int checks, echoes;

        internal Halt(Status status, string message, Halt first = null) : base(message) {
            Status = status;
            this.first = first ?? this;
        }

        internal static Halt Overflow() => new Halt(Status.Script, "stack overflow");

        /// <summary>Halts the running call, unless it already is, and gives the exception to throw.</summary>
        internal static Halt Begin(Halt halt) => Engine.OnGameThread ? GameThread.Begin(halt) : halt;

        /// <summary>The first throw of a halt, which a library may have wrapped in exceptions of its own; or null.</summary>
        internal static Halt In(Exception exception) {
            while (exception != null && !(exception is Halt))
                exception = Waits.HaltFor(exception) ?? exception.InnerException;
            return ((Halt)exception)?.first;
        }

        /// <summary>A copy to throw again, which leaves this one's stack trace as it is.</summary>
        internal Halt Echo() {
            echoes++;
            return new Halt(Status, Message, this);
        }

        /// <summary>For a check in code that is cleaning up: null if it may go on.</summary>
        internal Halt Poll() {
            long now = Stopwatch.GetTimestamp();
            // The time starts here, since the throw took some too.
            if (graceEnd == 0) graceEnd = now + GraceTicks;
            return ++checks > GraceChecks && now > graceEnd ? Echo() : null;
        }

        /// <summary>Something has caught the halt, so what runs next is no cleaning up.</summary>
        internal void EndGrace() {
            graceEnd = -1;
            checks = GraceChecks;
        }

        /// <summary>A <c>finally</c> block runs on top of the stack that threw, and so does each halt of one.</summary>
        internal bool SkipsFinally => echoes >= MaxEchoes || !HasStackToCleanUp;

        internal static bool HasStackToCleanUp => Engine.StackLeft() > StackToThrow;
    }
}
