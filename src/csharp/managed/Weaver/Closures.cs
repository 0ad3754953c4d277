using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Finds the object that is <c>this</c> in a method's source. A lambda or an async method is compiled
    /// into a class of its own, and reaches that object through a chain of fields.
    /// </summary>
    static class Closures
    {
        /// <summary>Far more scopes than a lambda is ever nested in.</summary>
        const int MaxDepth = 64;

        /// <summary>
        /// Code that loads that object in an instance method of <paramref name="type"/>, or null if there is
        /// no such object.
        /// </summary>
        internal static List<Instruction> LoadOwner(TypeDefinition type)
        {
            var code = new List<Instruction> { Instruction.Create(OpCodes.Ldarg_0) };
            if (!type.IsGenerated())
                return type.IsValueType ? null : code;
            if (type.DeclaringType == null || type.DeclaringType.IsValueType)
                return null;

            TypeReference closure = Metadata.Self(type);
            while (code.Count < MaxDepth)
            {
                FieldDefinition outer = OuterField(closure.Resolve());
                if (outer == null || outer.FieldType.IsValueType)
                    return null;

                FieldReference field = closure.IsGenericInstance
                    ? new FieldReference(outer.Name, outer.FieldType, closure)
                    : outer;
                code.Add(Instruction.Create(OpCodes.Ldfld, field));
                if (!outer.FieldType.IsGenerated())
                    return code;
                closure = Metadata.Substitute(outer.FieldType, closure, null);
            }
            return null;
        }

        /// <summary>The same, but with no such object the code loads a null.</summary>
        internal static List<Instruction> LoadOwnerOrNull(TypeDefinition type) =>
            LoadOwner(type) ?? new List<Instruction> { Instruction.Create(OpCodes.Ldnull) };

        /// <summary>
        /// The field that holds <c>this</c>, or else the closure of the enclosing scope; or null.
        /// </summary>
        static FieldDefinition OuterField(TypeDefinition closure) =>
            closure.Fields.FirstOrDefault(HoldsThis) ?? closure.Fields.FirstOrDefault(HoldsOuterClosure);

        // In each of these, the first name is that of Mono's compiler, and the second is Roslyn's.
        static bool HoldsThis(FieldDefinition field) => field.Name == "$this" || field.Name == "<>4__this";

        static bool HoldsOuterClosure(FieldDefinition field) =>
            field.Name.StartsWith("<>f__ref", StringComparison.Ordinal)
            || field.Name.StartsWith("CS$<>8__locals", StringComparison.Ordinal);
    }
}
