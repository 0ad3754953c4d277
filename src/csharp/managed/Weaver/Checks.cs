using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Adds the checks that stop endless loops, recursion and allocation. A check reads the alarm, and calls
    /// <c>Guard.Check</c> only if it is up. A deep check also tests that the stack is the game thread's and has room;
    /// so it always makes the call on a script's own thread, which has no alarm.
    /// </summary>
    sealed class Checks
    {
        /// <summary>An array of a constant length up to this is too small to ask for.</summary>
        const int SmallArray = 1024;

        /// <summary>A method that would need more checks than this, one for each way to a call, has one at its start.</summary>
        const int MaxLateChecks = 3;

        /// <summary>In instructions.</summary>
        const int SmallMethod = 32;

        /// <summary>The registers of x64.</summary>
        const int MaxSetAside = 16;

        readonly CoreClass guard;
        readonly Calls calls;
        readonly LargeFrames largeFrames;
        readonly long stackFloor,
            stackSpan,
            alarm;

        /// <summary>
        /// Each check as a method, for .NET to inline: a call leaves its caller small enough to be inlined too. Null on
        /// Mono, where inlined code has no line.
        /// </summary>
        readonly MethodDefinition shallowCheck,
            deepCheck;

        internal Checks(
            ModuleDefinition module,
            CoreClass guard,
            Calls calls,
            LargeFrames largeFrames,
            Job job
        )
        {
            this.guard = guard;
            this.calls = calls;
            this.largeFrames = largeFrames;
            // The first two words of ScriptCore's Link.
            stackFloor = job.Link;
            stackSpan = job.Link + sizeof(long);
            alarm = job.Alarm;
            if (Type.GetType("Mono.Runtime") != null)
                return;
            var holder = new TypeDefinition(
                "",
                "<Checks>",
                TypeAttributes.Abstract | TypeAttributes.Sealed,
                module.TypeSystem.Object
            );
            module.Types.Add(holder);
            shallowCheck = Define(holder, "Shallow$Check", deep: false);
            deepCheck = Define(holder, "Deep$Check", deep: true);
        }

        MethodDefinition Define(TypeDefinition holder, string name, bool deep)
        {
            var method = new MethodDefinition(
                name,
                MethodAttributes.Assembly | MethodAttributes.Static,
                holder.Module.TypeSystem.Void
            )
            {
                AggressiveInlining = true,
            };
            holder.Methods.Add(method);
            Instruction done = Instruction.Create(OpCodes.Ret);
            foreach (Instruction instruction in Check(method.Body, deep, new object[0], done, "CheckOnce"))
                method.Body.Instructions.Add(instruction);
            method.Body.Instructions.Add(done);
            return method;
        }

        internal void AddTo(MethodDefinition method)
        {
            if (AsyncMethods.IsPlumbing(method))
                return;
            MethodBody body = method.Body;
            List<Loop> loops = Loop.AllIn(body);
            bool deep = calls.MayRecurse(method),
                isCallback = calls.IsCallback(method);
            // The check would keep .NET from inlining a small recursion into itself once, which saves most of the calls.
            if (
                deepCheck != null
                && body.Instructions.Count <= SmallMethod
                && !method.NoInlining
                && body.Instructions.Any(instruction => instruction.Callee() == method)
            )
                method.AggressiveInlining = true;
            var entries = new List<Instruction>();
            if (
                deep
                || isCallback
                || body.Instructions.Any(instruction => Calls.EffectOf(instruction) == Effect.Allocates)
            )
                entries = Entries(method, isCallback || loops.Count > 0);

            if (deepCheck != null && entries.Count > 0)
                GiveStartALine(method);
            AddToLoops(body, loops);
            foreach (Instruction entry in entries)
            {
                Insert(body, entry, deep);
                if (deep)
                    largeFrames.ReserveAnother(method, entry);
            }
            // An async method keeps a halt in its task and returns, so its caller has to be halted anew.
            Instruction start = body.Instructions.FirstOrDefault(AsyncMethods.IsStart);
            if (start != null)
                Insert(body, start.Next, deep: false);
            foreach (Instruction instruction in body.Instructions.Where(IsLargeAllocation).ToList())
                body.Prepend(instruction, Reserve(instruction));
        }

        /// <summary>The places for the check that a method makes once in each call.</summary>
        static List<Instruction> Entries(MethodDefinition method, bool mustBeFirst)
        {
            MethodBody body = method.Body;
            // The thread pool may be all that is below an async method, so a halt must begin inside the compiler's
            // own try block. Past the jump to where it left off, the script's finally blocks run too.
            ExceptionHandler failsTask = AsyncMethods.OutermostHandler(method);
            if (failsTask != null)
                return FirstEffects(failsTask.TryStart, failsTask.TryEnd);
            if (!mustBeFirst && !body.HasExceptionHandlers)
            {
                List<Instruction> firsts = FirstEffects(body.Instructions[0], null);
                if (firsts.Count <= MaxLateChecks)
                    return firsts;
            }
            return new List<Instruction> { Start(body) };
        }

        void Insert(MethodBody body, Instruction at, bool deep) =>
            body.Prepend(
                at,
                done =>
                    deepCheck == null
                        ? Check(body, deep, new object[0], done)
                        : new[] { Instruction.Create(OpCodes.Call, deep ? deepCheck : shallowCheck) }
            );

        /// <summary>The start of an iterator or an async method has no line, and .NET would give none to a halt there.</summary>
        static void GiveStartALine(MethodDefinition method)
        {
            var points = method.DebugInformation.SequencePoints;
            SequencePoint shown = points.FirstOrDefault(point => !point.IsHidden);
            if (shown == null || shown.Offset == 0)
                return;
            if (points[0].Offset == 0)
                points.RemoveAt(0);
            points.Insert(0, shown.At(method.Body.Instructions[0]));
        }

        static Instruction Start(MethodBody body) => PastNops(body.Instructions[0]);

        /// <summary>A compiler may start a loop with a nop that has no line.</summary>
        static Instruction PastNops(Instruction start) =>
            Il.Range(start, null).First(instruction => instruction.OpCode != OpCodes.Nop);

        /// <summary>
        /// The first call or allocation on each way forward through some code, so that a base case pays nothing.
        /// </summary>
        static List<Instruction> FirstEffects(Instruction start, Instruction end)
        {
            var reached = new HashSet<Instruction> { start };
            var firsts = new List<Instruction>();
            foreach (Instruction instruction in Il.Range(start, end).Where(reached.Contains))
            {
                if (Calls.EffectOf(instruction) != Effect.None)
                {
                    firsts.Add(instruction);
                    continue;
                }
                reached.UnionWith(instruction.Targets());
                FlowControl flow = instruction.OpCode.FlowControl;
                if (flow != FlowControl.Branch && flow != FlowControl.Return && flow != FlowControl.Throw)
                    reached.Add(instruction.Next);
            }
            return firsts;
        }

        void AddToLoops(MethodBody body, List<Loop> loops)
        {
            // Every loop is read before any is changed.
            var plans = loops
                .Select(loop => new
                {
                    Loop = loop,
                    Counted = CountedLoop.Of(body, loop),
                    IsDeep = loop.Code.Any(instruction => Calls.EffectOf(instruction) >= Effect.Allocates),
                    Floats = FloatsSetIn(body, loop),
                })
                .Where(plan => plan.Counted?.IsShort != true)
                .ToList();
            List<Instruction> places = plans.ConvertAll(plan =>
                plan.Counted?.CutIntoStrips(guard) ?? plan.Loop.MakeLatch(body) ?? PastNops(plan.Loop.Head)
            );
            for (int i = 0; i < plans.Count; i++)
            {
                // Straight back from the test, since .NET takes a backward branch for the likely one.
                var back = places[i].Is(OpCodes.Br) ? (Instruction)places[i].Operand : null;
                body.Prepend(places[i], done => Check(body, plans[i].IsDeep, plans[i].Floats, back ?? done));
            }
        }

        /// <summary>
        /// No register keeps a float through a call, so .NET would keep these in memory for the whole loop, although
        /// the call is hardly ever made. The slow path sets them aside itself.
        /// </summary>
        static object[] FloatsSetIn(MethodBody body, Loop loop)
        {
            if (loop.Code.Any(instruction => Calls.EffectOf(instruction) >= Effect.Allocates))
                return new object[0];
            return loop
                .Code.Select(body.StoredBy)
                .Where(variable => variable != null && Calls.IsFloating(Variables.TypeOf(variable)))
                .Distinct()
                .Take(MaxSetAside)
                .ToArray();
        }

        IEnumerable<Instruction> Check(
            MethodBody body,
            bool deep,
            object[] setAside,
            Instruction done,
            string slowPath = "Check"
        )
        {
            long margin = deep ? largeFrames.Margin : 0;
            var slow = new List<Instruction> { guard.Call(slowPath) };
            if (margin > 0)
                slow.AddRange(largeFrames.Reserve(0, margin));
            foreach (object variable in setAside)
            {
                TypeReference type = Variables.TypeOf(variable);
                VariableDefinition place = body.AddLocal(type);
                slow.InsertRange(
                    0,
                    new[]
                    {
                        Instruction.Create(OpCodes.Ldloca, place),
                        Variables.Load(variable),
                        Instruction.Create(OpCodes.Volatile),
                        Instruction.Create(OpCodes.Stobj, type),
                    }
                );
                slow.AddRange(
                    new[]
                    {
                        Instruction.Create(OpCodes.Ldloca, place),
                        Instruction.Create(OpCodes.Volatile),
                        Instruction.Create(OpCodes.Ldobj, type),
                        Variables.Store(variable),
                    }
                );
            }
            var code = new List<Instruction>();
            // Without the prefix, .NET would read the alarm once, before the loop.
            List<Instruction> readAlarm = Load(alarm, OpCodes.Volatile, OpCodes.Ldind_I4).ToList();
            if (deep)
            {
                VariableDefinition here = body.AddLocal(body.Method.Module.TypeSystem.Int32);
                code.AddRange(StackLeft(here));
                code.AddRange(Load(stackSpan, OpCodes.Ldind_I));
                code.Add(Instruction.Create(OpCodes.Bge_Un, slow[0]));
                if (margin > 0)
                    code.AddRange(TestMargin(here, margin, readAlarm[0], slow[0]));
            }
            code.AddRange(readAlarm);
            code.Add(Instruction.Create(OpCodes.Brfalse, done));
            return code.Concat(slow);
        }

        /// <summary>Loads the distance from a local down to the floor of the game thread's stack.</summary>
        IEnumerable<Instruction> StackLeft(VariableDefinition here) =>
            new[] { Instruction.Create(OpCodes.Ldloca, here), Instruction.Create(OpCodes.Conv_U) }
                .Concat(Load(stackFloor, OpCodes.Ldind_I))
                .Concat(new[] { Instruction.Create(OpCodes.Sub) });

        /// <summary>
        /// The test that <c>Guard.ReserveFrame</c> makes: the margin is left, or else half of the stack.
        /// </summary>
        List<Instruction> TestMargin(
            VariableDefinition here,
            long margin,
            Instruction passed,
            Instruction failed
        )
        {
            var code = new List<Instruction>(StackLeft(here));
            code.AddRange(Load(margin));
            code.Add(Instruction.Create(OpCodes.Bge_Un, passed));
            code.AddRange(StackLeft(here));
            code.AddRange(Load(stackSpan, OpCodes.Ldind_I, OpCodes.Ldc_I4_1, OpCodes.Shr_Un));
            code.Add(Instruction.Create(OpCodes.Blt_Un, failed));
            return code;
        }

        static IEnumerable<Instruction> Load(long address, params OpCode[] read) =>
            new[] { Instruction.Create(OpCodes.Ldc_I8, address), Instruction.Create(OpCodes.Conv_U) }.Concat(
                read.Select(code => Instruction.Create(code))
            );

        static bool IsLargeAllocation(Instruction instruction) =>
            instruction.OpCode == OpCodes.Localloc
            || instruction.OpCode == OpCodes.Newarr && !(instruction.Previous.Constant() <= SmallArray);

        Instruction[] Reserve(Instruction allocation) =>
            allocation.OpCode == OpCodes.Localloc
                ? new[]
                {
                    Instruction.Create(OpCodes.Dup),
                    Instruction.Create(OpCodes.Conv_U8),
                    guard.Call("ReserveStack"),
                }
                : new[]
                {
                    Instruction.Create(OpCodes.Dup),
                    Instruction.Create(OpCodes.Conv_I8),
                    Instruction.Create(OpCodes.Sizeof, (TypeReference)allocation.Operand),
                    guard.Call("Reserve"),
                };
    }
}
