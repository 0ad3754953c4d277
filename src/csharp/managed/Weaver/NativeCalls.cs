using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Makes an internal call or a P/Invoke count as a call to the engine, which may move components and whose time
    /// is not the script's. The extern moves to a new method, and the old one gets a body that brackets it.
    /// </summary>
    static class NativeCalls
    {
        /// <summary>src/csharp/clr/internal_calls.rs registers each function under this name too.</summary>
        const string Suffix = "$Native";

        internal static void Rewrite(ModuleDefinition module, ModuleDefinition core)
        {
            TypeDefinition hooks = core.GetType("Plait.Hosting.Hooks");
            Func<string, MethodReference> hook = name =>
                module.ImportReference(hooks.Methods.First(method => method.Name == name));
            foreach (
                MethodDefinition method in module
                    .GetTypes()
                    .SelectMany(type => type.Methods)
                    .Where(IsNative)
                    .ToList()
            )
            {
                // .NET refuses the whole class of an internal call.
                if (method.IsInternalCall && Type.GetType("Mono.Runtime") == null)
                    Refuse(method, hook("NoInternalCalls"));
                else if (CanMove(method))
                    Bracket(method, Move(method), hook);
            }
        }

        static bool IsNative(MethodDefinition method) =>
            (method.IsInternalCall || method.IsPInvokeImpl) && !method.IsRuntime;

        static bool CanMove(MethodDefinition method) =>
            !method.IsConstructor
            && !method.ContainsGenericParameter
            && !method.DeclaringType.HasGenericParameters
            && method.CallingConvention != MethodCallingConvention.VarArg;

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
                moved.Parameters.Add(
                    new ParameterDefinition(parameter.Name, direction, parameter.ParameterType)
                    {
                        MarshalInfo = parameter.MarshalInfo,
                    }
                );
            }
            method.DeclaringType.Methods.Add(moved);
            return moved;
        }

        static void Bracket(
            MethodDefinition method,
            MethodDefinition native,
            Func<string, MethodReference> hook
        )
        {
            MethodReference cross = hook("CrossNative");
            ILProcessor code = GiveBody(method);
            var result =
                method.ReturnType.MetadataType == MetadataType.Void
                    ? null
                    : new VariableDefinition(method.ReturnType);
            if (result != null)
                method.Body.Variables.Add(result);
            method.Body.InitLocals = true;
            Instruction start = code.Create(OpCodes.Nop),
                handler = code.Create(OpCodes.Call, cross);
            Instruction end = result == null ? code.Create(OpCodes.Nop) : code.Create(OpCodes.Ldloc, result);

            EntityArguments.SkipCallIfWithheld(code, native, hook, end);
            code.Emit(OpCodes.Call, cross);
            code.Append(start);
            if (method.HasThis)
                code.Emit(OpCodes.Ldarg_0);
            foreach (ParameterDefinition parameter in method.Parameters)
                code.Emit(OpCodes.Ldarg, parameter);
            code.Emit(OpCodes.Call, native);
            if (result != null)
                code.Emit(OpCodes.Stloc, result);
            code.Emit(OpCodes.Leave, end);
            code.Append(handler);
            code.Emit(OpCodes.Endfinally);
            code.Append(end);
            code.Emit(OpCodes.Ret);
            method.Body.ExceptionHandlers.Add(
                new ExceptionHandler(ExceptionHandlerType.Finally)
                {
                    TryStart = start,
                    TryEnd = handler,
                    HandlerStart = handler,
                    HandlerEnd = end,
                }
            );
        }
    }
}
