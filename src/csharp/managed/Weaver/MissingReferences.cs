using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>A script cannot be loaded, for lack of an assembly that it needs.</summary>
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
    /// An assembly may refer to one that the game does not ship, such as an editor's, as long as nothing
    /// reaches it. But Plait looks at every class by reflection, so this hides from it what would fail there;
    /// and it refuses a script that could not be loaded, which would otherwise just vanish.
    /// </summary>
    sealed class MissingReferences
    {
        /// <summary>
        /// With its base class missing, these are all that tells a script from another class.
        /// </summary>
        static readonly string[] Callbacks = { "OnCreate", "OnUpdate", "OnReload" };

        readonly ReferenceResolver resolver;

        /// <summary>
        /// For each type that has been looked at, the missing assembly that it needs, or null.
        /// </summary>
        readonly Dictionary<TypeDefinition, string> needs = new Dictionary<TypeDefinition, string>();

        MissingReferences(ReferenceResolver resolver)
        {
            this.resolver = resolver;
        }

        internal static void Rewrite(ModuleDefinition module, ReferenceResolver resolver)
        {
            var references = new MissingReferences(resolver);
            if (!references.LacksAny(module, new HashSet<ModuleDefinition>()))
                return;
            foreach (TypeDefinition type in module.GetTypes())
                references.Rewrite(type);
        }

        /// <summary>Whether a module, or one that it refers to, refers to a missing assembly.</summary>
        bool LacksAny(ModuleDefinition module, HashSet<ModuleDefinition> seen)
        {
            if (!seen.Add(module))
                return false;

            foreach (AssemblyNameReference name in module.AssemblyReferences)
            {
                if (resolver.IsOfRuntime(name))
                    continue;
                AssemblyDefinition assembly = resolver.Resolve(name);
                if (assembly == null || LacksAny(assembly.MainModule, seen))
                    return true;
            }
            return false;
        }

        void Rewrite(TypeDefinition type)
        {
            if (IsScript(type))
                RequireLoadable(type);

            // A field of a missing type can only be null, and a reload then passes over it.
            foreach (FieldDefinition field in type.Fields)
            {
                if (NeededBy(field.FieldType) != null)
                    field.IsNotSerialized = true;
            }

            IEnumerable<ICustomAttributeProvider> providers = new ICustomAttributeProvider[] { type }
                .Concat(type.Fields)
                .Concat(type.Properties)
                .Concat(type.Methods)
                .Concat(type.Methods.SelectMany(method => method.Parameters));
            foreach (ICustomAttributeProvider provider in providers)
                DropMissingAttributes(provider);
        }

        /// <summary>
        /// Throws if a script's class, or the type of one of its instance fields, needs a missing assembly.
        /// </summary>
        void RequireLoadable(TypeDefinition script)
        {
            IEnumerable<TypeReference> fieldTypes = Ancestry(script)
                .SelectMany(level => level.Fields)
                .Where(field => !field.IsStatic)
                .Select(field => field.FieldType);
            string needed = NeededBy(fieldTypes) ?? NeededBy(script);
            if (needed != null)
                throw new MissingReferenceException(needed);
        }

        /// <summary>
        /// Reflection cannot look for any attribute of a member if the class of one is missing.
        /// </summary>
        void DropMissingAttributes(ICustomAttributeProvider provider)
        {
            foreach (CustomAttribute attribute in provider.CustomAttributes.ToList())
            {
                if (NeededBy(attribute.AttributeType) != null)
                    provider.CustomAttributes.Remove(attribute);
            }
        }

        /// <summary>A class and its base classes, as far as they are the game's and can be found.</summary>
        List<TypeDefinition> Ancestry(TypeDefinition type)
        {
            var levels = new List<TypeDefinition>();
            while (type != null && !levels.Contains(type))
            {
                levels.Add(type);
                if (type.BaseType == null || resolver.IsOfRuntime(type.BaseType))
                    break;
                type = type.BaseType.Resolve();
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
            bool lacksBaseClass = root != null && !resolver.IsOfRuntime(root);
            return lacksBaseClass
                && levels.SelectMany(level => level.Methods).Any(method => Callbacks.Contains(method.Name));
        }

        string NeededBy(IEnumerable<TypeReference> types) =>
            types.Select(NeededBy).FirstOrDefault(name => name != null);

        /// <summary>The name of a missing assembly without which a type cannot be loaded, or null.</summary>
        string NeededBy(TypeReference type)
        {
            if (type == null || type.IsGenericParameter || type.IsFunctionPointer)
                return null;
            if (type is GenericInstanceType generic)
                return NeededBy(generic.ElementType) ?? NeededBy(generic.GenericArguments);
            if (type is TypeSpecification specification)
                return NeededBy(specification.ElementType);
            if (resolver.IsOfRuntime(type))
                return null;

            var scope = type.Scope as AssemblyNameReference;
            if (scope != null && resolver.Resolve(scope) == null)
                return scope.Name;

            TypeDefinition definition = type.Resolve();
            return definition == null ? null : NeededByDefinition(definition);
        }

        /// <summary>
        /// To load a type, the runtime loads its base class, its interfaces and the structs in it.
        /// </summary>
        string NeededByDefinition(TypeDefinition type)
        {
            if (needs.TryGetValue(type, out string needed))
                return needed;

            // A type may name itself, and this ends that recursion.
            needs[type] = null;
            IEnumerable<TypeReference> interfaces = type.Interfaces.Select(each => each.InterfaceType);
            IEnumerable<TypeReference> structs = type
                .Fields.Select(field => field.FieldType)
                .Where(each => each.IsValueType);
            needed = NeededBy(type.BaseType) ?? NeededBy(interfaces) ?? NeededBy(structs);
            needs[type] = needed;
            return needed;
        }
    }
}
