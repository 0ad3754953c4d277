using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Puts finalizers under ScriptCore's <c>FinalizerThread</c>, which times them and takes their
    /// exceptions.
    /// </summary>
    static class Finalizers
    {
        /// <summary>Far more base classes than any class has. A broken assembly's may form a cycle.</summary>
        const int MaxAncestors = 256;

        internal static bool IsFinalizer(MethodDefinition method) =>
            method.Name == "Finalize"
            && method.IsVirtual
            && !method.HasParameters
            && method.ReturnType.MetadataType == MetadataType.Void;

        /// <summary>
        /// The finalizer of a class like <c>SafeHandle</c> is the library's, but calls a script's override.
        /// Such a class gets one of its own, to be guarded.
        /// </summary>
        internal static void OverrideIfInherited(TypeDefinition type)
        {
            if (!type.Methods.Any(IsCalledByLibrarysFinalizer) || type.Methods.Any(IsFinalizer))
                return;
            if (!InheritsFinalizerFromOutside(type))
                return;

            const MethodAttributes Attributes =
                MethodAttributes.Family | MethodAttributes.Virtual | MethodAttributes.HideBySig;
            TypeReference nothing = type.Module.TypeSystem.Void;
            var finalizer = new MethodDefinition("Finalize", Attributes, nothing);
            // The base class need not declare it, since the runtime looks for the method from there upwards.
            var inherited = new MethodReference("Finalize", nothing, type.BaseType) { HasThis = true };

            ILProcessor code = finalizer.Body.GetILProcessor();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Call, inherited);
            code.Emit(OpCodes.Ret);
            type.Methods.Add(finalizer);
        }

        static bool IsCalledByLibrarysFinalizer(MethodDefinition method)
        {
            bool isOverride = method.IsVirtual && !method.IsNewSlot;
            bool isDisposeBool = method.Name == "Dispose" && method.Parameters.Count == 1;
            return isOverride && (isDisposeBool || method.Name == "ReleaseHandle");
        }

        static bool InheritsFinalizerFromOutside(TypeDefinition type)
        {
            TypeDefinition ancestor = type.BaseType?.Resolve();
            for (int i = 0; i < MaxAncestors && ancestor?.BaseType != null; i++)
            {
                if (ancestor.Methods.Any(IsFinalizer))
                    return ancestor.Module != type.Module;
                ancestor = ancestor.BaseType.Resolve();
            }
            return false;
        }

        /// <summary>
        /// Wraps the code of a finalizer like this:
        /// <code>
        /// if (SkipsFinalizer(name)) return;
        /// Finalizing();
        /// try { ... } catch (Exception e) { failure = e; }
        /// Finalized(failure, name);
        /// </code>
        /// </summary>
        internal static void Guard(MethodDefinition finalizer, CoreClass guard)
        {
            MethodBody body = finalizer.Body;
            string name = finalizer.DeclaringType.FullName;
            Instruction finalized = guard.Call("Finalized");
            Instruction exit = Instruction.Create(OpCodes.Ret);
            VariableDefinition failure = body.AddLocal(finalized.Callee().Parameters[0].ParameterType);
            Instruction caught = Variables.Store(failure);
            Instruction done = Variables.Load(failure);

            var handler = new ExceptionHandler(ExceptionHandlerType.Catch)
            {
                CatchType = failure.VariableType,
                HandlerStart = caught,
                HandlerEnd = done,
            };
            Instruction[] tail =
            {
                caught,
                Instruction.Create(OpCodes.Leave, done),
                done,
                Instruction.Create(OpCodes.Ldstr, name),
                finalized,
                exit,
            };
            HandlerRewriter.Enclose(body, handler, tail, done, result: null);

            Instruction[] head =
            {
                Instruction.Create(OpCodes.Ldstr, name),
                guard.Call("SkipsFinalizer"),
                Instruction.Create(OpCodes.Brtrue, exit),
                Instruction.Create(OpCodes.Ldnull),
                Variables.Store(failure),
                guard.Call("Finalizing"),
            };
            for (int i = 0; i < head.Length; i++)
                body.Instructions.Insert(i, head[i]);
        }
    }
}
