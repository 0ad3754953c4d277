using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Handles the requests that call a script. They are the frequent ones, and are kept apart so that the
    /// method which dispatches them stays small.
    /// </summary>
    static unsafe partial class CallHandlers
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static void UpdateInstances(UpdateInstancesRequest* request) =>
            CallLoops.Update(ScriptClass.All[request->ClassIndex], request->Roster, &request->Dt);

        static void RunRoster(RunRosterRequest* request) => CallLoops.RunRoster(request);

        static void RunCalls(RunCallsRequest* request) => CallLoops.RunList(request);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static void CallInstanceMethod(CallInstanceMethodRequest* request, out ValueSlice results)
        {
            Callable method = Functions.At(request->Method);
            Entity instance = Instances.At(request->Slot);
            method.Call(instance, request->Arguments.Start, (int)request->Arguments.Length, out results);
        }

        static void CallFunction(CallFunctionRequest* request, out ValueSlice results)
        {
            Callable function = Functions.At(request->Function);
            function.Call(null, request->Arguments.Start, (int)request->Arguments.Length, out results);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static void ResumeCoroutine(ResumeCoroutineRequest* request, out ResumeReply reply) =>
            CoroutineRunner.Resume(request->Coroutine, out reply);

        static void RunConsoleCode(RunConsoleCodeRequest* request, out ValueSlice results) =>
            results = ConsoleCode.Run(request->Index, Instances.At(request->Slot));

        static void RunPostedWork(RunPostedWorkRequest* request, out bool isHeld) =>
            isHeld = GameThreadQueue.Run(request->Index, request->Owner);
    }
}
