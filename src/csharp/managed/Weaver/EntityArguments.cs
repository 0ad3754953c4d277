using System;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Keeps the instance on no entity, from which defaults are read, away from the engine's C functions.
    /// </summary>
    static class EntityArguments
    {
        /// <summary>
        /// Branches to <paramref name="end"/> if an argument is no entity and the call must be left out.
        /// </summary>
        internal static void SkipCallIfWithheld(
            ILProcessor code,
            MethodDefinition native,
            Func<string, MethodReference> hook,
            Instruction end
        )
        {
            Action<ParameterDefinition, string> test = (parameter, name) =>
            {
                code.Emit(OpCodes.Ldarg, parameter);
                code.Emit(OpCodes.Call, hook(name));
                code.Emit(OpCodes.Brtrue, end);
            };
            if (native.HasThis && !native.DeclaringType.IsValueType)
                test(code.Body.ThisParameter, "WithholdsObject");
            foreach (ParameterDefinition parameter in code.Body.Method.Parameters)
            {
                MetadataType type = parameter.ParameterType.MetadataType;
                if (type == MetadataType.UInt64)
                    test(parameter, "WithholdsId");
                // In a system's functions, which P/Invoke also calls, all ones is a common flag.
                else if (type == MetadataType.UInt32 && native.IsInternalCall)
                    test(parameter, "WithholdsShortId");
                else if (type == MetadataType.Class || type == MetadataType.Object)
                    test(parameter, "WithholdsObject");
            }
        }
    }
}
