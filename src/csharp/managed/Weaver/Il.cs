using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>Reads and edits a method's instructions.</summary>
    static class Il
    {
        /// <summary>
        /// The long forms of the branches from <c>br.s</c> on, in the order of their codes.
        /// </summary>
        static readonly OpCode[] LongBranches =
        {
            OpCodes.Br,
            OpCodes.Brfalse,
            OpCodes.Brtrue,
            OpCodes.Beq,
            OpCodes.Bge,
            OpCodes.Bgt,
            OpCodes.Ble,
            OpCodes.Blt,
            OpCodes.Bne_Un,
            OpCodes.Bge_Un,
            OpCodes.Bgt_Un,
            OpCodes.Ble_Un,
            OpCodes.Blt_Un,
        };

        /// <summary>
        /// Puts code where an instruction is, so that branches to it and its line number cover the code too.
        /// </summary>
        internal static void Prepend(this MethodBody body, Instruction at, IEnumerable<Instruction> code) =>
            body.Prepend(at, _ => code);

        internal static void Prepend(this MethodBody body, Instruction at, params Instruction[] code) =>
            body.Prepend(at, _ => code);

        /// <summary>
        /// The same, for code that branches to the instruction, which <paramref name="write"/> is given.
        /// Nothing may branch to the code's own start.
        /// </summary>
        internal static void Prepend(
            this MethodBody body,
            Instruction at,
            Func<Instruction, IEnumerable<Instruction>> write
        )
        {
            // Nothing may come between a prefix and its instruction.
            while (at.Previous?.OpCode.OpCodeType == OpCodeType.Prefix)
                at = at.Previous;

            // Branches, handlers and line numbers refer to the object `at`. So that object becomes the code's
            // first instruction, and a copy of what it was follows the code.
            Instruction moved = at.Copy();
            var code = new List<Instruction>(write(moved)) { moved };
            at.ReplaceWith(code[0]);
            body.InsertAfter(at, code.Skip(1));
        }

        internal static void InsertAfter(this MethodBody body, Instruction at, IEnumerable<Instruction> code)
        {
            int index = body.Instructions.IndexOf(at);
            foreach (Instruction instruction in code)
            {
                index++;
                body.Instructions.Insert(index, instruction);
            }
        }

        internal static void InsertAfter(this MethodBody body, Instruction at, params Instruction[] code) =>
            body.InsertAfter(at, code.AsEnumerable());

        /// <summary>
        /// Puts code before a method's first instruction, outside every block that begins there and out of
        /// reach of the branches to it. The code gets the method's first line.
        /// </summary>
        internal static void InsertAtStart(this MethodBody body, IList<Instruction> code)
        {
            var points = body.Method.DebugInformation.SequencePoints;
            SequencePoint first = points.FirstOrDefault(point => !point.IsHidden);
            for (int i = 0; i < code.Count; i++)
                body.Instructions.Insert(i, code[i]);
            if (first != null)
                points.Insert(0, first.At(code[0]));

            // A method's outermost scope must cover all of it.
            ScopeDebugInformation scope = body.Method.DebugInformation.Scope;
            if (scope != null)
                scope.Start = new InstructionOffset(code[0]);
        }

        /// <summary>Loads all of a method's own arguments, <c>this</c> included, to pass them on.</summary>
        internal static void EmitLoadArguments(this ILProcessor code, MethodDefinition method)
        {
            if (method.HasThis)
                code.Emit(OpCodes.Ldarg_0);
            foreach (ParameterDefinition parameter in method.Parameters)
                code.Emit(OpCodes.Ldarg, parameter);
        }

        static bool IsShortBranch(Instruction instruction) =>
            instruction.OpCode.OperandType == OperandType.ShortInlineBrTarget;

        static OpCode LongForm(Instruction instruction)
        {
            if (!IsShortBranch(instruction))
                return instruction.OpCode;
            if (instruction.OpCode == OpCodes.Leave_S)
                return OpCodes.Leave;
            return LongBranches[instruction.OpCode.Code - Code.Br_S];
        }

        /// <summary>Whether an instruction is this branch, in its short or its long form.</summary>
        internal static bool Is(this Instruction instruction, OpCode branch) =>
            LongForm(instruction) == branch;

        /// <summary>
        /// Gives every branch its long form, after the last edit. A method so small that no branch can be out
        /// of reach is left as it is, since its size decides whether it is inlined.
        /// </summary>
        internal static void WidenBranches(MethodBody body)
        {
            if (body.Instructions.Sum(instruction => instruction.GetSize()) <= sbyte.MaxValue)
                return;
            foreach (Instruction instruction in body.Instructions)
                instruction.OpCode = LongForm(instruction);
        }

        internal static Instruction Copy(this Instruction instruction)
        {
            Instruction copy = Instruction.Create(OpCodes.Nop);
            copy.ReplaceWith(instruction);
            return copy;
        }

        /// <summary>Changes an instruction in place, so that whatever refers to it still does.</summary>
        internal static void ReplaceWith(this Instruction instruction, Instruction other)
        {
            instruction.OpCode = other.OpCode;
            instruction.Operand = other.Operand;
        }

        /// <summary>
        /// From <paramref name="start"/> up to <paramref name="end"/>, which is null for the method's end.
        /// </summary>
        internal static IEnumerable<Instruction> Range(Instruction start, Instruction end)
        {
            for (Instruction each = start; each != end; each = each.Next)
                yield return each;
        }

        /// <summary>The method that an instruction calls, or null.</summary>
        internal static MethodReference Callee(this Instruction instruction) =>
            instruction.OpCode.FlowControl == FlowControl.Call
                ? instruction.Operand as MethodReference
                : null;

        internal static bool TakesAddressOfMethod(this Instruction instruction) =>
            instruction.OpCode == OpCodes.Ldftn || instruction.OpCode == OpCodes.Ldvirtftn;

        /// <summary>
        /// Whether a call has the <c>constrained.</c> prefix, and so takes the address of its object.
        /// </summary>
        internal static bool IsConstrained(this Instruction call) =>
            call.Previous?.OpCode == OpCodes.Constrained;

        /// <summary>The instructions to which a branch or a switch may jump.</summary>
        internal static IEnumerable<Instruction> Targets(this Instruction instruction)
        {
            if (instruction.Operand is Instruction target)
                return new[] { target };
            return instruction.Operand as Instruction[] ?? Array.Empty<Instruction>();
        }

        /// <summary>Whether the next instruction may run after this one.</summary>
        internal static bool FallsThrough(this Instruction instruction)
        {
            FlowControl flow = instruction.OpCode.FlowControl;
            return flow != FlowControl.Branch && flow != FlowControl.Return && flow != FlowControl.Throw;
        }

        /// <summary>The value of an instruction that loads an int, else null.</summary>
        internal static int? Constant(this Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            if (code < Code.Ldc_I4_M1 || code > Code.Ldc_I4)
                return null;
            return instruction.Operand == null ? code - Code.Ldc_I4_0 : Convert.ToInt32(instruction.Operand);
        }

        /// <summary>The same place in the source, for another instruction.</summary>
        internal static SequencePoint At(this SequencePoint point, Instruction instruction) =>
            new SequencePoint(instruction, point.Document)
            {
                StartLine = point.StartLine,
                StartColumn = point.StartColumn,
                EndLine = point.EndLine,
                EndColumn = point.EndColumn,
            };
    }
}
