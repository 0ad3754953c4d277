using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    sealed class MissingReferenceException : Exception
    {
        internal MissingReferenceException(string assembly)
            : base(
                "it refers to the assembly '"
                    + assembly
                    + "', which is not loaded, not beside it and not part of the runtime"
            ) { }
    }

    /// <summary>
    /// An assembly may refer to one that the game does not ship, such as an editor's, as long as nothing reaches it.
    /// But Plait looks at every class by reflection, so this hides from it what would fail there; and it refuses a
    /// script that could not be loaded, which would otherwise just vanish.
    /// </summary>
    sealed class MissingReferences
    {
        /// <summary>With its base class missing, these are all that tells a script from another class.</summary>
        static readonly string[] Callbacks = { "OnCreate", "OnUpdate", "OnReload" };

        readonly Resolver resolver;

        /// <summary>For each type that has been looked at, the missing assembly that it needs, or null.</summary>
        readonly Dictionary<TypeDefinition, string> needs = new Dictionary<TypeDefinition, string>();

        MissingReferences(Resolver resolver)
        {
            this.resolver = resolver;
        }

        internal static void Rewrite(ModuleDefinition module, Resolver resolver)
        {
            var references = new MissingReferences(resolver);
            if (!references.LacksAny(module, new HashSet<ModuleDefinition>()))
                return;
            foreach (TypeDefinition type in module.GetTypes())
                references.Rewrite(type);
        }

        /// <summary>Whether a module, or one that it refers to, refers to a missing assembly.</summary>
        bool LacksAny(ModuleDefinition module, HashSet<ModuleDefinition> seen) =>
            seen.Add(module)
            && module.AssemblyReferences.Any(name =>
                !resolver.IsOfRuntime(name)
                && (resolver.Resolve(name) == null || LacksAny(resolver.Resolve(name).MainModule, seen))
            );

        void Rewrite(TypeDefinition type)
        {
            if (IsScript(type))
            {
                string needed = NeededBy(
                    Ancestry(type)
                        .SelectMany(level => level.Fields)
                        .Where(field => !field.IsStatic)
                        .Select(field => field.FieldType)
                        .Concat(new[] { type })
                );
                if (needed != null)
                    throw new MissingReferenceException(needed);
            }
            // Such a field can only be null, and a reload then passes over it.
            foreach (FieldDefinition field in type.Fields)
                if (NeededBy(field.FieldType) != null)
                    field.IsNotSerialized = true;

            IEnumerable<ICustomAttributeProvider> providers = new ICustomAttributeProvider[] { type }
                .Concat(type.Fields)
                .Concat(type.Properties)
                .Concat(type.Methods)
                .Concat(type.Methods.SelectMany(method => method.Parameters));
            foreach (ICustomAttributeProvider provider in providers)
                DropMissingAttributes(provider);
        }

        /// <summary>Reflection cannot look for any attribute of a member if the class of one is missing.</summary>
        void DropMissingAttributes(ICustomAttributeProvider provider)
        {
            foreach (CustomAttribute attribute in provider.CustomAttributes.ToList())
                if (NeededBy(attribute.AttributeType) != null)
                    provider.CustomAttributes.Remove(attribute);
        }

        /// <summary>A class and its base classes, as far as they are the game's and can be found.</summary>
        List<TypeDefinition> Ancestry(TypeDefinition type)
        {
            var levels = new List<TypeDefinition>();
            while (type != null && !levels.Contains(type))
            {
                levels.Add(type);
                type =
                    type.BaseType == null || resolver.IsOfRuntime(type.BaseType)
                        ? null
                        : type.BaseType.Resolve();
            }
            return levels;
        }

        bool IsScript(TypeDefinition type)
        {
            if (type.IsAbstract || type.HasGenericParameters)
                return false;
            List<TypeDefinition> levels = Ancestry(type);
            if (levels.Exists(level => level.FullName == "Plait.Entity"))
                return true;
            TypeReference root = levels.Last().BaseType;
            return root != null
                && !resolver.IsOfRuntime(root)
                && levels.SelectMany(level => level.Methods).Any(method => Callbacks.Contains(method.Name));
        }

        string NeededBy(IEnumerable<TypeReference> types) =>
            types.Select(NeededBy).FirstOrDefault(name => name != null);

        /// <summary>The name of a missing assembly without which a type cannot be loaded, or null.</summary>
        string NeededBy(TypeReference type)
        {
            if (type == null || type.IsGenericParameter || type.IsFunctionPointer)
                return null;
            var generic = type as GenericInstanceType;
            if (generic != null)
                return NeededBy(generic.ElementType) ?? NeededBy(generic.GenericArguments);
            if (type is TypeSpecification)
                return NeededBy(((TypeSpecification)type).ElementType);
            if (resolver.IsOfRuntime(type))
                return null;
            var scope = type.Scope as AssemblyNameReference;
            if (scope != null && resolver.Resolve(scope) == null)
                return scope.Name;

            TypeDefinition definition = type.Resolve();
            string needed = null;
            if (definition == null || needs.TryGetValue(definition, out needed))
                return needed;
            needs[definition] = null; // a type may name itself
            return needs[definition] =
                NeededBy(definition.BaseType)
                ?? NeededBy(definition.Interfaces.Select(implemented => implemented.InterfaceType))
                ?? NeededBy(
                    definition.Fields.Select(field => field.FieldType).Where(held => held.IsValueType)
                );
        }
    }
}
