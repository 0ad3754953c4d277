using System;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The one way from the runtime into C#. No exception leaves it. The requests are described in
    /// src/csharp/protocol/description, from which the build generates their types.
    /// </summary>
    static unsafe class CoreEntryPoint
    {
        /// <summary>Writes the reply and returns null, or else returns an <c>ErrorRecord</c>.</summary>
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate IntPtr CoreEntryFn(CoreRequestKind kind, IntPtr request, IntPtr reply);

        /// <summary>This keeps the delegate alive while Rust has its address.</summary>
        static readonly CoreEntryFn entry = Receive;

        /// <summary>
        /// The host finds this by name, once for each domain. It stores the entry point's address.
        /// </summary>
        public static int Address(IntPtr result, int size)
        {
            *(IntPtr*)result = Marshal.GetFunctionPointerForDelegate(entry);
            return 0;
        }

        static IntPtr Receive(CoreRequestKind kind, IntPtr request, IntPtr reply)
        {
            // This one runs beside a call on the game's thread, so it must leave the scratch stack alone.
            if (kind == CoreRequestKind.InterruptWait)
            {
                DomainHandlers.InterruptWait();
                return IntPtr.Zero;
            }

            int depth = Engine.Depth;
            if (depth == 0)
                Scratch.Trim();
            byte* mark = Scratch.Mark;
            try
            {
                Exception failure = Attempt(kind, (void*)request, (void*)reply);
                if (failure == null)
                    return IntPtr.Zero;
                Scratch.Release(mark);
                return (IntPtr)Describe(kind, failure);
            }
            finally
            {
                // Retiring has freed the scratch stack.
                if (kind != CoreRequestKind.RetireDomain)
                    Scratch.Release(mark);
                if (!DomainHandlers.Handles(kind))
                    GameThread.Leave();
                Engine.Return(depth);
                if (depth == 0)
                    AwaitContext.Leave();
            }
        }

        /// <summary>
        /// Carries out a request, and returns its exception or null. The handler does no more than that,
        /// since on .NET it runs on top of a stack that may have overflowed.
        /// </summary>
        static Exception Attempt(CoreRequestKind kind, void* request, void* reply)
        {
            try
            {
                if (DomainHandlers.Handles(kind))
                {
                    DomainHandlers.Dispatch(kind, request, reply);
                    return null;
                }

                Engine.Enter();
                if (Engine.TracksCalls && Engine.Depth == 1)
                    RunTracked(kind, request, reply);
                else if (CallHandlers.Handles(kind))
                    CallHandlers.Dispatch(kind, request, reply);
                else
                    StateHandlers.Dispatch(kind, request, reply);
                GameThread.Return();
                return null;
            }
            catch (Exception exception) when (AcceptAndNoteTimeout(exception))
            {
                return exception;
            }
        }

        /// <summary>
        /// A filter that accepts every exception. Filters run before any finally block does, so by then an
        /// exception that the time limit has caused has become a halt.
        /// </summary>
        internal static bool AcceptAndNoteTimeout(Exception exception)
        {
            HaltException.FindIn(exception);
            return true;
        }

        /// <summary>
        /// Carries out an outermost request, and tells <see cref="LeakDetector"/> of each call in it. This is
        /// used while the cause of a full heap is being sought or stopped.
        /// </summary>
        static void RunTracked(CoreRequestKind kind, void* request, void* reply)
        {
            if (CallLoops.Handle(kind))
            {
                CallHandlers.Dispatch(kind, request, reply);
                return;
            }

            bool isCall = CallHandlers.Handles(kind);
            object runner = isCall ? Engine.CurrentInstance : null;
            if (runner == null && kind == CoreRequestKind.CallFunction)
                runner = Functions.At(((CallFunctionRequest*)request)->Function);

            LeakDetector.BeginCall(runner);
            if (isCall)
                CallHandlers.Dispatch(kind, request, reply);
            else
                StateHandlers.Dispatch(kind, request, reply);
            LeakDetector.EndCall();
        }

        /// <summary>Puts the error of a request that has failed on the scratch stack.</summary>
        static ErrorRecord* Describe(CoreRequestKind kind, Exception failure)
        {
            ScriptError error = DomainHandlers.Handles(kind)
                ? Failures.Describe(failure)
                : DescribeOnGameThread(kind, failure);

            var record = (ErrorRecord*)Scratch.Allocate(sizeof(ErrorRecord));
            *record = error.ToRecord();
            return record;
        }

        /// <summary>Gives the error of a request that may have run scripts.</summary>
        static ScriptError DescribeOnGameThread(CoreRequestKind kind, Exception failure)
        {
            Waits.BlockInterrupts();
            try
            {
                ScriptError error = Failures.Describe(failure);
                bool isOutermostCall = Engine.Depth == 1 && CallHandlers.Handles(kind);
                if (error.Status == Status.Memory && isOutermostCall)
                    LeakStopper.OnOutOfMemory(error);
                return error;
            }
            finally
            {
                if (Engine.Depth == 1)
                    LeakStopper.EndCall();
                Waits.AllowInterrupts();
            }
        }
    }
}
