using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// The runtime and the library call a script without asking for room, and one frame can be more than a
    /// whole stack. So the code of a method with very large locals moves to a new one. The old method only
    /// calls that, and <see cref="LargeFrames"/> guards the call like any other.
    /// </summary>
    static class FrameStubs
    {
        /// <summary>
        /// Locals of fewer bytes than this fit in what is kept free below the floor of the stack.
        /// </summary>
        const long LargeLocals = 64 << 10;

        /// <summary>
        /// The most bytes of arguments and result, since the stub's own frame has a copy of those.
        /// </summary>
        const long MaxPassed = 1 << 10;

        internal static void Rewrite(ModuleDefinition module, ValueSizes sizes)
        {
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                long localBytes = method.Body.Variables.Sum(local => sizes.Of(local.VariableType));
                if (localBytes < LargeLocals)
                    continue;

                long resultBytes = sizes.Of(method.ReturnType);
                long argumentBytes = method.Parameters.Sum(parameter => sizes.Of(parameter.ParameterType));
                if (resultBytes + argumentBytes > MaxPassed || !CanMove(method))
                    continue;

                MethodDefinition moved = AddMethodLike(method);
                MoveCode(method, moved);
                WriteStub(method, moved);
            }
        }

        /// <summary>
        /// <c>MoveNext</c> keeps its code, since the other passes know a state machine's method by that name.
        /// </summary>
        static bool CanMove(MethodDefinition method) =>
            !method.IsConstructor
            && !method.HasGenericParameters
            && method.Name != "MoveNext"
            && method.CallingConvention != MethodCallingConvention.VarArg;

        static MethodDefinition AddMethodLike(MethodDefinition method)
        {
            // It is named as compilers name what they generate, so that a traceback shows the method that it
            // came from.
            string origin = method.IsGenerated() ? method.Name : "<" + method.Name + ">";
            MethodAttributes attributes =
                (method.Attributes & MethodAttributes.Static) | MethodAttributes.Private;
            var added = new MethodDefinition(origin + "Frame", attributes, method.ReturnType);
            Metadata.CopyParameters(method, added);
            method.DeclaringType.Methods.Add(added);
            return added;
        }

        static void MoveCode(MethodDefinition method, MethodDefinition moved)
        {
            MethodBody from = method.Body;
            MethodBody to = moved.Body;
            to.InitLocals = from.InitLocals;
            foreach (VariableDefinition local in from.Variables)
                to.Variables.Add(local);
            foreach (ExceptionHandler handler in from.ExceptionHandlers)
                to.ExceptionHandlers.Add(handler);

            foreach (Instruction instruction in from.Instructions)
            {
                if (instruction.Operand is ParameterDefinition parameter)
                {
                    bool isThis = parameter == from.ThisParameter;
                    instruction.Operand = isThis ? to.ThisParameter : moved.Parameters[parameter.Index];
                }
                to.Instructions.Add(instruction);
            }

            foreach (SequencePoint point in method.DebugInformation.SequencePoints)
                moved.DebugInformation.SequencePoints.Add(point);
            moved.DebugInformation.Scope = method.DebugInformation.Scope;
        }

        static void WriteStub(MethodDefinition method, MethodDefinition moved)
        {
            method.Body = new MethodBody(method);
            ILProcessor code = method.Body.GetILProcessor();
            code.EmitLoadArguments(method);
            code.Emit(OpCodes.Call, moved.On(Metadata.Self(method.DeclaringType)));
            code.Emit(OpCodes.Ret);

            // The stub keeps only the method's first line.
            MethodDebugInformation debug = method.DebugInformation;
            SequencePoint first = debug.SequencePoints.FirstOrDefault(point => !point.IsHidden);
            debug.Scope = null;
            debug.SequencePoints.Clear();
            if (first != null)
                debug.SequencePoints.Add(first.At(method.Body.Instructions[0]));
        }
    }
}
