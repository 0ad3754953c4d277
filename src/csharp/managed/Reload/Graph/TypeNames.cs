using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Names types and methods so that the new code can find their counterparts. The compiler numbers what it
    /// makes for lambdas and iterators, and its numbers move when a member is added. So such a member is
    /// named for its family, which is all that were generated for the same method, and for its position in
    /// that. It matches for as long as the family keeps its size.
    /// </summary>
    static class TypeNames
    {
        /// <summary>How the name of one of Roslyn's closures starts.</summary>
        const string Closure = "<>c__DisplayClass";

        /// <summary>
        /// The assembly's name for a library's type; empty for a script's, which may move between files.
        /// </summary>
        internal static string AssemblyOf(Type type) =>
            Assemblies.IsLibrary(type.Assembly) ? type.Assembly.FullName : "";

        internal static string NameOf(Type type)
        {
            bool isGenerated = Members.IsGenerated(type) && type.IsNested && !type.IsGenericParameter;
            if (!isGenerated || Assemblies.IsLibrary(type.Assembly))
                return type.FullName ?? type.Name;
            return NameOf(type.DeclaringType) + "+<" + Place(type, NestedIn(type.DeclaringType), FamilyOf);
        }

        /// <summary>
        /// The type for the results of <see cref="AssemblyOf"/> and <see cref="NameOf"/>, or null.
        /// </summary>
        internal static Type Find(string assembly, string name)
        {
            if (assembly != "")
                return Type.GetType(name + ", " + assembly, throwOnError: false);

            int nested = name.LastIndexOf("+<", StringComparison.Ordinal);
            if (nested < 0)
                return Assemblies.FindType(name);
            Type outer = Find(assembly, name.Substring(0, nested));
            return outer == null ? null : Array.Find(NestedIn(outer), type => NameOf(type) == name);
        }

        /// <summary>Whether a type is one of Roslyn's closures.</summary>
        internal static bool IsClosure(Type type) => type.Name.StartsWith(Closure, StringComparison.Ordinal);

        /// <summary>A field's name for a warning. That of a variable starts with its method's.</summary>
        internal static string SourceName(FieldInfo field)
        {
            Type owner = field.DeclaringType;
            string method = IsClosure(owner) ? MethodOfClosure(owner) : null;
            string scope = Members.SourceName(owner);
            if (method != null)
                scope = scope.Replace(owner.Name, method);

            // The compiler's own variables, such as the enumerator of a loop, have no name in the source.
            string name = Members.SourceName(field);
            return name[0] == '<' || name[0] == '$' ? "a loop in " + scope : scope + "." + name;
        }

        /// <summary>
        /// Whether a member was made at run time, and so cannot be found again. On Mono such a method may
        /// have a class, but it has no row in the metadata.
        /// </summary>
        internal static bool IsEmitted(MemberInfo member)
        {
            const int RowMask = 0xffffff;
            return member.DeclaringType == null
                || (member.MetadataToken & RowMask) == 0
                || member.Module.Assembly.IsDynamic;
        }

        /// <summary>Tells a method from the others of its type.</summary>
        internal static string Describe(MethodInfo method)
        {
            if (!Members.IsGenerated(method))
                return method.ToString();
            MethodInfo[] lambdas = Array.FindAll(
                MethodsOf(method.DeclaringType),
                other => Members.IsGenerated(other)
            );
            return method.ToString().Replace(method.Name, Place(method, lambdas, FamilyOf));
        }

        /// <summary>The method for a result of <see cref="Describe"/>, or null.</summary>
        internal static MethodInfo FindMethod(Type owner, string description, Type[] arguments)
        {
            foreach (MethodInfo candidate in MethodsOf(owner))
            {
                if (candidate.GetGenericArguments().Length != arguments.Length)
                    continue;
                // This cheap test spares most candidates a full description.
                string name = Members.IsGenerated(candidate) ? FamilyOf(candidate) : candidate.Name;
                if (!description.Contains(name))
                    continue;

                try
                {
                    MethodInfo method =
                        arguments.Length == 0 ? candidate : candidate.MakeGenericMethod(arguments);
                    if (Describe(method) == description)
                        return method;
                }
                catch (ArgumentException)
                {
                    // An argument is gone, or no longer meets the constraints.
                }
            }
            return null;
        }

        /// <summary>
        /// A generated member's family and its position there, as in "&lt;OnCreate&gt; 1 of 3".
        /// </summary>
        static string Place<T>(T member, T[] siblings, Func<T, string> familyOf)
            where T : MemberInfo
        {
            string family = familyOf(member);
            int before = 0;
            int count = 0;
            foreach (T sibling in siblings)
            {
                if (familyOf(sibling) != family)
                    continue;
                if (sibling.MetadataToken < member.MetadataToken)
                    before++;
                count++;
            }
            return family + " " + before + " of " + count;
        }

        static Type[] NestedIn(Type outer) =>
            Array.FindAll(
                outer.GetNestedTypes(BindingFlags.NonPublic | BindingFlags.Public),
                type => Members.IsGenerated(type)
            );

        static MethodInfo[] MethodsOf(Type type) => type.GetMethods(Members.Instance | Members.Static);

        /// <summary>
        /// The part of a generated name in angle brackets, and what the weaver has added to it.
        /// </summary>
        static string FamilyOf(MemberInfo member)
        {
            string name = member.Name;
            string origin = name.Substring(0, name.LastIndexOf('>') + 1);
            int suffixStart = name.IndexOf('$');
            return suffixStart < 0 ? origin : origin + name.Substring(suffixStart);
        }

        static string FamilyOf(Type type)
        {
            if (type.GetInterfaces().Length > 0)
                return FamilyOf((MemberInfo)type) + "iterator";
            if (!IsClosure(type))
                return FamilyOf((MemberInfo)type);
            return MethodOfClosure(type) ?? type.Name;
        }

        /// <summary>
        /// The name of the method for which Roslyn made a closure, or null. The closure's own name has only
        /// the method's number. The lambdas have its name, but the closure of an outer scope may have no
        /// lambda, so all with the same number are searched.
        /// </summary>
        internal static string MethodOfClosure(Type closure)
        {
            int numberEnd = closure.Name.IndexOf('_', Closure.Length);
            if (numberEnd < 0)
                return null;

            string stem = closure.Name.Substring(0, numberEnd + 1);
            foreach (Type scope in NestedIn(closure.DeclaringType))
            {
                if (!scope.Name.StartsWith(stem, StringComparison.Ordinal))
                    continue;
                MethodInfo[] lambdas = MethodsOf(scope);
                if (lambdas.Length > 0)
                    return Members.Origin(lambdas[0].Name);
            }
            return null;
        }
    }
}
