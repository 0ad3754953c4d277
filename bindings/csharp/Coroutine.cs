using System;
using System.Collections;
using Plait.Hosting;

namespace Plait
{
    /// <summary>What a coroutine is doing, or how it has ended.</summary>
    public enum CoroutineState
    {
        Ready = TaskState.Ready,
        Waiting = TaskState.Waiting,
        Paused = TaskState.Paused,
        Done = TaskState.Done,
        Failed = TaskState.Failed,
    }

    /// <summary>
    /// A running coroutine. It may yield <c>null</c> to wait for the next frame, a
    /// <see cref="WaitForSeconds"/>, <see cref="WaitForUnscaledSeconds"/> or <see cref="WaitUntil"/>, an
    /// event to wait for it, another iterator to run it in place, or a coroutine or task to wait for its end.
    /// </summary>
    public sealed class Coroutine
    {
        const int MaxPriority = 100;

        /// <summary>The runtime's id for the task.</summary>
        readonly long task;

        internal Coroutine(long task)
        {
            this.task = task;
        }

        internal long TaskId => task;

        /// <summary>Starts a coroutine that belongs to the running instance, if there is one.</summary>
        /// <param name="routine">The iterator.</param>
        /// <param name="priority">From 1 to 100; 0 is medium.</param>
        public static Coroutine Start(IEnumerator routine, int priority = 0) =>
            Start(routine, priority, null);

        internal static Coroutine Start(IEnumerator routine, int priority, Entity owner)
        {
            if (routine == null)
                throw new ArgumentNullException(nameof(routine));
            if (priority < 0 || priority > MaxPriority)
                throw new ArgumentOutOfRangeException(nameof(priority));
            return new Coroutine(CoroutineRunner.Start(routine, priority, owner));
        }

        public CoroutineState State => (CoroutineState)ScriptServices.GetTaskState(task);
        public bool IsFinished => State >= CoroutineState.Done;

        public void Pause() => ScriptServices.PauseTask(task);

        public void Resume() => ScriptServices.ResumeTask(task);

        public void Stop() => ScriptServices.StopTask(task);
    }

    /// <summary>Yielded to wait for some game time: the sum of the frames' <c>dt</c>.</summary>
    public sealed class WaitForSeconds
    {
        public WaitForSeconds(double seconds)
        {
            if (double.IsNaN(seconds))
                throw new ArgumentOutOfRangeException(nameof(seconds));
            Seconds = seconds;
        }

        public double Seconds { get; }
    }

    /// <summary>Yielded to wait for some time that the engine's time scale does not affect.</summary>
    public sealed class WaitForUnscaledSeconds
    {
        public WaitForUnscaledSeconds(double seconds)
        {
            if (double.IsNaN(seconds))
                throw new ArgumentOutOfRangeException(nameof(seconds));
            Seconds = seconds;
        }

        public double Seconds { get; }
    }

    /// <summary>Yielded to wait until a condition holds. It is tried once a frame.</summary>
    public sealed class WaitUntil : IEnumerator
    {
        readonly Func<bool> condition;

        public WaitUntil(Func<bool> condition)
        {
            this.condition = condition;
        }

        object IEnumerator.Current => null;

        bool IEnumerator.MoveNext() => !condition();

        void IEnumerator.Reset() { }
    }
}
