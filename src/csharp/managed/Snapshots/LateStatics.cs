using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// A static constructor runs only once. So a snapshot from before it ran gives the class the statics that
    /// it had when that ended, and its listeners again.
    /// </summary>
    static class LateStatics
    {
        sealed class LateClass
        {
            /// <summary>The snapshots' clock when its constructor ended.</summary>
            internal long Time;
            internal StateCopy Statics;
        }

        sealed class LateListener
        {
            internal long Time;
            internal Action Subscribe;
        }

        /// <summary>
        /// The oldest first. It is its own lock, since a constructor may run on any thread.
        /// </summary>
        static readonly List<LateClass> classes = new List<LateClass>();
        static readonly List<LateListener> listeners = new List<LateListener>();

        internal static void OnInitialized(Type type)
        {
            // An instance is in the snapshot, or else did not exist then.
            var tracker = new ObjectTracker(includesCore: false)
            {
                IsLeftOut = value => value is Entity entity && entity.Attached,
            };
            var late = new LateClass { Time = Snapshots.Clock, Statics = new StateCopy() };
            tracker.AddStatics(CopyLayout.OfStatics(type));
            tracker.Take(late.Statics);
            lock (classes)
                classes.Add(late);
        }

        internal static void OnSubscribed(ScriptEventBase source, Delegate listener, string name)
        {
            Action subscribe = () => Listeners.Add(source, listener, Protocol.NoSlot, name);
            listeners.Add(new LateListener { Time = Snapshots.Clock, Subscribe = subscribe });
        }

        /// <summary>
        /// This comes before the snapshot itself is restored, since an object that both have is to be as the
        /// snapshot has it.
        /// </summary>
        internal static void RestoreSince(long time)
        {
            lock (classes)
            {
                for (int i = classes.Count - 1; i >= 0 && classes[i].Time >= time; i--)
                    classes[i].Statics.Restore();
            }
            // The runtime is in the middle of its own restore, so they listen from the next frame on.
            foreach (LateListener listener in listeners)
            {
                if (listener.Time >= time)
                    GameThreadQueue.Post(null, subscribe => ((Action)subscribe)(), listener.Subscribe);
            }
        }

        internal static List<StateCopy> Copies()
        {
            lock (classes)
                return classes.ConvertAll(late => late.Statics);
        }

        internal static void Clear()
        {
            lock (classes)
            {
                classes.ForEach(late => late.Statics.Dispose());
                classes.Clear();
            }
            listeners.Clear();
        }
    }
}
