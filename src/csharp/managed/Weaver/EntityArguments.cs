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
            if (native.HasThis && !native.DeclaringType.IsValueType)
                EmitTest(code, code.Body.ThisParameter, hook("WithholdsObject"), end);

            foreach (ParameterDefinition parameter in code.Body.Method.Parameters)
            {
                string hookName = HookFor(parameter.ParameterType.MetadataType, native);
                if (hookName != null)
                    EmitTest(code, parameter, hook(hookName), end);
            }
        }

        /// <summary>
        /// The name of the hook that tests an argument, or null if its type cannot stand for an entity.
        /// </summary>
        static string HookFor(MetadataType type, MethodDefinition native)
        {
            switch (type)
            {
                case MetadataType.UInt64:
                    return "WithholdsId";
                case MetadataType.UInt32:
                    // In a system's functions, which P/Invoke also calls, all ones is a common flag.
                    return native.IsInternalCall ? "WithholdsShortId" : null;
                case MetadataType.Class:
                case MetadataType.Object:
                    return "WithholdsObject";
                default:
                    return null;
            }
        }

        static void EmitTest(
            ILProcessor code,
            ParameterDefinition parameter,
            MethodReference hook,
            Instruction end
        )
        {
            code.Emit(OpCodes.Ldarg, parameter);
            code.Emit(OpCodes.Call, hook);
            code.Emit(OpCodes.Brtrue, end);
        }
    }
}
