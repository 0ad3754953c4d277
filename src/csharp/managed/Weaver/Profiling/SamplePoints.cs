using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Adds places where the profiler may take a sample. A sample gets all the time since the last, and the
    /// guards' checks are too few for that: a method that has none would give its time to the next that has.
    /// <para>
    /// A profile may begin at any moment, so the points are always there. Each follows at least
    /// <see cref="Work.Noticeable"/> work, next to which it costs nothing. The time of a method that does
    /// less goes to its caller. <see cref="CheckInserter"/> adds the points that follow loops.
    /// </para>
    /// </summary>
    sealed class SamplePoints
    {
        /// <summary>Neither runtime inlines a method with more bytes of IL than this unasked.</summary>
        const int LargestInlined = 128;

        readonly CheckEmitter emitter;
        readonly Dictionary<MethodDefinition, Work> workOfCalls = new Dictionary<MethodDefinition, Work>();

        /// <summary>The methods that take their own samples.</summary>
        readonly HashSet<MethodDefinition> sampled = new HashSet<MethodDefinition>();

        internal SamplePoints(CheckEmitter emitter)
        {
            this.emitter = emitter;
        }

        /// <summary>
        /// A method comes here after every other pass that adds code, and after the methods that it calls.
        /// </summary>
        internal void AddTo(MethodDefinition method)
        {
            MethodBody body = method.Body;
            if (!Weaver.OnMono)
                PreventTailCalls(body);

            Work whole = Work.Through(body, (instruction, done) => done.Then(WorkOf(instruction)));
            bool isLong = whole.Least >= Work.Noticeable || HasLongLoop(body);
            bool isLarge = body.Instructions.Sum(instruction => instruction.GetSize()) > LargestInlined;
            if (method.AggressiveInlining || !(isLong || isLarge || method.NoInlining))
            {
                workOfCalls[method] = whole;
                return;
            }

            // Inlined, it would have no frame to be seen in.
            method.NoInlining = true;
            AddPoints(body);

            workOfCalls[method] = isLong ? new Work(Work.Noticeable) : whole;
            if (workOfCalls[method].Most >= Work.Noticeable)
                sampled.Add(method);
        }

        /// <summary>Every loop but a very short one has a check in it or a sample point after it.</summary>
        static bool HasLongLoop(MethodBody body) =>
            body.Instructions.Any(CheckEmitter.IsCheckOrSample) && IlLoop.AllIn(body).Count > 0;

        Work WorkOf(Instruction instruction)
        {
            MethodDefinition callee = Effects.DirectCallee(instruction);
            bool isKnown = callee != null && workOfCalls.ContainsKey(callee);
            return isKnown ? workOfCalls[callee] : Work.Of(instruction);
        }

        void AddPoints(MethodBody body)
        {
            var before = new List<Instruction>();
            var after = new List<Instruction>();
            Work.Through(body, (instruction, unsampled) => Place(instruction, unsampled, before, after));

            foreach (Instruction instruction in after)
                emitter.InsertSampleAfter(body, instruction);
            foreach (Instruction instruction in before)
                emitter.InsertSample(body, instruction);
        }

        /// <summary>
        /// Lists an instruction if a point is to come before or after it. Gives the work that has been done
        /// since the last point, once it has run.
        /// </summary>
        Work Place(Instruction instruction, Work unsampled, List<Instruction> before, List<Instruction> after)
        {
            // Nothing may come between an explicit tail call and its return.
            if (instruction.Previous?.OpCode == OpCodes.Tail)
                return new Work(0);

            bool callsSampled = sampled.Contains(Effects.DirectCallee(instruction));
            bool leavesMethod =
                callsSampled || instruction.OpCode == OpCodes.Ret || Work.MayCallScript(instruction);
            if (leavesMethod && unsampled.Most >= Work.Noticeable)
            {
                before.Add(instruction);
                unsampled = new Work(0);
            }
            if (callsSampled)
                return unsampled;

            // A point just behind a slow call gives its time to the right line.
            Work work = WorkOf(instruction);
            if (work.Least < Work.Noticeable)
                return unsampled.Then(work);
            after.Add(instruction);
            return new Work(0);
        }

        /// <summary>
        /// .NET turns a call that a return follows into a jump. A sample in the callee would then lack its
        /// caller.
        /// </summary>
        static void PreventTailCalls(MethodBody body)
        {
            IEnumerable<Instruction> lastCalls = body.Instructions.Where(each =>
                each.Next?.OpCode == OpCodes.Ret
                && each.Previous?.OpCode != OpCodes.Tail
                && Effects.DirectCallee(each)?.NoInlining == true
            );
            foreach (Instruction call in lastCalls.ToList())
                body.InsertAfter(call, Instruction.Create(OpCodes.Nop));
        }
    }
}
