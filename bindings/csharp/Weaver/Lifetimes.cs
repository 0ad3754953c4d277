using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving {
    /// <summary>
    /// Adds the calls to ScriptCore's <c>Hooks</c>, through which statics survive a reload, an await returns to its
    /// instance, and an event handler ends with its instance.
    /// </summary>
    sealed class Lifetimes {
        readonly ModuleDefinition module;
        readonly TypeDefinition hooks;
        readonly Dictionary<MethodDefinition, MethodDefinition> handlers = new Dictionary<MethodDefinition, MethodDefinition>();

        internal Lifetimes(ModuleDefinition module, ModuleDefinition core) {
            this.module = module;
            hooks = core.GetType("Plait.Hosting.Hooks");
        }

        Instruction CallHook(string name) =>
            Instruction.Create(OpCodes.Call, module.ImportReference(hooks.Methods.First(method => method.Name == name)));

        internal void Rewrite() {
            foreach (TypeDefinition type in module.GetTypes().ToList()) {
                foreach (MethodDefinition method in type.Methods.Where(method => method.HasBody).ToList()) {
                    if (method.Name == ".cctor" && type.Name[0] != '<') AnnounceStatics(method);
                    foreach (Instruction instruction in method.Body.Instructions.ToList()) {
                        var target = instruction.Operand as MethodReference;
                        if (target == null) continue;
                        if (instruction.OpCode == OpCodes.Ldftn || instruction.OpCode == OpCodes.Ldvirtftn) TieHandler(instruction);
                        else if (target.Name == "AwaitUnsafeOnCompleted" || target.Name == "AwaitOnCompleted") ClaimAwait(method, instruction);
                    }
                }
            }
        }

        /// <summary>Puts code where an instruction is, so that branches to it and its line number cover the code too.</summary>
        static void Prepend(MethodDefinition method, Instruction at, IEnumerable<Instruction> code) {
            List<Instruction> added = code.ToList();
            Instruction first = added[0], moved = Instruction.Create(OpCodes.Nop);
            moved.OpCode = at.OpCode;
            moved.Operand = at.Operand;
            at.OpCode = first.OpCode;
            at.Operand = first.Operand;
            int index = method.Body.Instructions.IndexOf(at);
            foreach (Instruction instruction in added.Skip(1).Concat(new[] { moved })) method.Body.Instructions.Insert(++index, instruction);
            WidenBranches(method.Body);
        }

        static void WidenBranches(MethodBody body) {
            OpCode[] wide = {
                OpCodes.Br, OpCodes.Brfalse, OpCodes.Brtrue, OpCodes.Beq, OpCodes.Bge, OpCodes.Bgt, OpCodes.Ble, OpCodes.Blt,
                OpCodes.Bne_Un, OpCodes.Bge_Un, OpCodes.Bgt_Un, OpCodes.Ble_Un, OpCodes.Blt_Un,
            };
            foreach (Instruction branch in body.Instructions.Where(each => each.OpCode.OperandType == OperandType.ShortInlineBrTarget))
                branch.OpCode = branch.OpCode == OpCodes.Leave_S ? OpCodes.Leave : wide[branch.OpCode.Code - Code.Br_S];
        }

        /// <summary>A type as its own methods name it: with its parameters for arguments, if it is generic.</summary>
        static TypeReference Self(TypeDefinition type) {
            if (!type.HasGenericParameters) return type;
            var instance = new GenericInstanceType(type);
            foreach (GenericParameter parameter in type.GenericParameters) instance.GenericArguments.Add(parameter);
            return instance;
        }

        void AnnounceStatics(MethodDefinition initializer) {
            // .NET lets reflection set no read-only static, and a reload must. Numbers stay constants.
            foreach (FieldDefinition field in initializer.DeclaringType.Fields)
                if (field.IsStatic && field.IsInitOnly && !field.FieldType.IsPrimitive) field.IsInitOnly = false;
            foreach (Instruction exit in initializer.Body.Instructions.Where(each => each.OpCode == OpCodes.Ret).ToList())
                Prepend(initializer, exit, new[] { Instruction.Create(OpCodes.Ldtoken, Self(initializer.DeclaringType)), CallHook("Initialized") });
        }

        /// <summary>
        /// Code that loads the object on which a method was written, which for a lambda or an async method is in a field
        /// of the compiler's own class. Null if the method has no such object.
        /// </summary>
        static List<Instruction> LoadOwner(TypeDefinition type) {
            var code = new List<Instruction> { Instruction.Create(OpCodes.Ldarg_0) };
            if (type.Name[0] != '<') return type.IsValueType ? null : code;
            FieldDefinition self = type.Fields.FirstOrDefault(field => field.Name == "$this" || field.Name == "<>4__this");
            if (self == null || type.DeclaringType.IsValueType) return null;
            code.Add(Instruction.Create(OpCodes.Ldfld, type.HasGenericParameters ? new FieldReference(self.Name, self.FieldType, Self(type)) : self));
            return code;
        }

        void ClaimAwait(MethodDefinition method, Instruction call) {
            if (method.Name != "MoveNext" || method.IsStatic || call.Previous?.OpCode == OpCodes.Constrained) return;
            List<Instruction> code = LoadOwner(method.DeclaringType) ?? new List<Instruction> { Instruction.Create(OpCodes.Ldnull) };
            code.Add(CallHook("Awaiting"));
            Prepend(method, call, code);
        }

        bool IsScript(TypeDefinition type) {
            while (type.Name[0] == '<' && type.IsNested) type = type.DeclaringType;
            try {
                while (type?.BaseType != null && type.BaseType.FullName != "Plait.Entity" && type.BaseType.FullName != "System.Object")
                    type = type.BaseType.Resolve();
            } catch (AssemblyResolutionException) {
                return false;
            }
            return type?.BaseType?.FullName == "Plait.Entity";
        }

        /// <summary>Points a delegate at a stand-in that does nothing once the method's instance is detached.</summary>
        void TieHandler(Instruction load) {
            var method = load.Operand as MethodDefinition;
            if (method == null || method.IsStatic || method.ReturnType.MetadataType != MetadataType.Void) return;
            TypeDefinition type = method.DeclaringType;
            // A virtual method's address is loaded from a copy of the object, which the stand-in does not need.
            bool dispatched = load.OpCode == OpCodes.Ldvirtftn;
            if (dispatched ? load.Previous.OpCode != OpCodes.Dup : method.IsVirtual && !method.IsFinal) return;
            if (type.HasGenericParameters || method.HasGenericParameters || !IsScript(type) || LoadOwner(type) == null) return;
            MethodDefinition handler;
            if (!handlers.TryGetValue(method, out handler)) handlers[method] = handler = MakeHandler(method);
            if (dispatched) load.Previous.OpCode = OpCodes.Nop;
            load.OpCode = OpCodes.Ldftn;
            load.Operand = handler;
        }

        MethodDefinition MakeHandler(MethodDefinition method) {
            var handler = new MethodDefinition(method.Name + "$Handler", MethodAttributes.Assembly | MethodAttributes.HideBySig, method.ReturnType);
            foreach (ParameterDefinition parameter in method.Parameters)
                handler.Parameters.Add(new ParameterDefinition(parameter.Name, ParameterAttributes.None, parameter.ParameterType));
            ILProcessor code = handler.Body.GetILProcessor();
            Instruction done = code.Create(OpCodes.Ret);
            LoadOwner(method.DeclaringType).ForEach(code.Append);
            code.Append(CallHook("IsDetached"));
            code.Emit(OpCodes.Brtrue, done);
            code.Emit(OpCodes.Ldarg_0);
            foreach (ParameterDefinition parameter in handler.Parameters) code.Emit(OpCodes.Ldarg, parameter);
            code.Emit(OpCodes.Callvirt, method);
            code.Append(done);
            method.DeclaringType.Methods.Add(handler);
            return handler;
        }
    }
}
