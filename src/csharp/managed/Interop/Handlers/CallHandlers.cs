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
        static void UpdateInstances(UpdateInstancesRequest* request)
        {
            ScriptClass script = ScriptClass.All[request->ClassIndex];
            script.Update(request->Roster.Start, (int)request->Roster.Length, request->Dt);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static void CallFunction(CallFunctionRequest* request, out ValueSlice results)
        {
            Callable function = Functions.At(request->Function);
            Entity instance = Instances.At(request->Instance);
            function.Call(instance, request->Arguments.Start, (int)request->Arguments.Length, out results);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static void ResumeCoroutine(ResumeCoroutineRequest* request, out ResumeReply reply) =>
            CoroutineRunner.Resume(request->Coroutine, out reply);

        static void RunPostedWork(RunPostedWorkRequest* request) =>
            GameThreadQueue.Run(request->Index, request->IsWanted);
    }
}
