using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Tells what becomes of a delegate, from the instruction that loads its method's address.
    /// </summary>
    static class DelegateUses
    {
        /// <summary>
        /// The class library's methods that call a delegate themselves, and raise no event.
        /// </summary>
        static readonly string[] Runners =
        {
            "ForEach",
            "For",
            "ForAll",
            "Invoke",
            "Run",
            "StartNew",
            ".ctor",
        };

        /// <summary>The method of this module that an instruction makes a delegate of, or null.</summary>
        internal static MethodDefinition TargetOf(Instruction load) =>
            load.TakesAddressOfMethod() && load.Next.OpCode == OpCodes.Newobj
                ? Metadata.ResolveInModule((MethodReference)load.Operand)
                : null;

        /// <summary>Whether the delegate is the right side of a <c>+=</c>.</summary>
        internal static bool IsSubscribed(Instruction load)
        {
            MethodReference receiver = ReceiverOf(load);
            return receiver != null
                && (IsCombine(receiver) || receiver.Name.StartsWith("add_", StringComparison.Ordinal));
        }

        internal static bool IsRunByLibrary(Instruction load)
        {
            MethodReference receiver = ReceiverOf(load);
            return receiver != null
                && receiver.DeclaringType.Namespace.StartsWith("System", StringComparison.Ordinal)
                && Runners.Contains(receiver.Name);
        }

        internal static bool IsCombine(MethodReference method) =>
            method.Name == "Combine"
            && method.Parameters.Count == 2
            && method.DeclaringType.FullName == "System.Delegate";

        /// <summary>The call that has the delegate as its last argument, if that is plain to see.</summary>
        static MethodReference ReceiverOf(Instruction load) =>
            Il.Range(load.Next.Next, null).FirstOrDefault(each => !IsCaching(each))?.Callee();

        /// <summary>A compiler keeps a delegate that can be used again in a field of its own.</summary>
        static bool IsCaching(Instruction instruction)
        {
            if (instruction.Operand is FieldReference field)
                return field.IsGenerated();
            return instruction.OpCode == OpCodes.Dup || instruction.OpCode == OpCodes.Nop;
        }
    }
}
