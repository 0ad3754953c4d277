using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>Locals and parameters alike. A variable is a <c>VariableDefinition</c> or a <c>ParameterDefinition</c>.</summary>
    static class Variables
    {
        /// <summary>The variable whose value an instruction loads, or null.</summary>
        internal static object LoadedBy(this MethodBody body, Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            if (code >= Code.Ldloc_0 && code <= Code.Ldloc_3)
                return body.Variables[code - Code.Ldloc_0];
            if (code < Code.Ldarg_0 || code > Code.Ldarg_3)
                return
                    code == Code.Ldloc || code == Code.Ldloc_S || code == Code.Ldarg || code == Code.Ldarg_S
                    ? instruction.Operand
                    : null;
            int position = code - Code.Ldarg_0 - (body.Method.HasThis ? 1 : 0);
            return position < 0 ? body.ThisParameter : body.Method.Parameters[position];
        }

        internal static object StoredBy(this MethodBody body, Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            if (code >= Code.Stloc_0 && code <= Code.Stloc_3)
                return body.Variables[code - Code.Stloc_0];
            return code == Code.Stloc || code == Code.Stloc_S || code == Code.Starg || code == Code.Starg_S
                ? instruction.Operand
                : null;
        }

        internal static object AddressedBy(Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            return
                code == Code.Ldloca || code == Code.Ldloca_S || code == Code.Ldarga || code == Code.Ldarga_S
                ? instruction.Operand
                : null;
        }

        internal static TypeReference TypeOf(object variable) =>
            (variable as VariableDefinition)?.VariableType ?? ((ParameterDefinition)variable).ParameterType;

        internal static Instruction Load(object variable) =>
            variable is VariableDefinition
                ? Instruction.Create(OpCodes.Ldloc, (VariableDefinition)variable)
                : Instruction.Create(OpCodes.Ldarg, (ParameterDefinition)variable);

        internal static Instruction Store(object variable) =>
            variable is VariableDefinition
                ? Instruction.Create(OpCodes.Stloc, (VariableDefinition)variable)
                : Instruction.Create(OpCodes.Starg, (ParameterDefinition)variable);

        internal static VariableDefinition AddLocal(this MethodBody body, TypeReference type)
        {
            var local = new VariableDefinition(type);
            body.Variables.Add(local);
            return local;
        }
    }
}
