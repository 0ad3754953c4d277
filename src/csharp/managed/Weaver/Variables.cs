using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Locals and parameters alike. A variable is a <c>VariableDefinition</c> or a
    /// <c>ParameterDefinition</c>.
    /// </summary>
    static class Variables
    {
        /// <summary>The variable whose value an instruction loads, or null.</summary>
        internal static object LoadedBy(this MethodBody body, Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            if (code >= Code.Ldloc_0 && code <= Code.Ldloc_3)
                return body.Variables[code - Code.Ldloc_0];
            if (code >= Code.Ldarg_0 && code <= Code.Ldarg_3)
                return ArgumentAt(body, code - Code.Ldarg_0);

            bool isLoad =
                code == Code.Ldloc || code == Code.Ldloc_S || code == Code.Ldarg || code == Code.Ldarg_S;
            return isLoad ? instruction.Operand : null;
        }

        /// <summary>
        /// Instructions count <c>this</c> as the first argument, and Cecil's list of parameters does not.
        /// </summary>
        static ParameterDefinition ArgumentAt(MethodBody body, int index)
        {
            if (!body.Method.HasThis)
                return body.Method.Parameters[index];
            return index == 0 ? body.ThisParameter : body.Method.Parameters[index - 1];
        }

        /// <summary>The variable to which an instruction stores, or null.</summary>
        internal static object StoredBy(this MethodBody body, Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            if (code >= Code.Stloc_0 && code <= Code.Stloc_3)
                return body.Variables[code - Code.Stloc_0];

            bool isStore =
                code == Code.Stloc || code == Code.Stloc_S || code == Code.Starg || code == Code.Starg_S;
            return isStore ? instruction.Operand : null;
        }

        /// <summary>The variable whose address an instruction takes, or null.</summary>
        internal static object AddressedBy(Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            bool takesAddress =
                code == Code.Ldloca || code == Code.Ldloca_S || code == Code.Ldarga || code == Code.Ldarga_S;
            return takesAddress ? instruction.Operand : null;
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
