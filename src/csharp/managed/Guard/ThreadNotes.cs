using System.Collections.Generic;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>What the guards keep for one thread. This stands in for thread statics; <see cref="Engine"/> says why.</summary>
    sealed class ThreadNotes
    {
        /// <summary>Not a weak table, through which a thread that lives on would keep this code loaded.</summary>
        static readonly List<ThreadNotes> all = new List<ThreadNotes>();

        /// <summary>By the low bits of the thread's id, to spare the lock.</summary>
        static readonly ThreadNotes[] recent = new ThreadNotes[64];

        readonly Thread thread = Thread.CurrentThread;

        /// <summary>For <see cref="Heap"/>: what this thread had allocated, and what the heap held, when it last measured.</summary>
        internal long AllocatedThen,
            UsedThen;

        // For OwnThread.
        internal Entity Owner;

        /// <summary>The lowest address that scripts may use, once that is known.</summary>
        internal ulong? StackFloor;

        /// <summary>From the floor to where scripts first looked at the stack.</summary>
        internal ulong StackRoom;
        internal bool Overflowed;
        internal int Checks;
        internal Halt Retirement;

        /// <summary>
        /// For <see cref="FinalizerThread"/>: how many finalizers are running here, each calling its base class's.
        /// </summary>
        internal int Finalizers;

        internal static ThreadNotes Current
        {
            get
            {
                Thread current = Thread.CurrentThread;
                int place = current.ManagedThreadId & (recent.Length - 1);
                ThreadNotes notes = recent[place];
                return notes?.thread == current ? notes : recent[place] = Find(current);
            }
        }

        static ThreadNotes Find(Thread current)
        {
            lock (all)
            {
                all.RemoveAll(notes => !notes.thread.IsAlive);
                if (!all.Exists(notes => notes.thread == current))
                    all.Add(new ThreadNotes());
                return all.Find(notes => notes.thread == current);
            }
        }
    }
}
