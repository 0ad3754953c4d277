using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>Knows which of a module's types are scripts.</summary>
    sealed class ScriptTypes
    {
        readonly HashSet<TypeDefinition> scripts;

        internal ScriptTypes(ModuleDefinition module, ReferenceResolver resolver)
        {
            scripts = new HashSet<TypeDefinition>(
                module.GetTypes().Where(type => ExtendsEntity(type, resolver))
            );
        }

        /// <summary>False for a library that has no scripts of its own.</summary>
        internal bool Any => scripts.Count > 0;

        /// <summary>
        /// Whether a type extends <c>Entity</c>, or was generated for a method of one that does.
        /// </summary>
        internal bool Contains(TypeDefinition type)
        {
            while (type.IsGenerated() && type.IsNested)
                type = type.DeclaringType;
            return scripts.Contains(type);
        }

        /// <summary>
        /// Whether a method, or a lambda, can reach the instance of a script that it runs for.
        /// </summary>
        internal bool HasInstance(MethodDefinition method) =>
            method.HasThis
            && Contains(method.DeclaringType)
            && Closures.LoadOwner(method.DeclaringType) != null;

        static bool ExtendsEntity(TypeDefinition type, ReferenceResolver resolver)
        {
            while (type?.BaseType != null && !resolver.IsOfRuntime(type.BaseType))
            {
                if (type.BaseType.FullName == "Plait.Entity")
                    return true;
                type = type.BaseType.Resolve();
            }
            return false;
        }
    }
}
