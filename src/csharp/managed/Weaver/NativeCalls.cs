using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Makes an internal call or a P/Invoke count as a call to the engine, which may move components and
    /// whose time is not the script's. The extern moves to a new method, and the old one gets a body that
    /// brackets it.
    /// </summary>
    static class NativeCalls
    {
        /// <summary>
        /// src/csharp/clr/mono/engine_calls.rs registers each function under this name too.
        /// </summary>
        const string Suffix = "$Native";

        internal static void Rewrite(ModuleDefinition module, ModuleDefinition core)
        {
            TypeDefinition hooks = core.GetType("Plait.Hosting.Hooks");
            Func<string, MethodReference> hook = name =>
                module.ImportReference(hooks.Methods.First(method => method.Name == name));

            List<MethodDefinition> externs = module
                .GetTypes()
                .SelectMany(type => type.Methods)
                .Where(IsNative)
                .ToList();
            foreach (MethodDefinition method in externs)
            {
                if (method.IsInternalCall && !Weaver.OnMono)
                {
                    // Left as it is, it would make .NET refuse its whole class.
                    Refuse(method, hook("NoInternalCalls"));
                }
                else if (CanMove(method))
                {
                    MethodDefinition native = Move(method);
                    WriteWrapper(method, native, hook);
                }
            }
        }

        static bool IsNative(MethodDefinition method) =>
            (method.IsInternalCall || method.IsPInvokeImpl) && !method.IsRuntime;

        static bool CanMove(MethodDefinition method) =>
            !method.IsConstructor
            && !method.ContainsGenericParameter
            && !method.DeclaringType.HasGenericParameters
            && method.CallingConvention != MethodCallingConvention.VarArg;

        /// <summary>Turns an extern into an ordinary method, with no code yet.</summary>
        static ILProcessor GiveBody(MethodDefinition method)
        {
            method.PInvokeInfo = null;
            method.IsPInvokeImpl = false;
            method.ImplAttributes = MethodImplAttributes.IL;
            method.Body = new MethodBody(method);
            return method.Body.GetILProcessor();
        }

        static void Refuse(MethodDefinition method, MethodReference refusal)
        {
            ILProcessor code = GiveBody(method);
            code.Emit(OpCodes.Ldstr, method.DeclaringType.FullName + "::" + method.Name);
            code.Emit(OpCodes.Call, refusal);
            code.Emit(OpCodes.Throw);
        }

        /// <summary>Adds a copy of an extern under another name.</summary>
        static MethodDefinition Move(MethodDefinition method)
        {
            MethodAttributes kept =
                method.Attributes & (MethodAttributes.Static | MethodAttributes.PInvokeImpl);
            var moved = new MethodDefinition(
                method.Name + Suffix,
                kept | MethodAttributes.Private,
                method.ReturnType
            )
            {
                ImplAttributes = method.ImplAttributes,
            };
            if (method.IsPInvokeImpl)
                moved.PInvokeInfo = method.PInvokeInfo;
            moved.MethodReturnType.MarshalInfo = method.MethodReturnType.MarshalInfo;
            foreach (CustomAttribute attribute in method.CustomAttributes)
                moved.CustomAttributes.Add(attribute);

            foreach (ParameterDefinition parameter in method.Parameters)
            {
                ParameterAttributes direction =
                    parameter.Attributes & (ParameterAttributes.In | ParameterAttributes.Out);
                var copy = new ParameterDefinition(parameter.Name, direction, parameter.ParameterType)
                {
                    MarshalInfo = parameter.MarshalInfo,
                };
                moved.Parameters.Add(copy);
            }
            method.DeclaringType.Methods.Add(moved);
            return moved;
        }

        /// <summary>
        /// Gives the old method this body:
        /// <code>
        /// if (an argument is withheld) return default;
        /// CrossNative();
        /// try { return native(arguments); } finally { CrossNative(); }
        /// </code>
        /// </summary>
        static void WriteWrapper(
            MethodDefinition method,
            MethodDefinition native,
            Func<string, MethodReference> hook
        )
        {
            MethodReference crossNative = hook("CrossNative");
            ILProcessor code = GiveBody(method);
            bool returnsValue = method.ReturnType.MetadataType != MetadataType.Void;
            VariableDefinition result = returnsValue ? method.Body.AddLocal(method.ReturnType) : null;
            method.Body.InitLocals = true;

            Instruction tryStart = code.Create(OpCodes.Nop);
            Instruction finallyStart = code.Create(OpCodes.Call, crossNative);
            Instruction end = returnsValue ? Variables.Load(result) : code.Create(OpCodes.Nop);

            EntityArguments.SkipCallIfWithheld(code, native, hook, end);
            code.Emit(OpCodes.Call, crossNative);

            code.Append(tryStart);
            code.EmitLoadArguments(method);
            code.Emit(OpCodes.Call, native);
            if (returnsValue)
                code.Emit(OpCodes.Stloc, result);
            code.Emit(OpCodes.Leave, end);

            code.Append(finallyStart);
            code.Emit(OpCodes.Endfinally);

            code.Append(end);
            code.Emit(OpCodes.Ret);

            var handler = new ExceptionHandler(ExceptionHandlerType.Finally)
            {
                TryStart = tryStart,
                TryEnd = finallyStart,
                HandlerStart = finallyStart,
                HandlerEnd = end,
            };
            method.Body.ExceptionHandlers.Add(handler);
        }
    }
}
