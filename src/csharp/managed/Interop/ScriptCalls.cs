using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The services that take a script's own texts and values. Each of these puts its arguments on the
    /// scratch stack, and releases them once the runtime has answered.
    /// <para>
    /// None may be inlined. .NET would inline one with its <c>finally</c> block, and then give an error the
    /// wrong line of the script.
    /// </para>
    /// </summary>
    static unsafe class ScriptCalls
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void Send(ulong entity, string method, object[] arguments)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                if (!Rehearsal.IsOn)
                    ScriptServices.SendMessage(entity, Outgoing.Text(method), Outgoing.Arguments(arguments));
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void Broadcast(string method, object[] arguments)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                if (!Rehearsal.IsOn)
                    ScriptServices.BroadcastMessage(Outgoing.Text(method), Outgoing.Arguments(arguments));
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static object CallMethod(ulong entity, string method, object[] arguments)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                SharedText name = Outgoing.Text(method);
                return ResultOf(ScriptServices.CallMethod(entity, name, ArgumentsOfCall(arguments)));
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        /// <summary>Calls another language's function.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static object Invoke(long handle, object[] arguments)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                return ResultOf(ScriptServices.InvokeFunction(handle, ArgumentsOfCall(arguments)));
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        /// <summary>The last step before another script runs within this one's time limit.</summary>
        static ValueSlice ArgumentsOfCall(object[] arguments)
        {
            ValueSlice values = Outgoing.Arguments(arguments);
            if (*Engine.Shared->Alarm != 0)
                GameThread.ExcuseDebugger();
            return values;
        }

        /// <summary>One result comes as itself, and several as an array.</summary>
        static object ResultOf(ValueSlice results)
        {
            if (results.Length == 0)
                return null;
            if (results.Length == 1)
                return Incoming.ToObject(results.Start);
            return Incoming.ToObjects(results.Start, results.Length);
        }

        /// <summary>Returns the runtime's id for the new task.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static long StartTask(long coroutine, string name, int priority, Entity owner)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                long ownerSlot = Instances.SlotOf(owner);
                return ScriptServices.StartTask(coroutine, Outgoing.Text(name), (uint)priority, ownerSlot);
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void SetEnabledOn(ulong entity, string script, bool isEnabled)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                if (!Rehearsal.IsOn)
                    ScriptServices.SetEnabledOn(entity, Outgoing.Text(script), script != null, isEnabled);
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        /// <summary>Any thread may log. What another logs is written in the next frame.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static void Log(LogLevel level, object message)
        {
            string text = message?.ToString() ?? "null";
            if (!Engine.OnGameThread)
            {
                GameThreadQueue.Post(null, _ => Log(level, text), null);
                return;
            }

            byte* mark = Scratch.Mark;
            try
            {
                ScriptServices.WriteLog(level, Outgoing.Text(text));
            }
            finally
            {
                Scratch.Release(mark);
            }
        }
    }
}
