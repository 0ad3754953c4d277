using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Has each async method tell ScriptCore when it suspends and when it resumes, so that a reload can name
    /// the awaits that it ends, and a snapshot can end those that came after it.
    /// </summary>
    static class AwaitCounts
    {
        /// <summary>
        /// This follows <see cref="LifetimeHooks"/>, whose hook settles who owns the await.
        /// </summary>
        internal static void Rewrite(MethodDefinition method, CoreClass hooks)
        {
            TypeDefinition machine = method.DeclaringType;
            if (method.Name != "MoveNext" || method.IsStatic || !machine.IsGenerated())
                return;
            List<Instruction> suspensions = method.Body.Instructions.Where(Suspends).ToList();
            if (suspensions.Count == 0)
                return;

            TypeReference objectType = method.Module.TypeSystem.Object;
            machine.Fields.Add(new FieldDefinition("$awaits", FieldAttributes.Private, objectType));
            var tally = new FieldReference("$awaits", objectType, Metadata.Self(machine));

            foreach (Instruction suspension in suspensions)
            {
                method.Body.Prepend(
                    suspension,
                    Instruction.Create(OpCodes.Ldarg_0),
                    Instruction.Create(OpCodes.Ldflda, tally),
                    Instruction.Create(OpCodes.Ldtoken, Metadata.Self(machine)),
                    hooks.Call("Suspending")
                );
            }

            Instruction[] resume =
            {
                Instruction.Create(OpCodes.Ldarg_0),
                Instruction.Create(OpCodes.Ldflda, tally),
                hooks.Call("Resuming"),
                Instruction.Create(OpCodes.Brtrue, method.Body.Instructions[0]),
                Instruction.Create(OpCodes.Ret),
            };
            for (int i = 0; i < resume.Length; i++)
                method.Body.Instructions.Insert(i, resume[i]);
        }

        static bool Suspends(Instruction instruction)
        {
            string callee = instruction.Callee()?.Name;
            return callee == "AwaitUnsafeOnCompleted" || callee == "AwaitOnCompleted";
        }
    }
}
