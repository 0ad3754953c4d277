using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// When its last item is removed, Mono's <c>HashSet</c> forgets its free slots and .NET's does not, so
    /// later items would come in another order. In a deterministic game, .NET's is made to forget them too.
    /// </summary>
    static class EmptiedSets
    {
        /// <summary>Each has one parameter.</summary>
        static readonly HashSet<string> Removals = new HashSet<string>
        {
            "ExceptWith",
            "IntersectWith",
            "Remove",
            "RemoveWhere",
            "SymmetricExceptWith",
        };

        internal static void Rewrite(MethodBody body, CoreClass hooks)
        {
            foreach (Instruction call in body.Instructions.Where(IsRemoval).ToList())
            {
                MethodReference method = call.Callee();
                var type = (GenericInstanceType)method.DeclaringType;
                VariableDefinition set = body.AddLocal(type);
                VariableDefinition argument = body.AddLocal(
                    Metadata.Substitute(method.Parameters[0].ParameterType, type, null)
                );

                body.InsertAfter(
                    call,
                    Variables.Load(set),
                    hooks.Call("RemovedFromSet", type.GenericArguments[0])
                );
                body.Prepend(
                    call,
                    Variables.Store(argument),
                    Instruction.Create(OpCodes.Dup),
                    Variables.Store(set),
                    Variables.Load(argument)
                );
            }
        }

        static bool IsRemoval(Instruction call) =>
            call.Callee() is MethodReference method
            && Removals.Contains(method.Name)
            && method.DeclaringType.GetElementType().FullName == "System.Collections.Generic.HashSet`1"
            && call.Previous?.OpCode.OpCodeType != OpCodeType.Prefix;
    }
}
