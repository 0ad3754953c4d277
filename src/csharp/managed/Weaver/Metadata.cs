using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>Finds and names types and methods in Cecil's model of a module.</summary>
    static class Metadata
    {
        /// <summary>Every method that has code.</summary>
        internal static List<MethodDefinition> MethodsOf(ModuleDefinition module) =>
            module.GetTypes().SelectMany(type => type.Methods).Where(HasCode).ToList();

        /// <summary>
        /// Having a body is not enough: Cecil gives an empty one to an extern that the runtime fills in, such
        /// as an unsafe accessor.
        /// </summary>
        internal static bool HasCode(this MethodDefinition method) =>
            method.HasBody && method.Body.Instructions.Count > 0;

        /// <summary>
        /// Whether the compiler has made up a type or a member, as for a lambda or an iterator.
        /// </summary>
        internal static bool IsGenerated(this MemberReference member) => member.Name[0] == '<';

        internal static TypeReference WithoutModifiers(this TypeReference type)
        {
            while (type is IModifierType)
                type = ((IModifierType)type).ElementType;
            return type;
        }

        /// <summary>
        /// A type as its own methods name it: with its parameters for arguments, if it is generic.
        /// </summary>
        internal static TypeReference Self(TypeDefinition type)
        {
            if (!type.HasGenericParameters)
                return type;

            var instance = new GenericInstanceType(type);
            foreach (GenericParameter parameter in type.GenericParameters)
                instance.GenericArguments.Add(parameter);
            return instance;
        }

        /// <summary>
        /// Replaces the generic parameters in a type by the arguments that <paramref name="owner"/> and
        /// <paramref name="method"/> give them.
        /// </summary>
        internal static TypeReference Substitute(
            TypeReference type,
            TypeReference owner,
            MethodReference method
        )
        {
            if (type is GenericParameter parameter)
            {
                bool isOfMethod = parameter.Type == GenericParameterType.Method;
                IGenericInstance instance = isOfMethod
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

        /// <summary>
        /// A method that is not generic itself, as a member of one instantiation of its class.
        /// </summary>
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

        /// <summary>A method's definition if it is in the module being rewritten, else null.</summary>
        internal static MethodDefinition ResolveInModule(MethodReference method)
        {
            TypeReference type = method.DeclaringType;
            bool isInModule = !type.IsArray && type.GetElementType().IsDefinition;
            return isInModule ? method.Resolve() : null;
        }

        /// <summary>Gives a method parameters with the names and types of another's.</summary>
        internal static void CopyParameters(MethodDefinition from, MethodDefinition to)
        {
            foreach (ParameterDefinition parameter in from.Parameters)
            {
                var copy = new ParameterDefinition(
                    parameter.Name,
                    ParameterAttributes.None,
                    parameter.ParameterType
                );
                to.Parameters.Add(copy);
            }
        }
    }
}
