using System;
using System.ComponentModel;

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

        /// <summary>Before an await suspends, with the object whose method it is.</summary>
        public static void Awaiting(object self) => AwaitContext.Enter(self as Entity);

        /// <summary>Before an event handler runs, with the object whose method it is.</summary>
        public static bool IsDetached(object self) => self is Entity && ((Entity)self).detached;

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

        /// <summary>In place of an internal call, on .NET.</summary>
        public static Exception NoInternalCalls(string method) =>
            new NotSupportedException(
                method
                    + " is an internal call, and those are Mono's alone; on .NET, declare it with plait_bind"
            );
    }
}
