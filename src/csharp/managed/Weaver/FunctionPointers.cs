using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Stores pointers to functions as <c>void*</c>, which the same code can use. Plait reads scripts' fields
    /// by reflection. Mono ends the process if such a field is a pointer to a function, and .NET takes it for
    /// an object of a class with no name.
    /// </summary>
    static class FunctionPointers
    {
        /// <summary>After this, a reference to another assembly's field may no longer resolve.</summary>
        internal static void Rewrite(ModuleDefinition module)
        {
            foreach (FieldDefinition field in module.GetTypes().SelectMany(type => type.Fields))
                field.FieldType = Plain(field.FieldType, module);

            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                foreach (Instruction instruction in method.Body.Instructions)
                {
                    if (instruction.Operand is FieldReference field)
                        field.FieldType = Plain(field.FieldType, module);
                    else if (
                        instruction.Operand is TypeReference type
                        && instruction.OpCode != OpCodes.Ldtoken
                    )
                        instruction.Operand = Plain(type, module);
                }
            }
        }

        static TypeReference Plain(TypeReference type, ModuleDefinition module)
        {
            if (type.WithoutModifiers().IsFunctionPointer)
                return new PointerType(module.TypeSystem.Void);
            if (!(type is ArrayType array) || !array.IsVector)
                return type;
            TypeReference element = Plain(array.ElementType, module);
            return element == array.ElementType ? type : new ArrayType(element);
        }
    }
}
