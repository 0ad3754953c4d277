using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>
    /// A time in which constructors run again, only for the defaults that they make. They cannot subscribe,
    /// emit, send, switch an instance or run a coroutine. Disposing undoes all that they have done to the
    /// scripts' objects, and ends the awaits that they have begun.
    /// </summary>
    sealed class Rehearsal : IDisposable
    {
        /// <summary>The class whose static constructor is running again, or null.</summary>
        internal static Type RepeatedClass;

        static bool isOn;

        readonly StateCopy before = new StateCopy();
        readonly long start;

        /// <summary>
        /// <paramref name="objects"/> are put back as well as the statics and the instances.
        /// </summary>
        internal Rehearsal(List<object> objects)
        {
            var tracker = new ObjectTracker(includesCore: false);
            foreach (Type type in Statics.WithState())
                tracker.AddStatics(CopyLayout.OfStatics(type));
            Array.ForEach(Instances.Slots, tracker.Discover);
            objects.ForEach(tracker.Discover);
            tracker.Take(before);

            Snapshots.Clock++;
            start = Snapshots.Clock;
            isOn = true;
        }

        /// <summary>Whether the running code's effects on the runtime are to be left out.</summary>
        internal static bool IsOn => isOn && (RepeatedClass != null || !ScriptFrames.IsInStaticConstructor());

        /// <summary>Neither runtime lets reflection run one a second time.</summary>
        internal void RunStaticConstructor(Type type)
        {
            foreach (FieldInfo field in Statics.AllFieldsOf(type))
            {
                if (!field.IsInitOnly)
                    field.SetValue(null, null);
            }
            if (type.TypeInitializer == null)
                return;

            var method = new DynamicMethod("Initialize", null, null, typeof(Entity).Module, true);
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Call, type.TypeInitializer);
            code.Emit(OpCodes.Ret);
            RepeatedClass = type;
            try
            {
                ((Action)method.CreateDelegate(typeof(Action)))();
            }
            finally
            {
                RepeatedClass = null;
            }
        }

        public void Dispose()
        {
            isOn = false;
            before.Restore();
            before.Dispose();
            PendingAwaits.AbandonSince(start);
        }
    }
}
