using System;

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
                if (Engine.Shared->IsProfiled == 0)
                    direct.CallEach(roster.Start, roster.Length, arguments);
                else
                    CallEachAndSample(roster, direct, arguments);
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
                Guard.Sample();
            }
        }

        /// <summary>
        /// A short method takes no sample of its own. Without these, the time of a whole crowd would go to
        /// whatever one of them happens to call.
        /// </summary>
        static void CallEachAndSample(RosterEntrySlice roster, Invoker direct, Value* arguments)
        {
            const long CallsPerSample = 128;
            for (long first = 0; first < roster.Length; first += CallsPerSample)
            {
                long count = Math.Min(CallsPerSample, roster.Length - first);
                direct.CallEach(roster.Start + first, count, arguments);
                Guard.Sample();
            }
        }

        /// <summary>This is the loop that the runtime's <c>Progress</c> describes.</summary>
        internal static void RunList(RunCallsRequest* request)
        {
            ProgressLayout* progress = request->Progress;
            GameThread.LatestList = progress;
            if (!Engine.TracksCalls || Engine.Depth > 1)
            {
                RunUpTo(uint.MaxValue, request);
                return;
            }
            while (progress->Next < progress->End)
            {
                LeakDetector.BeginCall(Instances.At(request->Calls[progress->Next].Slot));
                RunUpTo(progress->Next + 1, request);
                LeakDetector.EndCall();
            }
        }

        static void RunUpTo(uint limit, RunCallsRequest* request)
        {
            ProgressLayout* progress = request->Progress;
            // If a larger array replaces this one, this still has every instance of the list.
            Entity[] slots = Instances.Slots;
            uint* sampleFlags = Engine.Shared->AfterHostCall;
            for (uint next = progress->Next; next < progress->End && next < limit; next = progress->Next)
            {
                ListedCallLayout* call = request->Calls + next;
                progress->Next = next + 1;
                progress->Slot = call->Slot;

                // In the middle of a reload, an instance may have yet to be constructed.
                if (call->Slot >= (uint)slots.Length)
                    continue;
                Entity instance = slots[(int)call->Slot];
                if ((object)instance == null)
                    continue;
                Callable function =
                    call->Method != Protocol.NoSymbol
                        ? instance.script.MethodOf(call->Method)
                        : Functions.FindDelegate(call->Function) ?? EndLostListeners(call);
                if (function == null)
                    continue;

                int count = (int)call->Arguments.Length;
                if (request->ExtraArguments == ExtraArguments.Dropped)
                    count = function.CountTaken(count);
                function.Notify(instance, call->Arguments.Start, count);
                GameThread.ReturnInList();
                if (*sampleFlags != 0)
                    Guard.Sample();
            }
        }

        /// <summary>Gives null, since there is nothing to call.</summary>
        static Callable EndLostListeners(ListedCallLayout* call)
        {
            ScriptServices.EndLostListeners(call->Slot, call->Function);
            return null;
        }
    }
}
