using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>Sees to it that an exception's stack trace has a method, and a line in it.</summary>
    static class FaultLines
    {
        /// <summary>This must come before any other pass adds code to the method.</summary>
        internal static void Keep(MethodDefinition method)
        {
            GiveStartALine(method);
            if (!Weaver.OnMono)
                PreventTailCalls(method.Body);
        }

        /// <summary>
        /// The start of an iterator or an async method has no line, and the method's check may be there.
        /// </summary>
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

        /// <summary>
        /// .NET turns a call that a return follows into a jump. If the library then throws, the script has no
        /// frame left.
        /// </summary>
        static void PreventTailCalls(MethodBody body)
        {
            foreach (Instruction call in body.Instructions.Where(IsLastCallOfLibrary).ToList())
                body.InsertAfter(call, Instruction.Create(OpCodes.Nop));
        }

        static bool IsLastCallOfLibrary(Instruction instruction) =>
            instruction.Next?.OpCode == OpCodes.Ret
            && instruction.Callee() != null
            && instruction.Previous?.OpCode != OpCodes.Tail
            && Metadata.ResolveInModule(instruction.Callee()) == null;
    }
}
