using System;
using System.Collections;
using System.Globalization;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>The one way from the runtime into C#. No exception leaves it.</summary>
    static unsafe class Entry
    {
        static readonly Crossing crossing = Cross;

        /// <summary>
        /// The host finds this by name, once for each domain. It stores the entry's address.
        /// </summary>
        public static int Address(IntPtr result, int size)
        {
            *(IntPtr*)result = Marshal.GetFunctionPointerForDelegate(crossing);
            return 0;
        }

        static int Cross(IntPtr link, IntPtr address)
        {
            var request = (Request*)address;
            var order = (Order)request->Kind;
            if (order == Order.Interrupt)
                return Interrupt();

            // The reply takes the place of the values.
            Value* values = request->Values;
            int count = (int)request->Count;
            request->Count = 0;

            int depth = Engine.Depth;
            if (depth == 0)
                Scratch.Trim();
            byte* mark = Scratch.Mark;
            try
            {
                Exception failure = Attempt(order, (Link*)link, request, values, count);
                if (failure == null)
                    return 0;
                Scratch.Release(mark);
                object[] error = order < Order.Create ? Failures.Describe(failure) : Fail(order, failure);
                Reply(request, error);
                return 1;
            }
            finally
            {
                // Retiring has freed the scratch stack.
                if (order != Order.Retire)
                    Scratch.Release(mark);
                if (order >= Order.Create)
                    Guard.Leave();
                Engine.Return(depth);
                if (depth == 0)
                    AwaitContext.Leave();
            }
        }

        /// <summary>
        /// This runs beside a call on the game's thread, so it must leave the scratch stack alone.
        /// </summary>
        static int Interrupt()
        {
            try
            {
                Waits.Interrupt();
                return 0;
            }
            catch (Exception)
            {
                return 1;
            }
        }

        /// <summary>Gives the error of a call that has run scripts.</summary>
        static object[] Fail(Order order, Exception failure)
        {
            Waits.BlockInterrupts();
            try
            {
                object[] error = Failures.Describe(failure);
                if ((Status)(long)error[0] == Status.Memory && IsOutermostScriptCall(order))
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

        /// <summary>
        /// Whether a request is an outermost call of a script, and neither bookkeeping nor part of another
        /// call.
        /// </summary>
        static bool IsOutermostScriptCall(Order order) =>
            Engine.Depth == 1
            && (
                order == Order.Update
                || order == Order.Call
                || order == Order.Resume
                || order == Order.Deliver
            );

        /// <summary>
        /// A filter that accepts every exception. Filters run before any finally block does, so by then an
        /// exception that the time limit has caused has become a halt.
        /// </summary>
        static bool AcceptAndNoteTimeout(Exception exception)
        {
            HaltException.FindIn(exception);
            return true;
        }

        /// <summary>
        /// Carries out a request, and returns its exception or null. The handler does no more than that,
        /// since on .NET it runs on top of a stack that may have overflowed.
        /// </summary>
        static Exception Attempt(Order order, Link* link, Request* request, Value* values, int count)
        {
            try
            {
                if (order < Order.Create)
                {
                    Manage(order, link, request, values);
                }
                else
                {
                    Engine.Enter();
                    if (Engine.TracksCalls && Engine.Depth == 1)
                        RunTracked(order, request, values, count);
                    else
                        Run(order, request, values, count);
                    Guard.Return();
                }
                return null;
            }
            catch (Exception exception) when (AcceptAndNoteTimeout(exception))
            {
                return exception;
            }
        }

        /// <summary>Carries out a request that runs no script.</summary>
        static void Manage(Order order, Link* link, Request* request, Value* values)
        {
            switch (order)
            {
                case Order.Start:
                    // Scripts print and parse numbers alike on every player's machine.
                    CultureInfo.DefaultThreadCurrentCulture = CultureInfo.InvariantCulture;
                    Engine.Connect(link);
                    Assemblies.Start(rewritten: request->A != 0);
                    Guard.Start(debugged: request->B != 0);
                    // Compiled now, since a filter runs on top of a stack that may be too full for that.
                    AcceptAndNoteTimeout(new InvalidOperationException());
                    break;
                case Order.Load:
                    Reply(request, Assemblies.Load(Bytes(values), Bytes(values + 2)));
                    break;
                case Order.Discover:
                    Reply(request, ScriptClass.Discover());
                    break;
                case Order.Rehearse:
                    if (request->A == 0)
                        PreJit.CompileCore();
                    else
                        PreJit.CompileScripts();
                    break;
                case Order.MemoryUsed:
                    request->A = GC.GetTotalMemory(false);
                    break;
                case Order.Retire:
                    Engine.Retired = true;
                    Guard.Retire();
                    Assemblies.Stop();
                    request->A = Assemblies.MustStay() ? 1 : 0;
                    Scratch.Free(0);
                    break;
            }
        }

        /// <summary>
        /// Carries out a request that may run scripts. The frequent ones are kept apart, in a small method.
        /// </summary>
        static void Run(Order order, Request* request, Value* values, int count)
        {
            long a = request->A;
            long b = request->B;
            switch (order)
            {
                case Order.Update:
                    ScriptClass
                        .All[a]
                        .Update((uint*)values[0].Bits, (int)b, (float)*(double*)&values[1].Bits);
                    break;
                case Order.Call:
                    Functions.At(a).Call(Instances.At(b), values, count, request);
                    break;
                case Order.Resume:
                    CoroutineRunner.Resume(a, request);
                    break;
                default:
                    RunRare(order, request, values, count);
                    break;
            }
        }

        /// <summary>
        /// The same as <see cref="Run"/>, with <see cref="LeakDetector"/> told of each call. It is used while
        /// the cause of a full heap is being sought or stopped.
        /// </summary>
        static void RunTracked(Order order, Request* request, Value* values, int count)
        {
            if (order == Order.Update)
            {
                float dt = (float)*(double*)&values[1].Bits;
                ScriptClass.All[request->A].UpdateTracked((uint*)values[0].Bits, (int)request->B, dt);
                return;
            }

            object runner = IsOutermostScriptCall(order) ? Engine.CurrentInstance : null;
            if (runner == null && order == Order.Call)
                runner = Functions.At(request->A);
            LeakDetector.BeginCall(runner);
            Run(order, request, values, count);
            LeakDetector.EndCall();
        }

        static void RunRare(Order order, Request* request, Value* values, int count)
        {
            long a = request->A;
            long b = request->B;
            string name = count > 0 && values->Kind == Kind.String ? Incoming.ToText(values) : null;
            switch (order)
            {
                case Order.Create:
                    Instances.Create((uint)a, ScriptClass.All[b], (ulong)values->Bits);
                    break;
                case Order.Deactivate:
                    Instances.Deactivate(a);
                    break;
                case Order.Destroy:
                    Instances.Destroy(a);
                    break;
                case Order.ReleaseMemory:
                    Instances.ReleaseMemory(a);
                    break;
                case Order.FindMethod:
                    request->A = Functions.FindMethod(ScriptClass.All[a].Type, name);
                    break;
                case Order.FindFunction:
                    request->A = Functions.FindStatic(name);
                    break;
                case Order.ReleaseFunction:
                    Functions.Release(a);
                    break;
                case Order.GetField:
                    Reply(request, new[] { ScriptFields.Get(Instances.At(a), name) });
                    break;
                case Order.SetField:
                    ScriptFields.Set(Instances.At(a), name, Incoming.ToObject(values + 1));
                    break;
                case Order.ListFields:
                    Reply(request, ScriptFields.Describe(ScriptClass.All[a]));
                    break;
                case Order.NewTask:
                    Reply(
                        request,
                        CoroutineRunner.Prepare(Functions.At(a), Incoming.ToObjects(values, count))
                    );
                    break;
                case Order.NewMain:
                    Reply(request, CoroutineRunner.PrepareMain());
                    break;
                case Order.DropTask:
                    CoroutineRunner.Drop(a);
                    break;
                case Order.TakeMail:
                    GameThreadQueue.Take(request);
                    break;
                case Order.Deliver:
                    GameThreadQueue.Deliver((int)a, wanted: b != 0);
                    break;
                case Order.Save:
                    Snapshot.Save(request);
                    break;
                case Order.Restore:
                    Reply(
                        request,
                        Snapshot.Restore(
                            (byte*)a,
                            b,
                            latest: (byte)values->Bits != 0,
                            slots: values + 1,
                            count: count - 1
                        )
                    );
                    break;
            }
        }

        /// <summary>Bytes come as two ints: their address and their number.</summary>
        static byte[] Bytes(Value* values)
        {
            if (values[1].Bits == 0)
                return null;
            var bytes = new byte[values[1].Bits];
            Marshal.Copy((IntPtr)values[0].Bits, bytes, 0, bytes.Length);
            return bytes;
        }

        internal static void Reply(Request* request, IList results)
        {
            Value* values = Scratch.Values(results.Count);
            for (int i = 0; i < results.Count; i++)
                Outgoing.Put(values + i, results[i]);
            request->Values = values;
            request->Count = results.Count;
        }
    }
}
