namespace Plait.Hosting
{
    /// <summary>
    /// Makes many calls for one request: those of a roster, or those of a list. An exception ends the
    /// request, and Rust sends another for the rest.
    /// </summary>
    static unsafe class CallLoops
    {
        /// <summary>Such a request tells <see cref="LeakDetector"/> of each of its calls by itself.</summary>
        internal static bool Handle(CoreRequestKind kind) =>
            kind == CoreRequestKind.UpdateInstances
            || kind == CoreRequestKind.RunRoster
            || kind == CoreRequestKind.RunCalls;

        internal static void Update(ScriptClass script, RosterEntrySlice roster, Value* dt) =>
            RunEach(roster, script.OnUpdate, null, dt, 1);

        internal static void RunRoster(RunRosterRequest* request)
        {
            Callable method = Functions.At(request->Method);
            Value* arguments = request->Arguments.Start;
            int count = (int)request->Arguments.Length;
            if (request->ExtraArguments == ExtraArguments.Dropped)
                count = method.CountTaken(count);
            RunEach(request->Roster, method.DirectForRoster(arguments, count), method, arguments, count);
        }

        /// <summary>Calls <paramref name="direct"/>, or if that is null <paramref name="method"/>.</summary>
        static void RunEach(
            RosterEntrySlice roster,
            Invoker direct,
            Callable method,
            Value* arguments,
            int count
        )
        {
            bool isTracked = Engine.TracksCalls;
            if (direct != null && !isTracked)
            {
                direct.CallEach(roster.Start, roster.Length, arguments);
                return;
            }

            for (uint* entry = roster.Start; entry < roster.Start + roster.Length; entry++)
            {
                // An entry with the skip bit is larger than any slot, so no instance is found for it.
                Entity instance = Instances.At(*entry);
                if ((object)instance == null)
                    continue;
                *Engine.Shared->Instance = *entry;
                Engine.Shared->RosterCursor = (ulong)(entry + 1);

                if (isTracked)
                    LeakDetector.BeginCall(instance);
                if (direct != null)
                    direct.CallEach(entry, 1, arguments);
                else
                    method.Notify(instance, arguments, count);
                if (isTracked)
                    LeakDetector.EndCall();
            }
        }

        /// <summary>This is the loop that the runtime's <c>Progress</c> describes.</summary>
        internal static void RunList(RunCallsRequest* request)
        {
            ProgressLayout* progress = request->Progress;
            bool dropsExtra = request->ExtraArguments == ExtraArguments.Dropped;
            bool isTracked = Engine.TracksCalls && Engine.Depth == 1;
            GameThread.LatestList = progress;

            // Attaching an instance ends the list, so this array stays the current one.
            Entity[] slots = Instances.Slots;
            for (uint next = progress->Next; next < progress->End; next++)
            {
                ListedCallLayout* call = request->Calls + next;
                progress->Next = next + 1;
                progress->Slot = call->Slot;

                // In the middle of a reload, an instance may have yet to be constructed.
                Entity instance = call->Slot < (uint)slots.Length ? slots[(int)call->Slot] : null;
                if ((object)instance == null)
                    continue;
                bool isMethod = call->Method != Protocol.NoSymbol;
                Callable function = isMethod
                    ? instance.script.MethodOf(call->Method)
                    : Functions.FindDelegate(call->Function);
                if (function == null)
                {
                    if (!isMethod)
                        ScriptServices.EndLostListeners(call->Slot, call->Function);
                    continue;
                }

                int count = (int)call->Arguments.Length;
                if (dropsExtra)
                    count = function.CountTaken(count);
                if (isTracked)
                    LeakDetector.BeginCall(instance);
                function.Notify(instance, call->Arguments.Start, count);
                if (isTracked)
                    LeakDetector.EndCall();
                GameThread.ReturnInList();
            }
        }
    }
}
