using System;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Makes the copy of a script's assembly that code from a console is compiled against. All that the
    /// game's authors have written is public in it, and any class can be extended. It is never loaded.
    /// </summary>
    static class PublicCopy
    {
        internal static void Rewrite(ModuleDefinition module)
        {
            foreach (TypeDefinition type in module.GetTypes().Where(IsWritten))
            {
                if (type.IsNested)
                    type.IsNestedPublic = true;
                else
                    type.IsPublic = true;
                if (IsPlainClass(type))
                    type.IsSealed = false;

                UncoverFieldsOfEvents(type);
                foreach (FieldDefinition field in type.Fields.Where(field => !field.IsGenerated()))
                    field.IsPublic = true;
                // A private method that overrides is an explicit implementation of an interface.
                foreach (
                    MethodDefinition method in type.Methods.Where(method =>
                        !(method.IsPrivate && method.HasOverrides)
                    )
                )
                    method.IsPublic = true;
            }
        }

        /// <summary>Inside its class, the name of an event stands for its field.</summary>
        static void UncoverFieldsOfEvents(TypeDefinition type)
        {
            foreach (EventDefinition each in type.Events.ToList())
            {
                if (!type.Fields.Any(field => field.Name == each.Name))
                    continue;
                // Cecil reads what the type's methods are for only now, and needs all its events for that.
                each.AddMethod.SemanticsAttributes = MethodSemanticsAttributes.None;
                each.RemoveMethod.SemanticsAttributes = MethodSemanticsAttributes.None;
                type.Events.Remove(each);
            }
        }

        /// <summary>
        /// A compiler adds types of the class library's namespaces, and the code from the console has its
        /// own.
        /// </summary>
        static bool IsWritten(TypeDefinition type) =>
            !type.IsGenerated()
            && type.Namespace != "Microsoft.CodeAnalysis"
            && !(type.Namespace + ".").StartsWith("System.", StringComparison.Ordinal);

        static bool IsPlainClass(TypeDefinition type) =>
            !type.IsValueType && !type.IsAbstract && type.BaseType?.FullName != "System.MulticastDelegate";
    }
}
