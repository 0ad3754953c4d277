using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// The runtime and the library call a script without asking for room, and one frame can be more than a whole
    /// stack. So the code of a method with very large locals moves to a new one. The old method only calls that, and
    /// <see cref="LargeFrames"/> guards the call like any other.
    /// </summary>
    static class FrameStubs
    {
        /// <summary>Smaller locals fit in what is kept free below the floor.</summary>
        const long LargeLocals = 64 << 10;

        /// <summary>The stub's own frame has a copy of the arguments and the result.</summary>
        const long MaxPassed = 1 << 10;

        internal static void Rewrite(ModuleDefinition module, ValueSizes sizes)
        {
            foreach (MethodDefinition method in Il.MethodsOf(module))
            {
                if (method.Body.Variables.Sum(local => sizes.Of(local.VariableType)) < LargeLocals)
                    continue;
                long passed =
                    sizes.Of(method.ReturnType) + method.Parameters.Sum(p => sizes.Of(p.ParameterType));
                if (passed <= MaxPassed && CanMove(method))
                    WriteStub(method, MoveCode(method));
            }
        }

        /// <summary>The other passes know a state machine's method by its name.</summary>
        static bool CanMove(MethodDefinition method) =>
            !method.IsConstructor
            && !method.HasGenericParameters
            && method.Name != "MoveNext"
            && method.CallingConvention != MethodCallingConvention.VarArg;

        static MethodDefinition MoveCode(MethodDefinition method)
        {
            // Named as compilers name what they generate, so that a traceback shows the method that it came from.
            string name = (method.Name[0] == '<' ? method.Name : "<" + method.Name + ">") + "Frame";
            MethodAttributes attributes =
                (method.Attributes & MethodAttributes.Static) | MethodAttributes.Private;
            var moved = new MethodDefinition(name, attributes, method.ReturnType);
            foreach (ParameterDefinition parameter in method.Parameters)
                moved.Parameters.Add(
                    new ParameterDefinition(parameter.Name, ParameterAttributes.None, parameter.ParameterType)
                );
            method.DeclaringType.Methods.Add(moved);

            MethodBody from = method.Body,
                to = moved.Body;
            to.InitLocals = from.InitLocals;
            foreach (VariableDefinition local in from.Variables)
                to.Variables.Add(local);
            foreach (ExceptionHandler handler in from.ExceptionHandlers)
                to.ExceptionHandlers.Add(handler);
            foreach (Instruction instruction in from.Instructions)
            {
                var parameter = instruction.Operand as ParameterDefinition;
                if (parameter != null)
                    instruction.Operand =
                        parameter == from.ThisParameter
                            ? to.ThisParameter
                            : moved.Parameters[parameter.Index];
                to.Instructions.Add(instruction);
            }
            foreach (SequencePoint point in method.DebugInformation.SequencePoints)
                moved.DebugInformation.SequencePoints.Add(point);
            moved.DebugInformation.Scope = method.DebugInformation.Scope;
            return moved;
        }

        static void WriteStub(MethodDefinition method, MethodDefinition moved)
        {
            method.Body = new MethodBody(method);
            ILProcessor code = method.Body.GetILProcessor();
            if (method.HasThis)
                code.Emit(OpCodes.Ldarg_0);
            foreach (ParameterDefinition parameter in method.Parameters)
                code.Emit(OpCodes.Ldarg, parameter);
            code.Emit(OpCodes.Call, moved.On(Il.Self(method.DeclaringType)));
            code.Emit(OpCodes.Ret);

            MethodDebugInformation debug = method.DebugInformation;
            SequencePoint first = debug.SequencePoints.FirstOrDefault(point => !point.IsHidden);
            debug.Scope = null;
            debug.SequencePoints.Clear();
            if (first != null)
                debug.SequencePoints.Add(first.At(method.Body.Instructions[0]));
        }
    }
}
