using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

[assembly: InternalsVisibleTo("Plait.Bindings")]

namespace Plait.Hosting
{
    /// <summary>
    /// The way from C# to the runtime. Generated bindings call host functions directly, with help from here.
    /// </summary>
    static unsafe class Engine
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate ServiceOutcome ServeFn(IntPtr shared, ServiceKind kind, IntPtr request, IntPtr reply);

        internal static SharedWords* Shared;

        /// <summary>
        /// Set once this code has been replaced or its runtime freed. Its threads should end.
        /// </summary>
        internal static volatile bool Retired;

        /// <summary>How many calls from Rust are running on the game's thread.</summary>
        internal static int Depth;

        /// <summary>Whether <see cref="LeakDetector"/> is to hear of each call's beginning and end.</summary>
        internal static bool TracksCalls;

        /// <summary>
        /// The managed id of the game's thread while a call from Rust runs, and otherwise 0.
        /// <para>
        /// There must be no <c>[ThreadStatic]</c>, here or anywhere in this assembly. When a thread ends,
        /// .NET 10 frees its slot in whichever load context has taken over the slot's number from an unloaded
        /// one, and corrupts the heap.
        /// </para>
        /// </summary>
        static int gameThread;

        // The thread that made the last call, which is nearly always the one that makes the next.
        static int lastGameThread;
        static Thread lastGameThreadObject;

        static ServeFn serve;

        internal static void Connect(SharedWords* shared)
        {
            Shared = shared;
            serve = Marshal.GetDelegateForFunctionPointer<ServeFn>(shared->Serve);
        }

        internal static bool OnGameThread => gameThread == Environment.CurrentManagedThreadId;

        /// <summary>A call from Rust begins. The outermost one makes its thread the game's.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static void Enter()
        {
            int outerDepth = Depth;
            Depth = outerDepth + 1;
            if (outerDepth != 0)
                return;

            gameThread = Environment.CurrentManagedThreadId;
            if (gameThread == lastGameThread)
                return;
            lastGameThread = gameThread;
            lastGameThreadObject = Thread.CurrentThread;
        }

        /// <summary>
        /// That call ends, and <paramref name="depth"/> is what <see cref="Depth"/> was before it.
        /// </summary>
        internal static void Return(int depth)
        {
            Depth = depth;
            if (depth == 0)
                gameThread = 0;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void RequireGameThread()
        {
            if (!OnGameThread)
                throw WrongThread();
        }

        /// <summary>
        /// The same for frequent uses. It first tries one comparison; see <c>StackSpan</c>.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static void CheckGameThread()
        {
            byte here;
            if ((ulong)&here - Shared->StackFloor >= Shared->StackSpan)
                RequireGameThread();
        }

        static Exception WrongThread() =>
            new InvalidOperationException(
                "the engine may be used only from the game's thread, not a script's own"
            );

        /// <summary>
        /// A number for a coroutine or a delegate that no other has had, even in code before a reload.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static long NewToken()
        {
            Shared->LastToken++;
            return Shared->LastToken;
        }

        /// <summary>
        /// Asks the runtime for a service, and throws if that fails. Only the generated classes, such as
        /// <see cref="ScriptServices"/>, call this, and they know the types of each request and reply.
        /// </summary>
        internal static void Request(ServiceKind kind, void* request, void* reply)
        {
            ServiceOutcome outcome = serve((IntPtr)Shared, kind, (IntPtr)request, (IntPtr)reply);
            if (outcome != ServiceOutcome.Answered)
                throw outcome == ServiceOutcome.Failed ? LastFailure() : WrongThread();
        }

        /// <summary>
        /// Whether the game's thread is long past its time limit, and waits for another. Any thread.
        /// </summary>
        internal static bool IsStuckWaiting() =>
            gameThread != 0 && AnyThreadServices.IsStuck() && IsWaiting(lastGameThreadObject);

        /// <summary>
        /// The game's thread, if it waits in a call of this code that has had its time. Any thread.
        /// </summary>
        internal static Thread OverdueWaiter()
        {
            Thread thread = lastGameThreadObject;
            bool isInCall = thread?.ManagedThreadId == Volatile.Read(ref gameThread);
            return isInCall && IsWaiting(thread) && AnyThreadServices.IsOverdue() ? thread : null;
        }

        static bool IsWaiting(Thread thread) => (thread.ThreadState & ThreadState.WaitSleepJoin) != 0;

        internal static string TimeoutMessage() => Incoming.Text(GuardServices.TimeoutMessage());

        /// <summary>The instance on whose behalf code is running, or null.</summary>
        internal static Entity CurrentInstance => Instances.At(GuardServices.CurrentInstance());

        /// <summary>The top of the scratch stack, which only the game's thread may use.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static byte* MarkScratch()
        {
            RequireGameThread();
            return Scratch.Mark;
        }

        /// <summary>Room on the scratch stack for the arguments of a host call.</summary>
        internal static Value* AllocateArguments(int count)
        {
            RequireGameThread();
            return Scratch.Values(count);
        }

        /// <summary>Throws for a host call that has just failed.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static Exception ThrowFailure()
        {
            throw LastFailure();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static Exception ThrowMissing(Component component)
        {
            throw new EngineException(
                Status.Script,
                "entity " + component.owner + " no longer has a " + component.GetType().Name + " component"
            );
        }

        /// <summary>The exception for the service or the host call that has just failed.</summary>
        static EngineException LastFailure()
        {
            ErrorRecord* error = &Shared->Failure;
            return new EngineException((Status)error->Status, Incoming.Text(error->Message))
            {
                File = Incoming.Text(error->File),
                Line = error->Line,
                Traceback = Incoming.Text(error->Traceback),
            };
        }
    }
}
