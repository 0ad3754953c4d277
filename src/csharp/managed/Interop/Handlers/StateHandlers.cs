using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Handles the requests that manage instances, functions and coroutines, and those of a reload.
    /// </summary>
    static unsafe partial class StateHandlers
    {
        static void CreateInstance(CreateInstanceRequest* request) =>
            Instances.Create(request->Slot, ScriptClass.All[request->ClassIndex], request->Entity);

        static void DeactivateInstance(DeactivateInstanceRequest* request) =>
            Instances.Deactivate(request->Slot);

        static void DestroyInstance(DestroyInstanceRequest* request) => Instances.Destroy(request->Slot);

        static void ReleaseInstanceMemory(ReleaseInstanceMemoryRequest* request) =>
            Instances.ReleaseMemory(request->Slot);

        static void ReviveInstance(ReviveInstanceRequest* request) =>
            Instances.Revive(Instances.At(request->Slot), request->StartsAfresh);

        static void GetField(GetFieldRequest* request, out Value value)
        {
            object field = ScriptFields.Get(Instances.At(request->Slot), Incoming.Text(request->Name));
            value = Outgoing.ValueOf(field);
        }

        static void SetField(SetFieldRequest* request)
        {
            object value = Incoming.ToObject(&request->Value);
            ScriptFields.Set(Instances.At(request->Slot), Incoming.Text(request->Name), value);
        }

        static void GetPath(GetPathRequest* request, out Value value) =>
            value = Outgoing.ValueOf(new FieldPaths(Instances.At(request->Slot), &request->Path).Get());

        static void SetPath(SetPathRequest* request) =>
            new FieldPaths(Instances.At(request->Slot), &request->Path).Set(
                Incoming.ToObject(&request->Value)
            );

        static void RemovePath(RemovePathRequest* request) =>
            new FieldPaths(Instances.At(request->Slot), &request->Path).Remove();

        static void SaveFields(SaveFieldsRequest* request, out SavedObjectRecordSlice objects) =>
            objects = SavedRecords.Write(FieldSaver.Save(Instances.At(request->Slot)));

        static void RestoreFields(RestoreFieldsRequest* request, out MisfitRecordSlice misfits)
        {
            SavedObject fields = SavedRecords.Read(request->Objects);
            misfits = SavedRecords.Write(FieldRestorer.Restore(Instances.At(request->Slot), fields));
        }

        static void ListFields(ListFieldsRequest* request, out SchemaDescription schema) =>
            schema = FieldSchema.Of(ScriptClass.All[request->ClassIndex]);

        static void LoadConsoleCode(LoadConsoleCodeRequest* request, out uint index) =>
            index = ConsoleCode.Load(Incoming.Bytes(request->Code), Incoming.Bytes(request->Symbols));

        static void FindMethod(FindMethodRequest* request, out long function)
        {
            ScriptClass script = ScriptClass.All[request->ClassIndex];
            function = Functions.Add(script.MethodNamed(Incoming.Text(request->Name)));
        }

        static void FindFunction(FindFunctionRequest* request, out long function) =>
            function = Functions.FindStatic(Incoming.Text(request->FullName));

        static void ForgetFunction(ForgetFunctionRequest* request) => Functions.Release(request->Function);

        static void NewCoroutine(NewCoroutineRequest* request, out CoroutineDescription coroutine)
        {
            Callable function = Functions.At(request->Function);
            object[] arguments = Incoming.ToObjects(request->Arguments.Start, request->Arguments.Length);
            coroutine = CoroutineRunner.Prepare(function, arguments);
        }

        static void NewMainCoroutines(out CoroutineDescriptionSlice coroutines) =>
            coroutines = CoroutineRunner.PrepareMain();

        static void DropCoroutine(DropCoroutineRequest* request) => CoroutineRunner.Drop(request->Coroutine);

        static void TakePostedWork(out OptionalSlotSlice owners) => owners = GameThreadQueue.Take();

        static void SettlePendingResult(SettlePendingResultRequest* request) =>
            PendingResults.Settle(request);

        static void ReleaseAllObjects()
        {
            EngineObjects.ReleaseAll();
            PendingResults.ReleaseAll();
        }

        static void ReleaseHeldWork(ReleaseHeldWorkRequest* request) =>
            GameThreadQueue.ReleaseHeld(request->Owners);

        static void CollectInSpareTime(CollectInSpareTimeRequest* request) =>
            Collector.UseSpareTime(request->Seconds);

        static void CollectAll() => Collector.CollectAll();

        static void TakeStateCopy(TakeStateCopyRequest* request, out uint lostCount) =>
            lostCount = (uint)Snapshots.Take(request->Number);

        static void RestoreStateCopy(RestoreStateCopyRequest* request) => Snapshots.Restore(request->Number);

        static void FreeStateCopy(FreeStateCopyRequest* request) => Snapshots.Free(request->Number);

        static void SaveWorld(SaveWorldRequest* request, out WorldGraph graph) =>
            graph = WorldSaver.Save(request);

        static void BeginLoad(BeginLoadRequest* request) => WorldLoad.Current = new WorldLoad(request);

        static void InstallWorld(out InstalledWorld world) => world = WorldLoad.Current.Install();

        static void MakeDefaults(MakeDefaultsRequest* request) =>
            WorldLoad.Current.MakeDefaults(request->Index);

        static void EndLoad() => WorldLoad.End();

        static void ListStaticConstructors(out int count) => count = Determinism.ListClasses();

        static void RunStaticConstructor(RunStaticConstructorRequest* request) =>
            Determinism.InitializeClass(request->Index);

        static void SavePreamble(out ByteSlice preamble) => preamble = Snapshot.SavePreamble();

        static void RunPreamble(RunPreambleRequest* request) => Snapshot.RunPreamble(request->Preamble);

        static void ListHolds(out FunctionNumberSlice holds) => holds = Functions.Holds();

        static void SaveSnapshot(out ByteSlice snapshot) => snapshot = Snapshot.Save();

        static void RestoreSnapshot(RestoreSnapshotRequest* request, out SharedTextSlice resetNames)
        {
            List<string> names = Snapshot.Restore(request->Snapshot, request->Slots, request->IsLatest);
            resetNames = Outgoing.Texts(names);
        }
    }
}
