using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Shields the code that a script lends to the library and whose exception ends the process even on the game's
    /// thread, or that is lent as an object and not as a delegate. <see cref="LibraryCalls"/> has the other callbacks.
    /// </summary>
    sealed class LentCode
    {
        readonly ModuleDefinition module,
            core;
        readonly CoreClass guard;

        internal LentCode(ModuleDefinition module, ModuleDefinition core, CoreClass guard)
        {
            this.module = module;
            this.core = core;
            this.guard = guard;
        }

        static bool IsOfLibrary(TypeReference type) =>
            type.GetElementType().FullName.StartsWith("System.", StringComparison.Ordinal);

        internal void Rewrite(MethodBody body)
        {
            foreach (Instruction call in body.Instructions.ToList())
            {
                MethodReference method = call.Callee();
                if (method == null || !method.HasParameters || !IsOfLibrary(method.DeclaringType))
                    continue;
                if (method.Name == "AwaitOnCompleted")
                    ShieldAwaiter(call, "ShieldedAwaiter`1");
                else if (method.Name == "AwaitUnsafeOnCompleted")
                    ShieldAwaiter(call, "ShieldedCriticalAwaiter`1");
                else if (QueuesWorkItem(method))
                    ShieldWorkItem(body, call);
                else if (TakesFatalCallback(method))
                    ContainCallback(body, call);
            }
        }

        void ShieldAwaiter(Instruction call, string shield)
        {
            var method = call.Operand as GenericInstanceMethod;
            if (method?.GenericArguments.Count != 2 || IsOfLibrary(method.GenericArguments[0]))
                return;
            var shielded = new GenericInstanceType(
                module.ImportReference(core.GetType("Plait.Hosting." + shield))
            )
            {
                GenericArguments = { method.GenericArguments[0] },
            };
            call.Operand = new GenericInstanceMethod(method.ElementMethod)
            {
                GenericArguments = { shielded, method.GenericArguments[1] },
            };
        }

        static bool QueuesWorkItem(MethodReference method) =>
            method.DeclaringType.Name == "ThreadPool"
            && method.Parameters[0].ParameterType.Name == "IThreadPoolWorkItem";

        /// <summary>Queues a delegate for the item's method. The call's other argument is only a hint.</summary>
        void ShieldWorkItem(MethodBody body, Instruction call)
        {
            TypeSystem system = module.TypeSystem;
            TypeReference item = call.Callee().Parameters[0].ParameterType;
            Instruction queue = guard.Call("QueueWorkItem");
            var makeAction = new MethodReference(
                ".ctor",
                system.Void,
                queue.Callee().Parameters[0].ParameterType
            )
            {
                HasThis = true,
                Parameters =
                {
                    new ParameterDefinition(system.Object),
                    new ParameterDefinition(system.IntPtr),
                },
            };
            body.Prepend(
                call.Become(queue),
                new[]
                {
                    Instruction.Create(OpCodes.Pop),
                    Instruction.Create(OpCodes.Dup),
                    Instruction.Create(
                        OpCodes.Ldvirtftn,
                        new MethodReference("Execute", system.Void, item) { HasThis = true }
                    ),
                    Instruction.Create(OpCodes.Newobj, makeAction),
                }
            );
        }

        /// <summary>An awaiter's continuation, or what an <c>AsyncLocal</c> calls when its value changes.</summary>
        static bool TakesFatalCallback(MethodReference method)
        {
            string type = method.DeclaringType.Name;
            if (type == "AsyncLocal`1")
                return method.Name == ".ctor";
            return type.Contains("Awaiter")
                && (method.Name == "OnCompleted" || method.Name == "UnsafeOnCompleted");
        }

        void ContainCallback(MethodBody body, Instruction call)
        {
            MethodReference method = call.Callee();
            TypeReference callback = Il.Substitute(
                method.Parameters.Last().ParameterType,
                method.DeclaringType,
                method
            );
            body.Prepend(call, new[] { guard.Call("Contained", callback) });
        }
    }
}
