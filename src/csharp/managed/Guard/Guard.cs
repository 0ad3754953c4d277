using System;
using System.ComponentModel;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// What rewritten scripts call when a check in their code fires. Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static unsafe class Guard
    {
        /// <summary>
        /// A smaller array cannot take the heap far past its limit, and is left to the next check.
        /// </summary>
        const long LargeArrayBytes = 1 << 16;

        /// <summary>
        /// The slow path of a check: the alarm is raised, the stack is full, or this is not the game's
        /// thread. Returns if the script may go on.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Check()
        {
            HaltException halt = Engine.OnGameThread ? GameThread.Poll() : WorkerThread.Poll();
            if (halt != null)
                throw halt;
        }

        /// <summary>
        /// A copy of <see cref="Check"/> for use outside loops. .NET would merge two equal calls that lead
        /// into a loop, and lose the loop's line.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void CheckOnce()
        {
            HaltException halt = Engine.OnGameThread ? GameThread.Poll() : WorkerThread.Poll();
            if (halt != null)
                throw halt;
        }

        /// <summary>
        /// The slow path of a place where the profiler may take a sample. Unlike a check, it never halts.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Sample()
        {
            bool isDue = (*Engine.Shared->AfterHostCall & Protocol.SampleIsDue) != 0;
            if (isDue && Engine.OnGameThread && GameThread.HasStack(0))
                GuardServices.TakeSample();
        }

        /// <summary>
        /// Where the next strip of a counted loop ends, for a counter that goes up by one. A check follows
        /// each strip.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static int StripEnd(int counter, int bound, int turns) =>
            (long)bound - counter <= turns ? bound : counter + turns;

        /// <summary>
        /// The same for any step. If the counter might never get there, the strip ends at once.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static int SteppedStripEnd(int counter, int bound, int turns, int step)
        {
            long end = Math.Min(bound, counter + (long)turns * step);
            return step > 0 && end + step <= int.MaxValue ? (int)end : int.MinValue;
        }

        /// <summary>Called before an array is made. Halts the call if the array would not fit.</summary>
        public static void Reserve(long count, int size)
        {
            if (count * size >= LargeArrayBytes)
                ReserveLarge(count * size);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void ReserveLarge(long bytes)
        {
            HaltException halt = MemoryGuard.Check(bytes);
            if (halt != null)
                throw HaltException.Begin(halt);
        }

        /// <summary>Called before a <c>stackalloc</c>. Halts the call if the stack has no room.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void ReserveStack(ulong bytes)
        {
            bool hasRoom = Engine.OnGameThread ? GameThread.HasStack(bytes) : WorkerThread.HasStack(bytes);
            if (!hasRoom)
                throw HaltException.Begin(HaltException.Overflow());
        }

        /// <summary>
        /// Before a call of a method whose frame takes between these many bytes. The upper bound is a rough
        /// one, so it counts only once half of the stack is in use.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void ReserveFrame(long least, long most)
        {
            ulong room = Engine.OnGameThread ? Engine.Shared->StackSpan : WorkerThread.StackRoom;
            ulong upperBound = Math.Min((ulong)most, room / 2);
            ReserveStack(Math.Max((ulong)least, upperBound));
        }

        /// <summary>
        /// The filter of a <c>catch</c> that had none. <paramref name="matched"/> is null for another type.
        /// </summary>
        public static bool CatchesOrRelays(object exception, object matched) =>
            MayCatch(matched) || Relays(exception);

        /// <summary>
        /// Whether a <c>catch</c> is to take a halt, only to throw it on.
        /// <see cref="HaltException.NeedsRelay"/> says why.
        /// </summary>
        public static bool Relays(object exception) => (exception as HaltException)?.NeedsRelay() == true;

        /// <summary>Called at the start of every <c>catch</c> block. Throws a halt on.</summary>
        public static void Relay(object exception)
        {
            var halt = exception as HaltException;
            if (halt != null)
                throw halt.Copy();
        }

        /// <summary>
        /// Whether a script's <c>catch</c> may see an exception, given null for one of another type.
        /// </summary>
        public static bool MayCatch(object exception)
        {
            if (exception == null || HaltException.FindIn(exception as Exception) != null)
                return false;
            // On .NET a handler runs on top of the stack that threw, so handlers that throw again can fill
            // it.
            return Engine.OnGameThread ? GameThread.HasStack(0) : !Engine.Retired && WorkerThread.HasStack(0);
        }

        /// <summary>
        /// Called at the start of a <c>finally</c> block that could loop or recurse. If this is true, the
        /// block is skipped.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static bool SkipsFinally()
        {
            // The fast path: no alarm, and this frame is on the game thread's stack with room below it.
            SharedWords* shared = Engine.Shared;
            if (*shared->Alarm == 0 && (ulong)&shared - shared->StackFloor < shared->StackSpan)
                return false;
            return Engine.OnGameThread ? GameThread.SkipsFinally() : WorkerThread.SkipsFinally();
        }

        /// <summary>
        /// The same, with a number for the block, since a recursion runs one block very often.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static bool SkipsFinallyBlock(int block)
        {
            // The fast path: no alarm, and this frame is on the game thread's stack with room below it.
            SharedWords* shared = Engine.Shared;
            if (*shared->Alarm == 0 && (ulong)&shared - shared->StackFloor < shared->StackSpan)
                return false;
            if (!Engine.OnGameThread)
                return WorkerThread.SkipsFinally();

            HaltException halt = GameThread.Halted;
            if (halt != null && halt.ShouldSkipBlock(block))
                return true;
            return GameThread.SkipsFinally();
        }

        /// <summary>The filter around a call through which the library may wrap a halt.</summary>
        public static bool WrapsHalt(Exception exception) =>
            !(exception is HaltException) && HaltException.FindIn(exception) != null;

        /// <summary>Gives the halt in such an exception, to throw again.</summary>
        public static Exception Unwrap(Exception exception) => HaltException.FindIn(exception).Repeat();

        /// <summary>Whether an exception is a halt, or wraps one.</summary>
        public static bool IsHalt(Exception exception) => HaltException.FindIn(exception) != null;

        /// <summary>
        /// The filter of an async method's own handler, which ends its task with the exception. A negative
        /// state means that the method has not awaited yet, so its caller is still below it and a halt may
        /// pass.
        /// </summary>
        public static bool FailsTask(object exception, int stateOnEntry) =>
            stateOnEntry >= 0 || !(exception is HaltException) || !Engine.OnGameThread;

        /// <summary>Gives the exception with which an async method's task is to end.</summary>
        public static Exception Absorb(Exception exception)
        {
            QueuedContinuations.BeginIfStackIsLow();
            HaltException halt = HaltException.FindIn(exception);
            if (halt == null)
                return exception;

            halt.EndGrace();
            WorkerThread.EndWork(halt);
            // Without a copy, each await up the chain would add to one stack trace, and copy all of it.
            return halt.Repeat();
        }

        /// <summary>Called once the task has ended with the exception from <see cref="Absorb"/>.</summary>
        public static void Absorbed() => QueuedContinuations.End();

        /// <summary>An exception has left an <c>async void</c> method of <paramref name="self"/>.</summary>
        public static void Uncaught(Exception exception, object self)
        {
            HaltException.FindIn(exception)?.EndGrace();
            WorkerThread.EndWork(HaltException.FindIn(exception));

            var instance = self as Entity;
            bool isInstance = (object)instance != null && instance.Attached;
            if (!isInstance)
                instance =
                    Engine.OnGameThread && !IsHalt(exception)
                        ? Subscribers.OwnerOfAsyncMethod(exception, Owner)
                        : Owner;
            Report(instance, exception);
        }

        /// <summary>Whether the finalizer of the class with this name is to return at once.</summary>
        public static bool SkipsFinalizer(string type) => FinalizerThread.HasRunAway(type);

        /// <summary>Called at the start of a finalizer.</summary>
        public static void Finalizing() => FinalizerThread.Begin();

        /// <summary>Called at the end of a finalizer, with the exception that left it, if any.</summary>
        public static void Finalized(Exception exception, string type) =>
            FinalizerThread.End(exception, type);

        /// <summary>Gives a callback that is safe for the library to call on a thread of its own.</summary>
        public static T Shielded<T>(T callback)
            where T : class => ShieldedCallback.Around(callback);

        /// <summary>
        /// The same for an event's handler, which must come out equal when it is removed again.
        /// </summary>
        public static T ShieldedHandler<T>(T handler)
            where T : class => ShieldedCallback.AroundHandler(handler);

        /// <summary>
        /// The same for a callback whose exception the library would not pass on, even on the game's thread.
        /// </summary>
        public static T Contained<T>(T callback)
            where T : class => ShieldedCallback.Around(callback, containsAll: true);

        /// <summary>
        /// In place of the thread pool's method that takes an <c>IThreadPoolWorkItem</c>, which Mono lacks.
        /// </summary>
        public static bool QueueWorkItem(Action execute) =>
            ThreadPool.UnsafeQueueUserWorkItem(work => ((Action)work)(), Shielded(execute));

        /// <summary>A timer or a watcher has been made, which must not outlive this code.</summary>
        public static void Track(object source) => WorkerThread.Track((IDisposable)source);

        /// <summary>The instance on whose behalf this thread is running, or null.</summary>
        internal static Entity Owner =>
            Engine.OnGameThread ? Engine.CurrentInstance : ThreadGuardState.Current.Owner;

        /// <summary>Whether the stack would still be above an address after growing by some bytes.</summary>
        internal static bool IsAbove(ulong floor, ulong bytes)
        {
            // The address of a local stands for the stack pointer.
            byte here;
            return (ulong)&here > floor && (ulong)&here - floor > bytes;
        }

        /// <summary>Leaves an exception that nothing will catch for the game's thread to report.</summary>
        internal static void Report(Entity owner, Exception exception)
        {
            if (HaltException.FindIn(exception)?.Reported != true)
                GameThreadQueue.Report(owner, exception);
        }

        /// <summary>
        /// Reports an exception that was caught only to keep it from the library, which would end the
        /// process.
        /// </summary>
        internal static void Contain(Entity owner, Exception exception)
        {
            if (HaltException.FindIn(exception)?.FailsCall != true)
                Report(owner, exception);
        }

        /// <summary>
        /// An exception has got past every other guard. On .NET, Plait.Contexts finds this by name.
        /// </summary>
        internal static void Unhandled(Exception exception) => Contain(Owner, exception);

        static void OnUnhandled(object domain, UnhandledExceptionEventArgs thrown) =>
            Unhandled((Exception)thrown.ExceptionObject);

        /// <summary>
        /// Called once a new domain has been connected to its runtime. Any thread may call it.
        /// </summary>
        internal static void Start(bool debugged)
        {
            GameThread.Debugged = debugged;
            // The result is not needed. This has the JIT compile the request before a full stack makes it.
            AnyThreadServices.StackLeft();
            // Mono raises this for a thread, though not for the thread pool.
            if (Assemblies.OnMono)
                AppDomain.CurrentDomain.UnhandledException += OnUnhandled;
            PreJitHalts();
        }

        /// <summary>
        /// The first halt must not wait for the JIT, nor have it run on a full stack. So this compiles the
        /// guards, and throws and describes one halt.
        /// </summary>
        static void PreJitHalts()
        {
            Type[] types =
            {
                typeof(Guard),
                typeof(GameThread),
                typeof(WorkerThread),
                typeof(HaltException),
                typeof(Subscribers),
                typeof(Failures),
                typeof(ScriptError),
                typeof(AnyThreadServices),
                typeof(GuardServices),
            };
            foreach (Type type in types)
                PreJit.Compile(type);

            try
            {
                throw HaltException.Overflow();
            }
            catch (Exception halt) when (!MayCatch(halt))
            {
                Failures.Describe(halt);
            }
        }

        /// <summary>This code has been replaced, and is about to be unloaded. Any thread.</summary>
        internal static void Retire()
        {
            FinalizerThread.Retire();
            WorkerThread.EndAll();
        }

        /// <summary>
        /// The status for an exception that left a script. It may swap in the exception that is the real
        /// cause.
        /// </summary>
        internal static Status StatusOf(ref Exception exception)
        {
            HaltException halt =
                (Engine.OnGameThread ? GameThread.Halted : null) ?? HaltException.FindIn(exception);
            if (halt == null)
                return Status.Script;

            halt.Reported = true;
            exception = halt;
            LongTraces.Shorten(halt);
            return halt.Status;
        }
    }
}
