using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Names types and methods so that the new code can find their counterparts. The compiler numbers what it makes
    /// for lambdas and iterators, and its numbers move when a member is added. So these are named for the method that
    /// they were written in and their place among its others, and match for as long as it has as many.
    /// </summary>
    static class TypeNames
    {
        const string Closure = "<>c__DisplayClass";

        /// <summary>The assembly's name for a library's type; empty for a script's, which may move between files.</summary>
        internal static string HomeOf(Type type) =>
            Assemblies.IsLibrary(type.Assembly) ? type.Assembly.FullName : "";

        internal static string NameOf(Type type)
        {
            if (
                type.Name[0] != '<'
                || !type.IsNested
                || type.IsGenericParameter
                || Assemblies.IsLibrary(type.Assembly)
            )
                return type.FullName ?? type.Name;
            return NameOf(type.DeclaringType) + "+<" + Place(type, NestedIn(type.DeclaringType), FamilyOf);
        }

        internal static Type Find(string home, string name)
        {
            if (home != "")
                return Type.GetType(name + ", " + home, false);
            int nested = name.LastIndexOf("+<", StringComparison.Ordinal);
            if (nested < 0)
                return Assemblies.FindType(name);
            Type outer = Find(home, name.Substring(0, nested));
            return outer == null ? null : Array.Find(NestedIn(outer), type => NameOf(type) == name);
        }

        /// <summary>Tells a method from the others of its type.</summary>
        internal static string Describe(MethodInfo method)
        {
            if (method.Name[0] != '<')
                return method.ToString();
            MethodInfo[] lambdas = Array.FindAll(
                MethodsOf(method.DeclaringType),
                other => other.Name[0] == '<'
            );
            return method.ToString().Replace(method.Name, Place(method, lambdas, FamilyOf));
        }

        internal static MethodInfo FindMethod(Type owner, string description, Type[] arguments)
        {
            foreach (MethodInfo candidate in MethodsOf(owner))
            {
                if (candidate.GetGenericArguments().Length != arguments.Length)
                    continue;
                if (!description.Contains(candidate.Name[0] == '<' ? FamilyOf(candidate) : candidate.Name))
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

        static string Place<T>(T member, T[] siblings, Func<T, string> familyOf)
            where T : MemberInfo
        {
            string family = familyOf(member);
            int before = 0,
                count = 0;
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
                type => type.Name[0] == '<'
            );

        static MethodInfo[] MethodsOf(Type type) => type.GetMethods(Members.Instance | Members.Static);

        /// <summary>The part of a generated name in angle brackets, and what the weaver has added to it.</summary>
        static string FamilyOf(MemberInfo member)
        {
            string name = member.Name;
            int added = name.IndexOf('$');
            return name.Substring(0, name.LastIndexOf('>') + 1) + (added < 0 ? "" : name.Substring(added));
        }

        static string FamilyOf(Type type)
        {
            if (type.GetInterfaces().Length > 0)
                return FamilyOf((MemberInfo)type) + "iterator";
            if (!type.Name.StartsWith(Closure, StringComparison.Ordinal))
                return FamilyOf((MemberInfo)type);
            // Roslyn's closures have their method's number. Its name is on the lambdas, which an outer scope may lack.
            string stem = type.Name.Substring(0, type.Name.IndexOf('_', Closure.Length) + 1);
            foreach (Type scope in NestedIn(type.DeclaringType))
            {
                MethodInfo[] lambdas =
                    stem != "" && scope.Name.StartsWith(stem, StringComparison.Ordinal)
                        ? MethodsOf(scope)
                        : null;
                if (lambdas?.Length > 0)
                    return Members.Origin(lambdas[0].Name);
            }
            return type.Name;
        }
    }
}
