// What Rust and ScriptCore say to each other. src/csharp/protocol.rs mirrors this file and describes each request.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: InternalsVisibleTo("Plait.Bindings")]

namespace Plait.Hosting
{
    /// <summary>What Rust asks of ScriptCore. Those before <see cref="Create"/> run no script, and may use any thread.</summary>
    enum Order
    {
        Start,
        Load,
        Discover,
        Rehearse,
        Retire,
        MemoryUsed,
        Interrupt,
        Create,
        Deactivate,
        Destroy,
        ReleaseMemory,
        Update,
        FindMethod,
        FindFunction,
        Call,
        ReleaseFunction,
        GetField,
        SetField,
        ListFields,
        NewTask,
        NewMain,
        Resume,
        DropTask,
        TakeMail,
        Deliver,
        Save,
        Restore,
    }

    /// <summary>What ScriptCore asks of Rust.</summary>
    enum Service
    {
        StackLeft,
        IsStuck,
        IsOverdue,
        Poll,
        LowerAlarm,
        RestartClock,
        TimeoutError,
        OffTheClock,
        Fault,
        Log,
        CurrentInstance,
        Send,
        Broadcast,
        CallMethod,
        WrapFunction,
        KeepFunction,
        CallFunction,
        ReleaseFunction,
        StartTask,
        PauseTask,
        ResumeTask,
        StopTask,
        TaskState,
    }

    enum Status
    {
        Ok,
        Argument,
        NotFound,
        Io,
        Compile,
        Script,
        Timeout,
        Memory,
        Unavailable,
        Busy,
        Internal,
    }

    enum LogLevel
    {
        Debug,
        Info,
        Warning,
        Error,
    }

    /// <summary>While an instance on no entity is made and read, no call about no entity reaches the engine.</summary>
    enum Sampling : long
    {
        Off,
        On,

        /// <summary>There has been such a call, and its results were blanks.</summary>
        Withheld,
    }

    /// <summary>One request in either direction. The reply takes the place of the values.</summary>
    unsafe struct Request
    {
        internal long Kind,
            A,
            B;
        internal Value* Values;
        internal long Count;
    }

    /// <summary>The words that one runtime shares with its C# code. They outlive every thread of that code.</summary>
    unsafe struct Link
    {
        /// <summary>An address is on the game thread's stack, with room below, if it is under a span above the floor.</summary>
        internal ulong StackFloor,
            StackSpan;

        /// <summary>Not zero when the running script should poll.</summary>
        internal int* Alarm;

        /// <summary>Where the loop over OnUpdates stores each slot.</summary>
        internal uint* Instance;

        /// <summary>Where that loop stores how far it has come in the roster.</summary>
        internal IntPtr Cursor;
        internal ulong MemoryLimit;

        /// <summary>The time limit of a call, or 0 for none.</summary>
        internal ulong CallLimitMs;

        /// <summary>Set when <see cref="GameThreadQueue"/> has something for the game's thread.</summary>
        internal long HasMail;

        /// <summary>Why the last host call gave no results.</summary>
        internal Value* Failure;

        /// <summary>The last number given to a coroutine or a delegate, by this code or any before it.</summary>
        internal long LastToken;

        /// <summary>Goes up by one when the engine gets control, and again when it gives it back.</summary>
        internal long* Epoch;
        internal Sampling Sampling;
        internal IntPtr Serve;
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    delegate int Crossing(IntPtr link, IntPtr request);

    enum Kind
    {
        Nil,
        Bool,
        Int,
        Float,
        String,
        Vec3,
        Entity,
        Vec2,
        Vec4,
        Quat,
        Handle,
        Function,
        List,
        Map,
    }

    /// <summary>A <c>plait_value</c>.</summary>
    [StructLayout(LayoutKind.Explicit, Size = 24)]
    struct Value
    {
        [FieldOffset(0)]
        internal Kind Kind;

        /// <summary>The payload's first word: a number, an id or an address.</summary>
        [FieldOffset(8)]
        internal long Bits;

        [FieldOffset(16)]
        internal long Length;
    }
}
