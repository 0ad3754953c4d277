using System.Collections.Generic;
using System.Linq;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>The instructions from the target of a backward branch to the last such branch.</summary>
    sealed class IlLoop
    {
        internal readonly Instruction Head;
        internal readonly Instruction Last;

        IlLoop(Instruction head, Instruction last)
        {
            Head = head;
            Last = last;
        }

        internal static List<IlLoop> AllIn(MethodBody body)
        {
            var passed = new HashSet<Instruction>();
            var loops = new Dictionary<Instruction, IlLoop>();
            foreach (Instruction instruction in body.Instructions)
            {
                passed.Add(instruction);
                foreach (Instruction target in instruction.Targets().Where(passed.Contains))
                    loops[target] = new IlLoop(target, instruction);
            }
            return loops.Values.ToList();
        }

        internal IEnumerable<Instruction> Code => Il.Range(Head, Last.Next);

        /// <summary>
        /// If the only way round is a conditional branch at the end, sends that to a new branch just behind
        /// it, and returns the new one. A check there costs no more jumps than the loop had. Returns null for
        /// any other loop.
        /// </summary>
        internal Instruction MakeLatch(MethodBody body)
        {
            if (Last.OpCode.FlowControl != FlowControl.Cond_Branch || Last.OpCode == OpCodes.Switch)
                return null;
            if (Code.Any(instruction => instruction != Last && instruction.Targets().Contains(Head)))
                return null;

            Instruction exit = Instruction.Create(OpCodes.Br, Last.Next);
            Instruction latch = Instruction.Create(OpCodes.Br, Head);
            body.InsertAfter(Last, exit, latch);
            Last.Operand = latch;
            return latch;
        }
    }
}
