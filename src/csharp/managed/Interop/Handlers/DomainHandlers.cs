using System;
using System.Collections.Generic;
using System.Globalization;

namespace Plait.Hosting
{
    /// <summary>
    /// Handles the requests that set a domain up and retire it. They run no script, and may come on any
    /// thread.
    /// </summary>
    static unsafe partial class DomainHandlers
    {
        static void StartCore(StartCoreRequest* request)
        {
            // Scripts print and parse numbers alike on every player's machine.
            CultureInfo.DefaultThreadCurrentCulture = CultureInfo.InvariantCulture;
            Engine.Connect(request->Shared);
            Assemblies.Start(rewritten: request->IsWoven);
            Guard.Start(debugged: request->IsDebugged);
            // This is compiled now, since a filter runs on top of a stack that may be too full for that.
            CoreEntryPoint.AcceptAndNoteTimeout(new InvalidOperationException());
        }

        static void LoadAssembly(LoadAssemblyRequest* request, out LoadedAssembly loaded)
        {
            byte[] code = Incoming.Bytes(request->Code);
            byte[] symbols = request->Symbols.Length == 0 ? null : Incoming.Bytes(request->Symbols);
            string name = Assemblies.Load(code, symbols, out List<string> missingReferences);

            loaded.Name = Outgoing.Text(name);
            loaded.MissingReferences = Outgoing.Texts(missingReferences);
        }

        static void NameDocument(NameDocumentRequest* request) =>
            Failures.NameDocument(Incoming.Text(request->FullPath), Incoming.Text(request->Path));

        static void DiscoverClasses(out ClassDescriptionSlice classes) => classes = ScriptClass.Discover();

        static void ListEvents(out SharedTextSlice declarations) =>
            declarations = Outgoing.Texts(Events.InStaticFields());

        static void PreJitCore() => PreJit.CompileCore();

        static void PreJitScripts() => PreJit.CompileScripts();

        static void MeasureHeap(out ulong bytes) => bytes = (ulong)GC.GetTotalMemory(false);

        static void MeasureClasses(out ClassMemorySlice classes) => classes = ScriptMemory.Measure();

        static void ListRunningMethods(ListRunningMethodsRequest* request, out ulong count)
        {
            var frames = new Frames(request->Room);
            frames.AddRunning();
            count = frames.Count;
        }

        static void ListWaitingMethods(ListWaitingMethodsRequest* request, out ulong count)
        {
            var frames = new Frames(request->Room);
            frames.AddCoroutine(request->Coroutine);
            count = frames.Count;
        }

        static void ListCalledMethods(ListCalledMethodsRequest* request, out ulong count)
        {
            var frames = new Frames(request->Room);
            frames.AddCalledBy(request->Kind, (void*)request->Request);
            count = frames.Count;
        }

        internal static void InterruptWait()
        {
            try
            {
                Waits.Interrupt();
            }
            catch (Exception)
            {
                // Rust asks again for as long as the call is overdue.
            }
        }

        static void RetireDomain(RetireDomainRequest* request, out bool mustStay)
        {
            Engine.Retired = true;
            Guard.Retire();
            Assemblies.Stop();
            mustStay = Assemblies.MustStay();
            Snapshots.FreeAll();
            Scratch.Free(0);
            if (request->IsKept)
                KeptDomain.ReleaseObjects();
        }
    }
}
