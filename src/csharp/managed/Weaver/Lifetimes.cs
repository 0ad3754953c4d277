using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Adds the calls to ScriptCore's <c>Hooks</c>, through which statics survive a reload, an await returns to its
    /// instance, and an event handler ends with its instance.
    /// </summary>
    sealed class Lifetimes
    {
        readonly CoreClass hooks;
        readonly Dictionary<MethodDefinition, MethodDefinition> handlers =
            new Dictionary<MethodDefinition, MethodDefinition>();

        internal Lifetimes(CoreClass hooks)
        {
            this.hooks = hooks;
        }

        internal void Rewrite(MethodDefinition method)
        {
            if (method.Name == ".cctor" && method.DeclaringType.Name[0] != '<')
                AnnounceStatics(method);
            foreach (Instruction instruction in method.Body.Instructions.ToList())
            {
                string callee = instruction.Callee()?.Name;
                if (instruction.TakesAddressOfMethod())
                    TieHandler(instruction);
                else if (callee == "AwaitUnsafeOnCompleted" || callee == "AwaitOnCompleted")
                    ClaimAwait(method, instruction);
            }
        }

        /// <summary>Only a static constructor can tell which instantiations of a generic class are in use.</summary>
        internal static void AddInitializerIfGeneric(TypeDefinition type)
        {
            if (
                !type.HasGenericParameters
                || type.Name[0] == '<'
                || type.Methods.Any(method => method.Name == ".cctor")
                || !type.Fields.Any(field => field.IsStatic && !field.IsLiteral)
            )
                return;
            const MethodAttributes Attributes =
                MethodAttributes.Private
                | MethodAttributes.Static
                | MethodAttributes.HideBySig
                | MethodAttributes.SpecialName
                | MethodAttributes.RTSpecialName;
            var initializer = new MethodDefinition(".cctor", Attributes, type.Module.TypeSystem.Void);
            initializer.Body.GetILProcessor().Emit(OpCodes.Ret);
            type.Methods.Add(initializer);
            type.IsBeforeFieldInit = true;
        }

        void AnnounceStatics(MethodDefinition initializer)
        {
            // .NET lets reflection set no read-only static, and a reload must. Numbers stay constants.
            foreach (FieldDefinition field in initializer.DeclaringType.Fields)
                if (field.IsStatic && field.IsInitOnly && !field.FieldType.IsPrimitive)
                    field.IsInitOnly = false;
            foreach (
                Instruction exit in initializer
                    .Body.Instructions.Where(each => each.OpCode == OpCodes.Ret)
                    .ToList()
            )
                initializer.Body.Prepend(
                    exit,
                    new[]
                    {
                        Instruction.Create(OpCodes.Ldtoken, Il.Self(initializer.DeclaringType)),
                        hooks.Call("Initialized"),
                    }
                );
        }

        void ClaimAwait(MethodDefinition method, Instruction call)
        {
            if (method.Name != "MoveNext" || method.IsStatic || call.Previous?.OpCode == OpCodes.Constrained)
                return;
            method.Body.Prepend(
                call,
                Il.LoadOwnerOrNull(method.DeclaringType).Concat(new[] { hooks.Call("Awaiting") })
            );
        }

        bool IsScript(TypeDefinition type)
        {
            while (type.Name[0] == '<' && type.IsNested)
                type = type.DeclaringType;
            while (
                type?.BaseType != null
                && type.BaseType.FullName != "Plait.Entity"
                && type.BaseType.FullName != "System.Object"
            )
                type = type.BaseType.Resolve();
            return type?.BaseType?.FullName == "Plait.Entity";
        }

        /// <summary>Points a delegate at a stand-in that does nothing once the method's instance is detached.</summary>
        void TieHandler(Instruction load)
        {
            var named = (MethodReference)load.Operand;
            MethodDefinition method = Il.Own(named);
            if (method == null || method.IsStatic || method.ReturnType.MetadataType != MetadataType.Void)
                return;
            TypeDefinition type = method.DeclaringType;
            // A virtual method's address is loaded from a copy of the object, which the stand-in does not need.
            bool dispatched = load.OpCode == OpCodes.Ldvirtftn;
            if (dispatched ? load.Previous.OpCode != OpCodes.Dup : method.IsVirtual && !method.IsFinal)
                return;
            if (method.HasGenericParameters || !IsScript(type) || Il.LoadOwner(type) == null)
                return;
            MethodDefinition handler;
            if (!handlers.TryGetValue(method, out handler))
                handlers[method] = handler = MakeHandler(method);
            if (dispatched)
                load.Previous.OpCode = OpCodes.Nop;
            load.OpCode = OpCodes.Ldftn;
            load.Operand = handler.On(named.DeclaringType);
        }

        MethodDefinition MakeHandler(MethodDefinition method)
        {
            var handler = new MethodDefinition(
                method.Name + "$Handler",
                MethodAttributes.Assembly | MethodAttributes.HideBySig,
                method.ReturnType
            );
            foreach (ParameterDefinition parameter in method.Parameters)
                handler.Parameters.Add(
                    new ParameterDefinition(parameter.Name, ParameterAttributes.None, parameter.ParameterType)
                );
            ILProcessor code = handler.Body.GetILProcessor();
            Instruction done = code.Create(OpCodes.Ret);
            Il.LoadOwner(method.DeclaringType).ForEach(code.Append);
            code.Append(hooks.Call("IsDetached"));
            code.Emit(OpCodes.Brtrue, done);
            code.Emit(OpCodes.Ldarg_0);
            foreach (ParameterDefinition parameter in handler.Parameters)
                code.Emit(OpCodes.Ldarg, parameter);
            // Inlined here, the method would lose its line numbers.
            code.Emit(OpCodes.Tail);
            code.Emit(OpCodes.Callvirt, method.On(Il.Self(method.DeclaringType)));
            code.Emit(OpCodes.Ret);
            code.Append(done);
            method.DeclaringType.Methods.Add(handler);
            return handler;
        }
    }
}
