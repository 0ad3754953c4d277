using System;
using System.Collections;
using System.Diagnostics;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Tells the profiler and the debugger where scripts are. It runs no script, and leaves the scratch stack
    /// alone, since the reply to a request further out may be there already.
    /// </summary>
    unsafe struct Frames
    {
        readonly MethodPlaceSlice room;

        /// <summary>How many places have been written.</summary>
        internal ulong Count;

        internal Frames(MethodPlaceSlice room)
        {
            this.room = room;
            Count = 0;
        }

        bool IsFull => Count == (ulong)room.Length;

        /// <summary>A method that is not a script's is left out.</summary>
        void Add(MethodBase method, PlaceKind kind, int position = 0, uint run = 0)
        {
            Type owner = method?.DeclaringType;
            int assembly = owner == null ? -1 : Assemblies.Scripts.IndexOf(owner.Assembly);
            if (assembly < 0 || IsFull)
                return;
            room.Start[Count] = new MethodPlace
            {
                AssemblyIndex = (uint)assembly,
                Token = (uint)method.MetadataToken,
                Kind = kind,
                Position = position,
                Run = run,
            };
            Count++;
        }

        internal void AddRunning()
        {
            // The innermost request is the one that is asking.
            int run = -1;
            var trace = new StackTrace(false);
            for (int i = 0; i < trace.FrameCount && !IsFull; i++)
            {
                StackFrame frame = trace.GetFrame(i);
                MethodBase method = frame.GetMethod();
                if (method?.DeclaringType == typeof(CoreEntryPoint) && method.Name == "Receive")
                    run++;
                else if (run >= 0)
                    Add(method, PlaceKind.Offset, frame.GetILOffset(), (uint)run);
            }
        }

        /// <summary>Adds what a request that is under way has called last.</summary>
        internal void AddCalledBy(CoreRequestKind kind, void* request)
        {
            switch (kind)
            {
                case CoreRequestKind.UpdateInstances:
                    ScriptClass script = ScriptClass.All[((UpdateInstancesRequest*)request)->ClassIndex];
                    Add(script.OnUpdate.Method, PlaceKind.Start);
                    break;
                case CoreRequestKind.RunRoster:
                    AddFunction(((RunRosterRequest*)request)->Method);
                    break;
                case CoreRequestKind.RunCalls:
                    AddLatestCall((RunCallsRequest*)request);
                    break;
                case CoreRequestKind.CallInstanceMethod:
                    AddFunction(((CallInstanceMethodRequest*)request)->Method);
                    break;
                case CoreRequestKind.CallFunction:
                    AddFunction(((CallFunctionRequest*)request)->Function);
                    break;
                case CoreRequestKind.ResumeCoroutine:
                    AddCoroutine(((ResumeCoroutineRequest*)request)->Coroutine);
                    break;
            }
        }

        void AddFunction(long number) =>
            Add(number < 0 ? Functions.At(number) : Functions.FindDelegate(number));

        void Add(Callable function) =>
            Add(function?.Bound?.Method ?? function?.FirstOverload.Method, PlaceKind.Start);

        void AddLatestCall(RunCallsRequest* request)
        {
            uint begun = request->Progress->Next;
            if (begun == 0)
                return;
            ListedCallLayout* call = request->Calls + (begun - 1);
            if (call->Method == Protocol.NoSymbol)
                AddFunction(call->Function);
            else
                Add(Instances.At(call->Slot)?.script.MethodOf(call->Method));
        }

        /// <summary>Adds the iterators that a coroutine is inside, the innermost first.</summary>
        internal void AddCoroutine(long number)
        {
            if (!CoroutineRunner.All.TryGetValue(number, out CoroutineBody body))
                return;
            if (body.FirstCall != null)
                Add(body.FirstCall.Overload.Method, PlaceKind.Start);
            for (int i = body.Stack.Count - 1; i >= 0 && !IsFull; i--)
                AddIterator(body.Stack[i]);
        }

        void AddIterator(IEnumerator iterator)
        {
            Type type = iterator.GetType();
            FieldInfo state =
                type.GetField("<>1__state", Members.Instance) ?? type.GetField("$PC", Members.Instance);
            MethodInfo step = Array.Find(
                Functions.InstanceMethods(type, nameof(IEnumerator.MoveNext)),
                method => method.GetParameters().Length == 0
            );
            Add(step, PlaceKind.State, state?.GetValue(iterator) as int? ?? 0);
        }
    }
}
