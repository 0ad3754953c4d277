using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>Reading and editing a method's instructions.</summary>
    static class Il
    {
        /// <summary>The long forms of the branches from <c>br.s</c> on, in the order of their codes.</summary>
        static readonly OpCode[] LongBranches =
        {
            OpCodes.Br,
            OpCodes.Brfalse,
            OpCodes.Brtrue,
            OpCodes.Beq,
            OpCodes.Bge,
            OpCodes.Bgt,
            OpCodes.Ble,
            OpCodes.Blt,
            OpCodes.Bne_Un,
            OpCodes.Bge_Un,
            OpCodes.Bgt_Un,
            OpCodes.Ble_Un,
            OpCodes.Blt_Un,
        };

        /// <summary>Far more scopes than a lambda is ever nested in.</summary>
        const int MaxClosureDepth = 64;

        /// <summary>Every method that has a body.</summary>
        internal static List<MethodDefinition> MethodsOf(ModuleDefinition module) =>
            module.GetTypes().SelectMany(type => type.Methods).Where(HasCode).ToList();

        /// <summary>
        /// Cecil gives an empty body to an extern that the runtime fills in, such as an unsafe accessor.
        /// </summary>
        internal static bool HasCode(this MethodDefinition method) =>
            method.HasBody && method.Body.Instructions.Count > 0;

        /// <summary>Puts code where an instruction is, so that branches to it and its line number cover the code too.</summary>
        internal static void Prepend(this MethodBody body, Instruction at, IEnumerable<Instruction> code) =>
            body.Prepend(at, _ => code);

        /// <summary>The same, for code that branches to the instruction. Nothing may branch to the code's own start.</summary>
        internal static void Prepend(
            this MethodBody body,
            Instruction at,
            Func<Instruction, IEnumerable<Instruction>> write
        )
        {
            while (at.Previous?.OpCode.OpCodeType == OpCodeType.Prefix)
                at = at.Previous;
            Instruction moved = at.Copy();
            List<Instruction> code = write(moved).Concat(new[] { moved }).ToList();
            body.InsertAfter(at.Become(code[0]), code.Skip(1));
        }

        internal static void InsertAfter(this MethodBody body, Instruction at, IEnumerable<Instruction> code)
        {
            int index = body.Instructions.IndexOf(at);
            foreach (Instruction instruction in code)
                body.Instructions.Insert(++index, instruction);
        }

        static bool IsShortBranch(Instruction instruction) =>
            instruction.OpCode.OperandType == OperandType.ShortInlineBrTarget;

        static OpCode LongForm(Instruction instruction) =>
            !IsShortBranch(instruction) ? instruction.OpCode
            : instruction.OpCode == OpCodes.Leave_S ? OpCodes.Leave
            : LongBranches[instruction.OpCode.Code - Code.Br_S];

        /// <summary>Whether an instruction is this branch, in its short or its long form.</summary>
        internal static bool Is(this Instruction instruction, OpCode branch) =>
            LongForm(instruction) == branch;

        /// <summary>After the last edit. A small method stays small, since its size decides whether it is inlined.</summary>
        internal static void WidenBranches(MethodBody body)
        {
            if (body.Instructions.Sum(instruction => instruction.GetSize()) <= sbyte.MaxValue)
                return;
            foreach (Instruction instruction in body.Instructions)
                instruction.OpCode = LongForm(instruction);
        }

        internal static Instruction Copy(this Instruction instruction) =>
            Instruction.Create(OpCodes.Nop).Become(instruction);

        internal static Instruction Become(this Instruction instruction, Instruction other)
        {
            instruction.OpCode = other.OpCode;
            instruction.Operand = other.Operand;
            return instruction;
        }

        /// <summary>From <paramref name="start"/> up to <paramref name="end"/>, which is null for the method's end.</summary>
        internal static IEnumerable<Instruction> Range(Instruction start, Instruction end)
        {
            for (Instruction each = start; each != end; each = each.Next)
                yield return each;
        }

        /// <summary>The method that an instruction calls, or null.</summary>
        internal static MethodReference Callee(this Instruction instruction) =>
            instruction.OpCode.FlowControl == FlowControl.Call
                ? instruction.Operand as MethodReference
                : null;

        internal static bool TakesAddressOfMethod(this Instruction instruction) =>
            instruction.OpCode == OpCodes.Ldftn || instruction.OpCode == OpCodes.Ldvirtftn;

        internal static IEnumerable<Instruction> Targets(this Instruction instruction) =>
            instruction.Operand as Instruction[]
            ?? (
                instruction.Operand is Instruction
                    ? new[] { (Instruction)instruction.Operand }
                    : new Instruction[0]
            );

        /// <summary>The value of an instruction that loads an int, else null.</summary>
        internal static int? Constant(this Instruction instruction)
        {
            Code code = instruction.OpCode.Code;
            if (code < Code.Ldc_I4_M1 || code > Code.Ldc_I4)
                return null;
            return instruction.Operand == null ? code - Code.Ldc_I4_0 : Convert.ToInt32(instruction.Operand);
        }

        /// <summary>The same place in the source, for another instruction.</summary>
        internal static SequencePoint At(this SequencePoint point, Instruction instruction) =>
            new SequencePoint(instruction, point.Document)
            {
                StartLine = point.StartLine,
                StartColumn = point.StartColumn,
                EndLine = point.EndLine,
                EndColumn = point.EndColumn,
            };

        internal static TypeReference WithoutModifiers(this TypeReference type) =>
            (type as IModifierType)?.ElementType.WithoutModifiers() ?? type;

        /// <summary>A type as its own methods name it: with its parameters for arguments, if it is generic.</summary>
        internal static TypeReference Self(TypeDefinition type)
        {
            if (!type.HasGenericParameters)
                return type;
            var instance = new GenericInstanceType(type);
            foreach (GenericParameter parameter in type.GenericParameters)
                instance.GenericArguments.Add(parameter);
            return instance;
        }

        /// <summary>A type in the signature of a member of <paramref name="owner"/>, as the member's user would name it.</summary>
        internal static TypeReference Substitute(
            TypeReference type,
            TypeReference owner,
            MethodReference method
        )
        {
            var parameter = type as GenericParameter;
            if (parameter != null)
            {
                var instance =
                    parameter.Type == GenericParameterType.Method
                        ? method as IGenericInstance
                        : owner as IGenericInstance;
                return instance?.GenericArguments[parameter.Position] ?? type;
            }
            var generic = type as GenericInstanceType;
            if (generic == null)
                return type;
            var substituted = new GenericInstanceType(generic.ElementType);
            foreach (TypeReference argument in generic.GenericArguments)
                substituted.GenericArguments.Add(Substitute(argument, owner, method));
            return substituted;
        }

        /// <summary>A method that is not generic itself, as a member of one instantiation of its class.</summary>
        internal static MethodReference On(this MethodDefinition method, TypeReference owner)
        {
            if (!owner.IsGenericInstance)
                return method;
            var reference = new MethodReference(method.Name, method.ReturnType, owner)
            {
                HasThis = method.HasThis,
            };
            foreach (ParameterDefinition parameter in method.Parameters)
                reference.Parameters.Add(new ParameterDefinition(parameter.ParameterType));
            return reference;
        }

        /// <summary>A method's definition, if it is in the module being rewritten.</summary>
        internal static MethodDefinition Own(MethodReference method) =>
            !method.DeclaringType.IsArray && method.DeclaringType.GetElementType().IsDefinition
                ? method.Resolve()
                : null;

        /// <summary>
        /// Code that loads the object on which a method was written, which for a lambda or an async method is reached through
        /// the compiler's own classes. Null if the method has no such object.
        /// </summary>
        internal static List<Instruction> LoadOwner(TypeDefinition type)
        {
            var code = new List<Instruction> { Instruction.Create(OpCodes.Ldarg_0) };
            if (type.Name[0] != '<')
                return type.IsValueType ? null : code;
            if (type.DeclaringType?.IsValueType != false)
                return null;
            for (TypeReference holder = Self(type); code.Count < MaxClosureDepth; )
            {
                var fields = holder.Resolve().Fields;
                FieldDefinition link =
                    fields.FirstOrDefault(field => field.Name == "$this" || field.Name == "<>4__this")
                    ?? fields.FirstOrDefault(field =>
                        field.Name.StartsWith("<>f__ref", StringComparison.Ordinal)
                        || field.Name.StartsWith("CS$<>8__locals", StringComparison.Ordinal)
                    );
                if (link == null || link.FieldType.IsValueType)
                    return null;
                code.Add(
                    Instruction.Create(
                        OpCodes.Ldfld,
                        holder.IsGenericInstance
                            ? new FieldReference(link.Name, link.FieldType, holder)
                            : link
                    )
                );
                if (link.FieldType.Name[0] != '<')
                    return code;
                holder = Substitute(link.FieldType, holder, null);
            }
            return null;
        }

        internal static List<Instruction> LoadOwnerOrNull(TypeDefinition type) =>
            LoadOwner(type) ?? new List<Instruction> { Instruction.Create(OpCodes.Ldnull) };
    }

    /// <summary>One of ScriptCore's classes, for the module being rewritten to call.</summary>
    sealed class CoreClass
    {
        readonly ModuleDefinition module;
        readonly TypeDefinition type;
        readonly Dictionary<MethodDefinition, MethodReference> imported =
            new Dictionary<MethodDefinition, MethodReference>();

        internal CoreClass(ModuleDefinition module, ModuleDefinition core, string name)
        {
            this.module = module;
            type = core.GetType("Plait.Hosting." + name);
        }

        internal IEnumerable<MethodDefinition> Overloads(string name) =>
            type.Methods.Where(method => method.IsPublic && method.Name == name);

        internal MethodReference Import(MethodDefinition method)
        {
            MethodReference reference;
            return imported.TryGetValue(method, out reference)
                ? reference
                : imported[method] = module.ImportReference(method);
        }

        internal Instruction Call(string name) =>
            Instruction.Create(OpCodes.Call, Import(Overloads(name).First()));

        internal Instruction Call(string name, TypeReference argument) =>
            Instruction.Create(
                OpCodes.Call,
                new GenericInstanceMethod(Import(Overloads(name).First())) { GenericArguments = { argument } }
            );
    }
}
