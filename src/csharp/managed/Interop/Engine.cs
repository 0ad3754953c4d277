using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// The way from C# to the runtime. Generated bindings call host functions directly, with help from here.
    /// </summary>
    static unsafe class Engine
    {
        internal static Link* Link;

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
        static Crossing serve;

        internal static void Connect(Link* link)
        {
            Link = link;
            serve = (Crossing)Marshal.GetDelegateForFunctionPointer(link->Serve, typeof(Crossing));
        }

        internal static bool OnGameThread => gameThread == Environment.CurrentManagedThreadId;

        /// <summary>A call from Rust begins. The outermost one makes its thread the game's.</summary>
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
            Link->LastToken++;
            return Link->LastToken;
        }

        static void Ask(Request* request)
        {
            // As in services.rs.
            const int Answered = 0;
            const int Failed = 1;
            int status = serve((IntPtr)Link, (IntPtr)request);
            if (status != Answered)
                throw status == Failed ? Rebuild(request->Values) : WrongThread();
        }

        /// <summary>
        /// A request whose arguments and reply are numbers. It leaves earlier replies intact.
        /// </summary>
        internal static long Ask(Service service, long a = 0, long b = 0)
        {
            RequireGameThread();
            return AskFromAnyThread(service, a, b);
        }

        static long AskFromAnyThread(Service service, long a = 0, long b = 0)
        {
            var request = new Request
            {
                Kind = (long)service,
                A = a,
                B = b,
            };
            Ask(&request);
            return request.A;
        }

        /// <summary>
        /// The bytes of stack that this thread has left, or 0 if that is unknown. Any thread.
        /// </summary>
        internal static ulong StackLeft() => (ulong)AskFromAnyThread(Service.StackLeft);

        /// <summary>
        /// Whether the game's thread is long past its time limit, and waits for another. Any thread.
        /// </summary>
        internal static bool IsStuckWaiting() =>
            gameThread != 0 && AskFromAnyThread(Service.IsStuck) != 0 && IsWaiting(lastGameThreadObject);

        /// <summary>Whether the running call has had its time. Any thread.</summary>
        internal static bool IsOverdue() => AskFromAnyThread(Service.IsOverdue) != 0;

        /// <summary>
        /// The game's thread, if it waits in a call of this code that has had its time. Any thread.
        /// </summary>
        internal static Thread OverdueWaiter()
        {
            Thread thread = lastGameThreadObject;
            bool isInCall = thread?.ManagedThreadId == Volatile.Read(ref gameThread);
            return isInCall && IsWaiting(thread) && IsOverdue() ? thread : null;
        }

        static bool IsWaiting(Thread thread) => (thread.ThreadState & ThreadState.WaitSleepJoin) != 0;

        internal static string TimeoutMessage()
        {
            var request = new Request { Kind = (long)Service.TimeoutError };
            serve((IntPtr)Link, (IntPtr)(&request));
            return Rebuild(request.Values).Message;
        }

        /// <summary>
        /// A request with a name and arguments. One result comes as itself, several as an array.
        /// </summary>
        internal static object Request(Service service, long a, string name, object[] arguments)
        {
            // A lone null for a params array was meant as one argument.
            int count = arguments == null ? 1 : arguments.Length;
            Value* values = Begin(1 + count);
            var request = new Request
            {
                Kind = (long)service,
                A = a,
                Values = values,
                Count = 1 + count,
            };
            try
            {
                Outgoing.Put(values, name);
                for (int i = 0; i < count; i++)
                    Outgoing.Put(values + 1 + i, arguments?[i]);
                Ask(&request);
            }
            finally
            {
                Scratch.Release(values);
            }
            if (request.Count == 0)
                return null;
            return request.Count == 1
                ? Incoming.ToObject(request.Values)
                : Incoming.ToObjects(request.Values, request.Count);
        }

        internal static void Log(LogLevel level, object message)
        {
            string text = message?.ToString() ?? "null";
            if (OnGameThread)
                Request(Service.Log, (long)level, text, Array.Empty<object>());
            else
                GameThreadQueue.Post(null, _ => Log(level, text), null);
        }

        /// <summary>The instance on whose behalf code is running, or null.</summary>
        internal static Entity CurrentInstance => Instances.At(Ask(Service.CurrentInstance));

        /// <summary>Room for the arguments of a call.</summary>
        internal static Value* Begin(int count)
        {
            RequireGameThread();
            return Scratch.Values(count);
        }

        /// <summary>Throws for a host call that has just failed.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static Exception ThrowFailure()
        {
            throw Rebuild(Link->Failure);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static Exception ThrowMissing(Component component)
        {
            throw new EngineException(
                Status.Script,
                "entity " + component.owner + " no longer has a " + component.GetType().Name + " component"
            );
        }

        /// <summary>
        /// The exception for an error that comes as the values of <see cref="Failures.Error"/>.
        /// </summary>
        static EngineException Rebuild(Value* error) =>
            new EngineException((Status)error[0].Bits, Incoming.ToText(error + 1))
            {
                File = Incoming.ToText(error + 2),
                Line = error[3].Bits,
                Traceback = Incoming.ToText(error + 4),
            };
    }
}
