using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Lets .NET run an assembly that was compiled against Mono's class library. Mono has types such as
    /// <c>Span</c> in its mscorlib, and Roslyn uses them even where the source does not. .NET's mscorlib
    /// leads only to the types of the .NET Framework, but its netstandard leads to the others.
    /// </summary>
    static class MonoReferences
    {
        static readonly string[] MonoAssemblies = { "mscorlib", "System", "System.Core" };

        internal static void Retarget(ModuleDefinition module)
        {
            if (!module.AssemblyReferences.Any(reference => reference.Name == "mscorlib"))
                return;

            AssemblyNameReference standard = null;
            foreach (TypeReference type in module.GetTypeReferences())
            {
                if (type.IsNested || !MonoAssemblies.Contains(type.Scope?.Name))
                    continue;
                if (IsIn(type.Scope.Name, type) || !IsIn("netstandard", type))
                    continue;
                standard = standard ?? ReferToStandard(module);
                type.Scope = standard;
            }

            var code = Metadata.MethodsOf(module).SelectMany(method => method.Body.Instructions);
            foreach (MethodReference callee in code.Select(Il.Callee).Where(callee => callee != null))
            {
                if (callee.ReturnType.IsByReference && IsOfReadOnlySpan(callee))
                    MarkResultReadOnly(callee);
            }
        }

        static bool IsOfReadOnlySpan(MethodReference method) =>
            method.DeclaringType.GetElementType().FullName.StartsWith("System.ReadOnlySpan`1");

        /// <summary>
        /// On .NET the signature of a <c>ref readonly</c> result has this modifier, which is missing in a
        /// class library that mcs has built.
        /// </summary>
        static void MarkResultReadOnly(MethodReference method)
        {
            TypeReference span = method.DeclaringType.GetElementType();
            var modifier = new TypeReference(
                "System.Runtime.InteropServices",
                "InAttribute",
                span.Module,
                span.Scope
            );
            method.ReturnType = new RequiredModifierType(modifier, method.ReturnType);
        }

        static bool IsIn(string assembly, TypeReference type) =>
            System.Reflection.Assembly.Load(assembly).GetType(type.FullName, throwOnError: false) != null;

        static AssemblyNameReference ReferToStandard(ModuleDefinition module)
        {
            var name = AssemblyNameReference.Parse(System.Reflection.Assembly.Load("netstandard").FullName);
            module.AssemblyReferences.Add(name);
            return name;
        }
    }
}
