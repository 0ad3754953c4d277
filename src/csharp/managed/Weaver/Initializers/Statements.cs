using System;
using System.Collections.Generic;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Cuts a method into its outermost statements: the shortest runs of instructions that start and end with
    /// an empty stack, and that no branch or handler crosses.
    /// </summary>
    static class Statements
    {
        internal static List<List<Instruction>> Of(MethodBody body)
        {
            int[] boundTo = FindSpans(body);
            Dictionary<Instruction, int> depthAt = DepthsOfHandlers(body);

            var statements = new List<List<Instruction>>();
            var statement = new List<Instruction>();
            int depth = 0;
            int end = 0;
            for (int i = 0; i < body.Instructions.Count; i++)
            {
                Instruction instruction = body.Instructions[i];
                statement.Add(instruction);
                end = Math.Max(end, boundTo[i]);

                depth += Pushes(instruction) - Pops(instruction);
                foreach (Instruction target in instruction.Targets())
                    depthAt[target] = depth;
                if (!FallsThrough(instruction) && instruction.Next != null)
                    depthAt.TryGetValue(instruction.Next, out depth);

                bool isPrefix = instruction.OpCode.OpCodeType == OpCodeType.Prefix;
                if (instruction.Next == null || (depth == 0 && end <= i && !isPrefix))
                {
                    statements.Add(statement);
                    statement = new List<Instruction>();
                }
            }
            return statements;
        }

        /// <summary>For each instruction, the index of the last that must be in its statement.</summary>
        static int[] FindSpans(MethodBody body)
        {
            int count = body.Instructions.Count;
            var indices = new Dictionary<Instruction, int>(count);
            for (int i = 0; i < count; i++)
                indices[body.Instructions[i]] = i;

            var boundTo = new int[count];
            for (int i = 0; i < count; i++)
            {
                foreach (Instruction target in body.Instructions[i].Targets())
                {
                    // A branch forward may end its statement, by going to the start of the next.
                    int to = indices[target];
                    int first = Math.Min(i, to);
                    boundTo[first] = Math.Max(boundTo[first], Math.Max(i, to - 1));
                }
            }
            foreach (ExceptionHandler handler in body.ExceptionHandlers)
            {
                int first = indices[handler.TryStart];
                int end = handler.HandlerEnd == null ? count : indices[handler.HandlerEnd];
                boundTo[first] = Math.Max(boundTo[first], end - 1);
            }
            return boundTo;
        }

        /// <summary>A filter and a catch start with the exception on the stack.</summary>
        static Dictionary<Instruction, int> DepthsOfHandlers(MethodBody body)
        {
            var depthAt = new Dictionary<Instruction, int>();
            foreach (ExceptionHandler handler in body.ExceptionHandlers)
            {
                if (handler.FilterStart != null)
                    depthAt[handler.FilterStart] = 1;
                if (handler.FilterStart != null || handler.CatchType != null)
                    depthAt[handler.HandlerStart] = 1;
            }
            return depthAt;
        }

        static bool FallsThrough(Instruction instruction)
        {
            FlowControl flow = instruction.OpCode.FlowControl;
            return flow != FlowControl.Branch && flow != FlowControl.Return && flow != FlowControl.Throw;
        }

        internal static int Pushes(Instruction instruction)
        {
            switch (instruction.OpCode.StackBehaviourPush)
            {
                case StackBehaviour.Push0:
                    return 0;
                case StackBehaviour.Push1_push1:
                    return 2;
                case StackBehaviour.Varpush:
                    TypeReference result = ((IMethodSignature)instruction.Operand).ReturnType;
                    return result.WithoutModifiers().MetadataType == MetadataType.Void ? 0 : 1;
                default:
                    return 1;
            }
        }

        internal static int Pops(Instruction instruction)
        {
            switch (instruction.OpCode.StackBehaviourPop)
            {
                case StackBehaviour.Pop0:
                case StackBehaviour.PopAll:
                    return 0;
                case StackBehaviour.Pop1:
                case StackBehaviour.Popi:
                case StackBehaviour.Popref:
                    return 1;
                case StackBehaviour.Popi_popi_popi:
                case StackBehaviour.Popref_popi_popi:
                case StackBehaviour.Popref_popi_popi8:
                case StackBehaviour.Popref_popi_popr4:
                case StackBehaviour.Popref_popi_popr8:
                case StackBehaviour.Popref_popi_popref:
                    return 3;
                case StackBehaviour.Varpop:
                    return ArgumentCount(instruction);
                default:
                    return 2;
            }
        }

        static int ArgumentCount(Instruction instruction)
        {
            // A return has no operand, and nothing follows it.
            var callee = instruction.Operand as IMethodSignature;
            if (callee == null)
                return 0;

            int count = callee.Parameters.Count;
            if (callee.HasThis && instruction.OpCode != OpCodes.Newobj)
                count++;
            return instruction.OpCode == OpCodes.Calli ? count + 1 : count;
        }
    }
}
