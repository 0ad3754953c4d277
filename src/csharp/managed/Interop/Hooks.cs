using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// What rewritten scripts call, so that Plait knows whose code is whose. Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class Hooks
    {
        /// <summary>At the end of a static constructor.</summary>
        public static void Initialized(RuntimeTypeHandle type) =>
            Statics.Initialized(Type.GetTypeFromHandle(type));

        /// <summary>
        /// When a statement of a static constructor has thrown, with the statement's hash. If this is true,
        /// the constructor goes on.
        /// </summary>
        public static bool MaySkip(RuntimeTypeHandle type, long statement) =>
            StaticConstructors.MaySkip(Type.GetTypeFromHandle(type), statement);

        /// <summary>Before an await suspends, with a field that its state machine has for this.</summary>
        public static void Suspending(ref object tally, RuntimeTypeHandle machine) =>
            PendingAwaits.Suspend(ref tally, machine);

        /// <summary>
        /// Each time that a state machine starts to run, with the same field. If this is false, it returns at
        /// once, and never runs again.
        /// </summary>
        public static bool Resuming(ref object tally) => PendingAwaits.Resume(ref tally);

        /// <summary>Before an await suspends, with the object whose method it is.</summary>
        public static void Awaiting(object self) => AwaitContext.Enter(self as Entity);

        /// <summary>In place of that, in a method whose task may have any number of waiters.</summary>
        public static void AwaitingForAll() => AwaitContext.EnterOwnerless();

        /// <summary>As an instance's async method returns a task that other instances may get.</summary>
        public static void StartedTask(object task, Entity self, string method) =>
            InstanceTasks.Started((Task)task, self, method);

        public static bool IsDetached(object self) => self is Entity && ((Entity)self).detached;

        /// <summary>
        /// Before a delegate to an instance's method runs. If this is true, the call is left out.
        /// </summary>
        public static bool HasEnded(Entity self) => self.detached && !Instances.IsRunning(self);

        /// <summary>At the start of an instance's method that may call one of its delegates.</summary>
        public static void BeginMethod(Entity self) => self.runningMethods++;

        /// <summary>When that method ends, in any way.</summary>
        public static void EndMethod(Entity self) => self.runningMethods--;

        /// <summary>
        /// Before and after an internal call or a P/Invoke. It advances the host epoch, since the engine may
        /// move components meanwhile.
        /// </summary>
        public static unsafe void CrossNative()
        {
            if (Engine.OnGameThread)
                ++*Engine.Shared->HostEpoch;
        }

        /// <summary>
        /// For an argument of such a call that may be an entity. If this is true, the call is left out.
        /// </summary>
        public static bool WithholdsId(ulong id) => id == Entity.NoID && Withhold();

        /// <summary>The same for an engine whose ids have 32 bits.</summary>
        public static bool WithholdsShortId(uint id) => id == uint.MaxValue && Withhold();

        /// <summary>The same for an object.</summary>
        public static bool WithholdsObject(object value) =>
            (value as Entity)?.id == Entity.NoID && Withhold();

        static unsafe bool Withhold()
        {
            if (Engine.Shared->DefaultsMode == DefaultsMode.Off || !Engine.OnGameThread)
                return false;
            Engine.Shared->DefaultsMode = DefaultsMode.CallWithheld;
            return true;
        }

        /// <summary>
        /// After a write that is lost. With no symbols, the file is a method's name and the line is 0.
        /// Assemblies that games have shipped call this.
        /// </summary>
        public static void WarnOnce(string file, int line, string message) =>
            LostWrites.Warn(file, line, message);

        /// <summary>After a removal from a <c>HashSet</c>, in a deterministic game on .NET.</summary>
        public static void RemovedFromSet<T>(ICollection<T> set)
        {
            if (set.Count == 0)
                set.Clear();
        }

        /// <summary>In place of an internal call, on .NET.</summary>
        public static Exception NoInternalCalls(string method) =>
            new NotSupportedException(
                method
                    + " is an internal call, and those are Mono's alone; on .NET, declare it with plait_bind"
            );
    }
}
