using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting {
    /// <summary>Finds the new code's counterparts of types and methods.</summary>
    static class TypeNames {
        /// <summary>The assembly's name for a library's type; empty for a script's, which may move between files.</summary>
        internal static string HomeOf(Type type) => Assemblies.IsLibrary(type.Assembly) ? type.Assembly.FullName : "";

        internal static Type Find(string home, string name) {
            if (home != "") return Type.GetType(name + ", " + home, false);
            Type type = Assemblies.FindType(name);
            int nested = name.LastIndexOf("+<", StringComparison.Ordinal);
            if (type != null || nested < 0) return type;
            // An iterator is named for its method and then numbered, and the number moves when members are added.
            string stem = name.Substring(nested + 1, name.IndexOf('>', nested) - nested + 2);
            Type[] siblings = Find(home, name.Substring(0, nested))?.GetNestedTypes(BindingFlags.NonPublic);
            if (siblings == null || stem[1] == '>') return null;
            siblings = Array.FindAll(siblings, sibling => sibling.Name.StartsWith(stem, StringComparison.Ordinal));
            return siblings.Length == 1 ? siblings[0] : null;
        }

        /// <summary>
        /// Tells a method from the others of its type. A lambda's name is only a number, so it is taken for the same
        /// one only while the lambdas around it are the same too.
        /// </summary>
        internal static string Describe(MethodInfo method) {
            if (method.Name[0] != '<') return method.ToString();
            var lambdas = new List<string>();
            foreach (MethodInfo other in method.DeclaringType.GetMethods(Members.Instance | Members.Static))
                if (other.Name[0] == '<') lambdas.Add(other.Name);
            lambdas.Sort(StringComparer.Ordinal);
            return method + string.Concat(lambdas);
        }

        internal static MethodInfo FindMethod(Type owner, string name, string description, Type[] arguments) {
            foreach (MethodInfo candidate in owner.GetMethods(Members.Instance | Members.Static)) {
                if (candidate.Name != name || candidate.GetGenericArguments().Length != arguments.Length) continue;
                try {
                    MethodInfo method = arguments.Length == 0 ? candidate : candidate.MakeGenericMethod(arguments);
                    if (Describe(method) == description) return method;
                } catch (ArgumentException) {
                    // An argument is gone, or no longer meets the constraints.
                }
            }
            return null;
        }
    }
}
