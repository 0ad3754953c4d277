using System;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Adds and removes the listeners of events, and decides which instance each belongs to.
    /// </summary>
    static unsafe class Listeners
    {
        internal static void Subscribe(ScriptEventBase source, Delegate listener)
        {
            if (!FindOwner(listener, out long owner))
                return;
            Add(source, listener, owner, NameOf(listener));
            if (Snapshots.AreInUse && owner == Protocol.NoSlot && ScriptFrames.IsInStaticConstructor())
                LateStatics.OnSubscribed(source, listener, NameOf(listener));
        }

        internal static bool Unsubscribe(ScriptEventBase source, Delegate listener)
        {
            if (!FindOwner(listener, out long owner))
                return false;
            // An instance may end what static code has begun.
            return Remove(source, listener, owner)
                || (owner != Protocol.NoSlot && Remove(source, listener, Protocol.NoSlot));
        }

        /// <summary>
        /// One that is added during a reload replaces its owner's older ones of the same name.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void Add(ScriptEventBase source, Delegate listener, long owner, string name)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                SharedText eventName = Events.NameOf(source);
                Callable held = Functions.Hold(listener);
                held.IsListener = true;
                ScriptServices.Subscribe(eventName, held.Number, owner, Outgoing.Text(name));
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static bool Remove(ScriptEventBase source, Delegate listener, long owner)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                return ScriptServices.Unsubscribe(
                    Events.NameOf(source),
                    Functions.Hold(listener).Number,
                    owner
                );
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        /// <summary>
        /// A lambda is known by the method that it is in, since an edit may change its own name.
        /// </summary>
        static string NameOf(Delegate listener) =>
            (Members.IsGenerated(listener.Method) ? "a lambda in " : "") + Callable.NameOf(listener);

        /// <summary>
        /// Gives the slot of a listener's instance, or none for static code. Returns false if the instance
        /// has ended, or the code is only running for its defaults.
        /// </summary>
        static bool FindOwner(Delegate listener, out long owner)
        {
            if (listener == null)
                throw new ArgumentNullException(nameof(listener));
            Engine.RequireGameThread();
            owner = Protocol.NoSlot;
            if (Rehearsal.IsOn)
                return false;

            Entity own = InstanceBehind(listener.Target);
            if ((object)own != null && (own.Attached || own.detached || DefaultInstance.Is(own)))
            {
                owner = Instances.SlotOf(own);
                return own.Attached && !own.detached;
            }

            owner = Instances.SlotOf(Engine.CurrentInstance);
            bool isReadingDefaults = Engine.Shared->DefaultsMode != DefaultsMode.Off;
            if (owner == Protocol.NoSlot && !isReadingDefaults)
                return true;
            // A static constructor runs for whichever instance happens to use its class first.
            if (!ScriptFrames.IsInStaticConstructor())
                return !isReadingDefaults;
            owner = Protocol.NoSlot;
            return true;
        }

        /// <summary>The entity that is <c>this</c> in the source of a method or a lambda, or null.</summary>
        static Entity InstanceBehind(object target)
        {
            while (target != null && Members.IsGenerated(target.GetType()))
            {
                FieldInfo[] fields = target.GetType().GetFields(Members.Instance);
                FieldInfo outer = Array.Find(fields, HoldsThis) ?? Array.Find(fields, HoldsOuterClosure);
                target = outer?.GetValue(target);
            }
            return target as Entity;
        }

        // In each of these, the first name is that of Mono's compiler, and the second is Roslyn's.
        static bool HoldsThis(FieldInfo field) => field.Name == "$this" || field.Name == "<>4__this";

        static bool HoldsOuterClosure(FieldInfo field) =>
            field.Name.StartsWith("<>f__ref", StringComparison.Ordinal)
            || field.Name.StartsWith("CS$<>8__locals", StringComparison.Ordinal);
    }
}
