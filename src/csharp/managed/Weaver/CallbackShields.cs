using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Shields the callbacks whose exception ends the process even on the game's thread, and those that a
    /// script gives to the library as an object and not as a delegate. <see cref="LibraryCalls"/> shields the
    /// others.
    /// </summary>
    sealed class CallbackShields
    {
        readonly ModuleDefinition module;
        readonly ModuleDefinition core;
        readonly CoreClass guard;

        internal CallbackShields(ModuleDefinition module, ModuleDefinition core, CoreClass guard)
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

        /// <summary>
        /// Changes the type argument that names a script's own awaiter to that of its wrapper in ScriptCore.
        /// </summary>
        void ShieldAwaiter(Instruction call, string wrapperName)
        {
            var method = call.Operand as GenericInstanceMethod;
            if (method?.GenericArguments.Count != 2)
                return;
            TypeReference awaiter = method.GenericArguments[0];
            TypeReference stateMachine = method.GenericArguments[1];
            if (IsOfLibrary(awaiter))
                return;

            TypeReference wrapper = module.ImportReference(core.GetType("Plait.Hosting." + wrapperName));
            var shielded = new GenericInstanceType(wrapper) { GenericArguments = { awaiter } };
            call.Operand = new GenericInstanceMethod(method.ElementMethod)
            {
                GenericArguments = { shielded, stateMachine },
            };
        }

        static bool QueuesWorkItem(MethodReference method) =>
            method.DeclaringType.Name == "ThreadPool"
            && method.Parameters[0].ParameterType.Name == "IThreadPoolWorkItem";

        /// <summary>
        /// Queues a delegate for the item's method in place of the item. The call's other argument is only a
        /// hint, and is dropped.
        /// </summary>
        void ShieldWorkItem(MethodBody body, Instruction call)
        {
            TypeSystem system = module.TypeSystem;
            TypeReference item = call.Callee().Parameters[0].ParameterType;
            var execute = new MethodReference("Execute", system.Void, item) { HasThis = true };

            Instruction queue = guard.Call("QueueWorkItem");
            TypeReference action = queue.Callee().Parameters[0].ParameterType;
            var newAction = new MethodReference(".ctor", system.Void, action) { HasThis = true };
            newAction.Parameters.Add(new ParameterDefinition(system.Object));
            newAction.Parameters.Add(new ParameterDefinition(system.IntPtr));

            call.ReplaceWith(queue);
            body.Prepend(
                call,
                Instruction.Create(OpCodes.Pop),
                Instruction.Create(OpCodes.Dup),
                Instruction.Create(OpCodes.Ldvirtftn, execute),
                Instruction.Create(OpCodes.Newobj, newAction)
            );
        }

        /// <summary>
        /// Whether a method takes an awaiter's continuation, or what an <c>AsyncLocal</c> calls when its
        /// value changes.
        /// </summary>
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
            TypeReference declared = method.Parameters.Last().ParameterType;
            TypeReference callback = Metadata.Substitute(declared, method.DeclaringType, method);
            body.Prepend(call, guard.Call("Contained", callback));
        }
    }
}
