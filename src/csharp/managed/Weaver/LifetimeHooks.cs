using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Adds the calls to ScriptCore's <c>Hooks</c>, through which statics survive a reload, an await returns
    /// to its instance, and an event handler ends with its instance.
    /// </summary>
    sealed class LifetimeHooks
    {
        readonly CoreClass hooks;
        readonly ScriptTypes scripts;
        readonly SharedTasks sharedTasks;

        /// <summary>
        /// For each method that a delegate points to, the wrapper that it points to instead.
        /// </summary>
        readonly Dictionary<MethodDefinition, MethodDefinition> handlers =
            new Dictionary<MethodDefinition, MethodDefinition>();

        internal LifetimeHooks(CoreClass hooks, ScriptTypes scripts, SharedTasks sharedTasks)
        {
            this.hooks = hooks;
            this.scripts = scripts;
            this.sharedTasks = sharedTasks;
        }

        internal void Rewrite(MethodDefinition method)
        {
            if (method.Name == ".cctor" && !method.DeclaringType.IsGenerated())
                AnnounceStatics(method);
            if (sharedTasks.MayLeaveWaiter(method))
                AnnounceTask(method);

            foreach (Instruction instruction in method.Body.Instructions.ToList())
            {
                string callee = instruction.Callee()?.Name;
                if (instruction.TakesAddressOfMethod())
                    WrapHandler(instruction);
                else if (callee == "AwaitUnsafeOnCompleted" || callee == "AwaitOnCompleted")
                    AnnounceAwait(method, instruction);
            }
        }

        /// <summary>
        /// Gives a generic class with static fields a static constructor, since only that can tell which of
        /// its instantiations are in use.
        /// </summary>
        internal static void AddInitializerIfGeneric(TypeDefinition type)
        {
            if (!type.HasGenericParameters || type.IsGenerated())
                return;
            bool hasInitializer = type.Methods.Any(method => method.Name == ".cctor");
            bool hasStatics = type.Fields.Any(field => field.IsStatic && !field.IsLiteral);
            if (hasInitializer || !hasStatics)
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

        /// <summary>Has a static constructor tell ScriptCore when it ends.</summary>
        void AnnounceStatics(MethodDefinition initializer)
        {
            TypeDefinition type = initializer.DeclaringType;
            // .NET lets reflection set no read-only static, and a reload must. Numbers stay constants.
            foreach (FieldDefinition field in type.Fields)
            {
                if (field.IsStatic && field.IsInitOnly && !field.FieldType.IsPrimitive)
                    field.IsInitOnly = false;
            }

            MethodBody body = initializer.Body;
            List<Instruction> exits = body.Instructions.Where(each => each.OpCode == OpCodes.Ret).ToList();
            foreach (Instruction exit in exits)
            {
                Instruction loadType = Instruction.Create(OpCodes.Ldtoken, Metadata.Self(type));
                body.Prepend(exit, loadType, hooks.Call("Initialized"));
            }
        }

        /// <summary>Has an async method say whose task it returns.</summary>
        void AnnounceTask(MethodDefinition method)
        {
            List<Instruction> code = Closures.LoadOwner(method.DeclaringType);
            code.Insert(0, Instruction.Create(OpCodes.Dup));
            code.Add(Instruction.Create(OpCodes.Ldstr, method.IsGenerated() ? "a lambda" : method.Name));
            code.Add(hooks.Call("StartedTask"));
            method.Body.Prepend(method.Body.Instructions.Last(each => each.OpCode == OpCodes.Ret), code);
        }

        /// <summary>Has an async method say whose it is, just before it suspends.</summary>
        void AnnounceAwait(MethodDefinition method, Instruction call)
        {
            if (method.Name != "MoveNext" || method.IsStatic || call.IsConstrained())
                return;

            if (sharedTasks.Contains(method.DeclaringType))
            {
                method.Body.Prepend(call, hooks.Call("AwaitingForAll"));
                return;
            }
            List<Instruction> code = Closures.LoadOwnerOrNull(method.DeclaringType);
            code.Add(hooks.Call("Awaiting"));
            method.Body.Prepend(call, code);
        }

        /// <summary>
        /// Points a delegate at a wrapper that does nothing once the method's instance is detached.
        /// </summary>
        void WrapHandler(Instruction load)
        {
            var named = (MethodReference)load.Operand;
            MethodDefinition method = Metadata.ResolveInModule(named);
            if (method == null || method.IsStatic || method.ReturnType.MetadataType != MetadataType.Void)
                return;

            // A virtual method's address is loaded from a copy of the object. The wrapper needs no copy, so
            // the dup that makes it must be there to remove.
            bool isVirtualLoad = load.OpCode == OpCodes.Ldvirtftn;
            if (isVirtualLoad && load.Previous.OpCode != OpCodes.Dup)
                return;
            // The wrapper makes a virtual call, so it cannot stand for a base class's version of a method.
            if (!isVirtualLoad && method.IsVirtual && !method.IsFinal)
                return;

            if (method.HasGenericParameters || !scripts.HasInstance(method))
                return;

            if (!handlers.TryGetValue(method, out MethodDefinition handler))
            {
                handler = MakeHandler(method);
                handlers[method] = handler;
            }
            if (isVirtualLoad)
                load.Previous.OpCode = OpCodes.Nop;
            load.OpCode = OpCodes.Ldftn;
            load.Operand = handler.On(named.DeclaringType);
        }

        /// <summary>Adds a method that does <c>if (!HasEnded(owner)) method(arguments);</c>.</summary>
        MethodDefinition MakeHandler(MethodDefinition method)
        {
            const MethodAttributes Attributes = MethodAttributes.Assembly | MethodAttributes.HideBySig;
            var handler = new MethodDefinition(method.Name + "$Handler", Attributes, method.ReturnType);
            Metadata.CopyParameters(method, handler);

            ILProcessor code = handler.Body.GetILProcessor();
            Instruction done = code.Create(OpCodes.Ret);
            foreach (Instruction instruction in Closures.LoadOwner(method.DeclaringType))
                code.Append(instruction);
            code.Append(hooks.Call("HasEnded"));
            code.Emit(OpCodes.Brtrue, done);

            code.EmitLoadArguments(handler);
            // A tail call is not inlined. Inlined here, the method would lose its line numbers.
            code.Emit(OpCodes.Tail);
            code.Emit(OpCodes.Callvirt, method.On(Metadata.Self(method.DeclaringType)));
            code.Emit(OpCodes.Ret);
            code.Append(done);

            method.DeclaringType.Methods.Add(handler);
            return handler;
        }
    }
}
