using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Resolves what an instruction names in the game's own assemblies, and knows what the calls that leave
    /// them read.
    /// </summary>
    sealed class GameCode
    {
        const string BackingSuffix = ">k__BackingField";

        /// <summary>
        /// The parts of the class library whose results do not follow from their arguments.
        /// </summary>
        static readonly string[] WorldlyPrefixes =
        {
            "System.AppDomain",
            "System.Console",
            "System.Diagnostics.",
            "System.Environment",
            "System.GC",
            "System.IO.Directory",
            "System.IO.File",
            "System.IO.Stream",
            "System.Net.",
            "System.Random",
            "System.Runtime.InteropServices.GCHandle",
            "System.Runtime.InteropServices.Marshal",
            "System.Security.",
            "System.Threading.",
        };

        /// <summary>Such methods of other classes. What <c>Invoke</c> runs is not known.</summary>
        static readonly HashSet<string> WorldlyMethods = new HashSet<string>
        {
            "CreateVersion7",
            "DynamicInvoke",
            "GetHashCode",
            "GetRandomFileName",
            "GetTempFileName",
            "Invoke",
            "NewGuid",
            "Shuffle",
            "get_Now",
            "get_Today",
            "get_UtcNow",
        };

        /// <summary>The types of ScriptCore that only hold and compute values.</summary>
        static readonly string[] PlainCoreTypes = { "Vector", "Quaternion", "Wait" };

        readonly ModuleDefinition module;
        readonly ReferenceResolver resolver;
        readonly Dictionary<MemberReference, IMemberDefinition> resolved =
            new Dictionary<MemberReference, IMemberDefinition>();
        readonly Dictionary<MethodDefinition, FieldDefinition> backingFields =
            new Dictionary<MethodDefinition, FieldDefinition>();

        /// <summary>
        /// The module's static fields that something other than their class's initializer sets.
        /// </summary>
        readonly HashSet<FieldDefinition> variables = new HashSet<FieldDefinition>();

        internal GameCode(ModuleDefinition module, ReferenceResolver resolver)
        {
            this.module = module;
            this.resolver = resolver;
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                if (BackingFieldOf(method) == null)
                    FindVariables(method);
            }
        }

        void FindVariables(MethodDefinition method)
        {
            foreach (Instruction instruction in method.Body.Instructions)
            {
                bool maySet = instruction.OpCode == OpCodes.Ldsflda || Stores(instruction);
                if (!maySet || instruction.OpCode == OpCodes.Stfld || instruction.OpCode == OpCodes.Callvirt)
                    continue;
                FieldDefinition field = FieldOf(instruction);
                if (field != null && (method.Name != ".cctor" || method.DeclaringType != field.DeclaringType))
                    variables.Add(field);
            }
        }

        internal bool IsVariable(FieldDefinition field) =>
            !field.IsInitOnly && (field.Module != module || variables.Contains(field));

        /// <summary>Whether a value of this type may change while its variable is not assigned.</summary>
        internal static bool IsObject(TypeReference type) =>
            !type.IsValueType && type.MetadataType != MetadataType.String;

        /// <summary>A field's name, or that of the property which the compiler has made it for.</summary>
        internal static string SourceName(FieldDefinition field) =>
            field.Name.EndsWith(BackingSuffix, StringComparison.Ordinal)
                ? field.Name.Substring(1, field.Name.Length - 1 - BackingSuffix.Length)
                : field.Name;

        /// <summary>Whether a field is the compiler's own, such as the cache of a lambda.</summary>
        internal static bool IsTemporary(FieldDefinition field) =>
            field.DeclaringType.IsGenerated() || SourceName(field)[0] == '<';

        /// <summary>
        /// The game's field that an instruction reads or writes, itself or as an automatic property; or null.
        /// </summary>
        internal FieldDefinition FieldOf(Instruction instruction)
        {
            if (instruction.Operand is FieldReference field)
                return (FieldDefinition)Resolve(field);
            MethodDefinition callee = instruction.Callee() == null ? null : MethodOf(instruction);
            return callee == null ? null : BackingFieldOf(callee);
        }

        /// <summary>
        /// For an instruction that has a <see cref="FieldOf"/>, whether it assigns to that.
        /// </summary>
        internal static bool Stores(Instruction instruction) =>
            instruction.OpCode == OpCodes.Stfld
            || instruction.OpCode == OpCodes.Stsfld
            || instruction.Callee()?.Name.StartsWith("set_", StringComparison.Ordinal) == true;

        FieldDefinition BackingFieldOf(MethodDefinition method)
        {
            if (!method.IsSpecialName || method.IsConstructor || !method.HasCode())
                return null;
            if (backingFields.TryGetValue(method, out FieldDefinition backing))
                return backing;

            // An accessor that the compiler has written is a load or a store, and nothing else.
            const int MaxInstructions = 4;
            if (method.Body.Instructions.Count <= MaxInstructions)
            {
                FieldReference field = method
                    .Body.Instructions.Select(instruction => instruction.Operand as FieldReference)
                    .FirstOrDefault(each => each != null);
                if (field != null && field.Name == "<" + method.Name.Substring("get_".Length) + BackingSuffix)
                    backing = (FieldDefinition)Resolve(field);
            }
            backingFields[method] = backing;
            return backing;
        }

        /// <summary>The game's method that an instruction names, or null.</summary>
        internal MethodDefinition MethodOf(Instruction instruction) =>
            instruction.Operand is MethodReference method ? (MethodDefinition)Resolve(method) : null;

        /// <summary>The class that a type extends, if that is the game's.</summary>
        internal TypeDefinition BaseOf(TypeDefinition type) =>
            type.BaseType != null && IsOfGame(type.BaseType) ? type.BaseType.Resolve() : null;

        IMemberDefinition Resolve(MemberReference member)
        {
            if (member.IsDefinition)
                return (IMemberDefinition)member;
            if (resolved.TryGetValue(member, out IMemberDefinition definition))
                return definition;

            if (IsOfGame(member.DeclaringType))
                definition = (member as FieldReference)?.Resolve() ?? ResolveMethod(member);
            resolved[member] = definition;
            return definition;
        }

        static IMemberDefinition ResolveMethod(MemberReference member) =>
            (member as MethodReference)?.Resolve();

        bool IsOfGame(TypeReference type) => !type.IsArray && !resolver.IsOfRuntime(type) && !IsOfPlait(type);

        static bool IsOfPlait(TypeReference type) => IsPlait(type.Scope.Name);

        internal static bool IsPlait(string assembly) =>
            assembly == "Plait.ScriptCore" || assembly == "Plait.Bindings";

        /// <summary>
        /// For a call that has no <see cref="MethodOf"/>, whether its result may differ each time.
        /// </summary>
        internal bool ReadsWorld(Instruction call)
        {
            MethodReference callee = call.Callee();
            TypeReference owner = callee.DeclaringType;
            if (owner.IsArray)
                return false;
            if (IsOfPlait(owner))
            {
                bool isPlain = Array.Exists(PlainCoreTypes, name => StartsWith(owner.Name, name));
                // Only a static member of one of the engine's structs can be a host function.
                isPlain |= owner.IsValueType && callee.HasThis && owner.Scope.Name == "Plait.Bindings";
                return Statements.Pushes(call) > 0 && !isPlain;
            }
            if (!resolver.IsOfRuntime(owner))
                return true;

            // A lock, a message or an assertion gives nothing back.
            if (Statements.Pushes(call) == 0 && !callee.HasThis)
                return false;
            string fullName = owner.Namespace + "." + owner.Name;
            return WorldlyMethods.Contains(callee.Name)
                || Array.Exists(WorldlyPrefixes, prefix => StartsWith(fullName, prefix));
        }

        static bool StartsWith(string text, string prefix) =>
            text.StartsWith(prefix, StringComparison.Ordinal);

        /// <summary>
        /// Whether a method of the class library is given a delegate to call, as in a query.
        /// </summary>
        internal static bool TakesCallback(MethodReference callee) =>
            callee.Name != ".ctor" && callee.Parameters.Any(each => IsDelegate(each.ParameterType));

        static bool IsDelegate(TypeReference type)
        {
            string name = type.Name.Split('`')[0];
            return name == "Func" || name == "Action" || name == "Predicate" || name == "Converter";
        }
    }
}
