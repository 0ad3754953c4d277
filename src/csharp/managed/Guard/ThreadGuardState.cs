using System.Collections.Generic;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// What the guards keep for one thread. This stands in for thread statics; <see cref="Engine"/> says why.
    /// </summary>
    sealed class ThreadGuardState
    {
        /// <summary>
        /// The state of each thread. It is not a weak table, through which a thread that lives on would keep
        /// this code loaded.
        /// </summary>
        static readonly List<ThreadGuardState> all = new List<ThreadGuardState>();

        /// <summary>A cache by the low bits of the thread's id, which spares most calls the lock.</summary>
        static readonly ThreadGuardState[] recent = new ThreadGuardState[64];

        readonly Thread thread = Thread.CurrentThread;

        /// <summary>
        /// What this thread had allocated when it last measured the heap for <see cref="MemoryGuard"/>.
        /// </summary>
        internal long LastAllocated;

        /// <summary>What the heap held then.</summary>
        internal long LastHeapBytes;

        /// <summary>
        /// The instance that gave the library the callback which this thread is running, or null.
        /// </summary>
        internal Entity Owner;

        /// <summary>The lowest address that scripts may use, once that is known.</summary>
        internal ulong? StackFloor;

        /// <summary>The bytes from the floor to where the stack was at the first check.</summary>
        internal ulong StackRoom;

        /// <summary>Whether the last check found the stack full.</summary>
        internal bool Overflowed;
        internal int Checks;

        /// <summary>
        /// The halt that ends this thread's work because its code has been replaced, once there is one.
        /// </summary>
        internal HaltException UnloadHalt;

        /// <summary>
        /// For <see cref="FinalizerThread"/>: how many finalizers are running here, each calling its base
        /// class's.
        /// </summary>
        internal int Finalizers;

        internal static ThreadGuardState Current
        {
            get
            {
                Thread current = Thread.CurrentThread;
                int place = current.ManagedThreadId & (recent.Length - 1);
                ThreadGuardState state = recent[place];
                if (state?.thread == current)
                    return state;

                state = Find(current);
                recent[place] = state;
                return state;
            }
        }

        static ThreadGuardState Find(Thread current)
        {
            lock (all)
            {
                all.RemoveAll(state => !state.thread.IsAlive);
                if (!all.Exists(state => state.thread == current))
                    all.Add(new ThreadGuardState());
                return all.Find(state => state.thread == current);
            }
        }
    }
}
