using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Decides where a method needs the checks that stop endless loops, recursion and allocation, and puts
    /// them there. <see cref="CheckEmitter"/> writes their code.
    /// </summary>
    sealed class CheckInserter
    {
        /// <summary>
        /// An array of a constant length up to this is made without asking whether it fits.
        /// </summary>
        const int SmallArray = 1024;

        /// <summary>
        /// A method that would need more checks than this, one for each way to a call, has one at its start.
        /// </summary>
        const int MaxLateChecks = 3;

        /// <summary>The most instructions of a recursive method that is worth inlining into itself.</summary>
        const int SmallMethod = 32;

        /// <summary>
        /// The most floats that a check saves, which is the number of registers that x64 has for them.
        /// </summary>
        const int MaxSavedFloats = 16;

        readonly CoreClass guard;
        readonly CallGraph calls;
        readonly LargeFrames largeFrames;
        readonly CheckEmitter emitter;

        internal CheckInserter(
            CoreClass guard,
            CallGraph calls,
            LargeFrames largeFrames,
            CheckEmitter emitter
        )
        {
            this.guard = guard;
            this.calls = calls;
            this.largeFrames = largeFrames;
            this.emitter = emitter;
        }

        internal void AddTo(MethodDefinition method)
        {
            if (AsyncMethods.IsForwarder(method))
                return;

            MethodBody body = method.Body;
            List<IlLoop> loops = IlLoop.AllIn(body);
            bool testsStack = calls.MayRecurse(method);
            bool isCallback = calls.IsCallback(method);

            // .NET inlines a small recursion into itself once, which saves most of its calls. The check would
            // make the method too large for that.
            if (!Weaver.OnMono && IsSmallRecursion(method))
                method.AggressiveInlining = true;

            var entries = new List<Instruction>();
            if (testsStack || isCallback || Allocates(body))
                entries = Entries(method, mustBeFirst: isCallback || loops.Count > 0);

            AddToLoops(body, loops);
            foreach (Instruction entry in entries)
            {
                emitter.InsertOutsideLoop(body, entry, testsStack);
                if (testsStack)
                    largeFrames.ReserveAnother(method, entry);
            }

            // An async method keeps a halt in its task and returns, so its caller has to be halted anew.
            Instruction asyncStart = body.Instructions.FirstOrDefault(AsyncMethods.IsStart);
            if (asyncStart != null)
                emitter.InsertOutsideLoop(body, asyncStart.Next, testsStack: false);

            List<Instruction> allocations = body.Instructions.Where(IsLargeAllocation).ToList();
            foreach (Instruction allocation in allocations)
                ReserveBefore(body, allocation);
        }

        static bool IsSmallRecursion(MethodDefinition method) =>
            method.Body.Instructions.Count <= SmallMethod
            && !method.NoInlining
            && method.Body.Instructions.Any(instruction => instruction.Callee() == method);

        static bool Allocates(MethodBody body) =>
            body.Instructions.Any(instruction => Effects.Of(instruction) == Effect.Allocates);

        /// <summary>The places for the check that a method makes once in each call.</summary>
        static List<Instruction> Entries(MethodDefinition method, bool mustBeFirst)
        {
            MethodBody body = method.Body;
            // The thread pool may be all that is below an async method, so a halt must begin inside the
            // compiler's own try block. Past the jump to where it left off, the script's finally blocks run
            // too.
            ExceptionHandler failsTask = AsyncMethods.OutermostHandler(method);
            if (failsTask != null)
                return FirstEffects(failsTask.TryStart, failsTask.TryEnd);

            if (!mustBeFirst && !body.HasExceptionHandlers)
            {
                List<Instruction> firsts = FirstEffects(body.Instructions[0], null);
                if (firsts.Count <= MaxLateChecks)
                    return firsts;
            }
            return new List<Instruction> { PastNops(body.Instructions[0]) };
        }

        /// <summary>A compiler may start a loop with a nop that has no line.</summary>
        static Instruction PastNops(Instruction start) =>
            Il.Range(start, null).First(instruction => instruction.OpCode != OpCodes.Nop);

        /// <summary>
        /// The first call or allocation on each path forward through some code. With the checks there, the
        /// base case of a recursion pays nothing.
        /// </summary>
        static List<Instruction> FirstEffects(Instruction start, Instruction end)
        {
            var reached = new HashSet<Instruction> { start };
            var firsts = new List<Instruction>();
            foreach (Instruction instruction in Il.Range(start, end))
            {
                if (!reached.Contains(instruction))
                    continue;
                if (Effects.Of(instruction) != Effect.None)
                {
                    firsts.Add(instruction);
                    continue;
                }

                reached.UnionWith(instruction.Targets());
                if (instruction.FallsThrough())
                    reached.Add(instruction.Next);
            }
            return firsts;
        }

        /// <summary>The check that one loop is to get.</summary>
        sealed class LoopCheck
        {
            internal IlLoop Loop;

            /// <summary>Null unless the loop is to be cut into strips.</summary>
            internal CountedLoop Counted;
            internal bool TestsStack;
            internal object[] SavedFloats;

            /// <summary>The instruction before which the check goes.</summary>
            internal Instruction Place;
        }

        void AddToLoops(MethodBody body, List<IlLoop> loops)
        {
            // Every loop is read before any is changed, and all are reshaped before any gets its check.
            var checks = new List<LoopCheck>();
            var sampled = new Dictionary<CountedLoop, object[]>();
            foreach (IlLoop loop in loops)
            {
                CountedLoop counted = CountedLoop.Of(body, loop);
                if (counted != null && NeedsSample(counted, loop, loops))
                    sampled[counted] = FloatsSetIn(body, loop);
                if (counted != null && counted.IsShort())
                    continue;
                bool mayAllocate = loop.Code.Any(Effects.MayAllocate);
                checks.Add(
                    new LoopCheck
                    {
                        Loop = loop,
                        Counted = counted,
                        TestsStack = mayAllocate,
                        SavedFloats = mayAllocate ? new object[0] : FloatsSetIn(body, loop),
                    }
                );
            }

            foreach (KeyValuePair<CountedLoop, object[]> loop in sampled)
                emitter.InsertSample(body, loop.Key.MakeExit(), savedVariables: loop.Value);
            foreach (LoopCheck check in checks)
                check.Place = MakePlace(body, check);

            foreach (LoopCheck check in checks)
            {
                // Where the check precedes a jump back, it jumps there itself, since .NET takes a backward
                // branch for the likely one.
                Instruction back = check.Place.Is(OpCodes.Br) ? (Instruction)check.Place.Operand : null;
                body.Prepend(
                    check.Place,
                    next => emitter.Check(body, check.TestsStack, check.SavedFloats, back ?? next)
                );
            }
        }

        /// <summary>
        /// Whether the profiler needs a <see cref="SamplePoints">sample point</see> behind a loop, which may
        /// end before its first check. Inside a loop that calls no script, the checks of that one will do.
        /// </summary>
        static bool NeedsSample(CountedLoop counted, IlLoop loop, List<IlLoop> loops)
        {
            if (counted.KnownCost() < Work.Noticeable)
                return false;
            return loops.TrueForAll(outer =>
                outer == loop
                || !outer.Code.Contains(loop.Head)
                || outer.Code.Any(instruction => Effects.Of(instruction) != Effect.None)
            );
        }

        /// <summary>
        /// Reshapes a loop where that makes its check cheaper, and returns the place for the check.
        /// </summary>
        Instruction MakePlace(MethodBody body, LoopCheck check)
        {
            if (check.Counted != null)
                return check.Counted.CutIntoStrips(guard);
            Instruction latch = check.Loop.MakeLatch(body);
            return latch ?? PastNops(check.Loop.Head);
        }

        /// <summary>
        /// The floating-point variables that a loop stores to. No register keeps a float through a call, so
        /// .NET would keep these in memory for the whole loop, although the check's call is hardly ever made.
        /// To spare it that, the slow path saves and restores them itself.
        /// </summary>
        static object[] FloatsSetIn(MethodBody body, IlLoop loop) =>
            loop
                .Code.Select(body.StoredBy)
                .Where(variable => variable != null && Effects.IsFloating(Variables.TypeOf(variable)))
                .Distinct()
                .Take(MaxSavedFloats)
                .ToArray();

        static bool IsLargeAllocation(Instruction instruction)
        {
            if (instruction.OpCode == OpCodes.Localloc)
                return true;
            if (instruction.OpCode != OpCodes.Newarr)
                return false;
            int? length = instruction.Previous.Constant();
            return length == null || length > SmallArray;
        }

        /// <summary>
        /// Passes a copy of the allocation's size, which is on top of the stack, to the guard.
        /// </summary>
        void ReserveBefore(MethodBody body, Instruction allocation)
        {
            var code = new List<Instruction> { Instruction.Create(OpCodes.Dup) };
            if (allocation.OpCode == OpCodes.Localloc)
            {
                code.Add(Instruction.Create(OpCodes.Conv_U8));
                code.Add(guard.Call("ReserveStack"));
            }
            else
            {
                code.Add(Instruction.Create(OpCodes.Conv_I8));
                code.Add(Instruction.Create(OpCodes.Sizeof, (TypeReference)allocation.Operand));
                code.Add(guard.Call("Reserve"));
            }
            body.Prepend(allocation, code);
        }
    }
}
