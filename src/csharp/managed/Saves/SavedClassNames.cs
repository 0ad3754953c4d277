using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Names types in saved entities much as C# does: <c>System.Collections.Generic.List&lt;Item&gt;</c>. No
    /// name has an assembly in it, so a file is the same on Mono and on .NET.
    /// </summary>
    static class SavedClassNames
    {
        /// <summary>Far above any real name, and short enough that parsing one needs little stack.</summary>
        const int MaxLength = 1000;

        static readonly Dictionary<string, Type> found = new Dictionary<string, Type>();

        /// <summary>Whether a type is of the class library, even if a game ships that part itself.</summary>
        internal static bool IsSystem(Type type) =>
            type.Namespace == "System"
            || (type.Namespace ?? "").StartsWith("System.", StringComparison.Ordinal);

        internal static string NameOf(Type type)
        {
            if (type.IsArray)
                return NameOf(type.GetElementType()) + "[" + new string(',', type.GetArrayRank() - 1) + "]";
            if (!type.IsGenericType)
                return type.FullName;

            Type[] arguments = type.GetGenericArguments();
            string name = type.GetGenericTypeDefinition().FullName;
            string arity = "`" + arguments.Length;
            if (name.EndsWith(arity, StringComparison.Ordinal))
                name = name.Substring(0, name.Length - arity.Length);
            return name + "<" + string.Join(",", Array.ConvertAll(arguments, NameOf)) + ">";
        }

        /// <summary>
        /// Null if there is no such type. The name comes from a file, so it may be anything.
        /// </summary>
        internal static Type Find(string name)
        {
            if (found.TryGetValue(name, out Type type))
                return type;
            if (name.Length > MaxLength)
                return null;

            int position = 0;
            try
            {
                type = Parse(name, ref position);
            }
            catch (Exception failure) when (failure is ArgumentException || failure is TypeLoadException)
            {
                // An argument does not suit its generic type, or an array cannot have such items.
                return null;
            }
            if (type == null || position < name.Length || type.ContainsGenericParameters)
                return null;
            return found[name] = type;
        }

        static Type Parse(string text, ref int position)
        {
            int end = text.IndexOfAny(new[] { '<', '>', ',', '[', ']' }, position);
            string name = text.Substring(position, (end < 0 ? text.Length : end) - position);
            position += name.Length;

            Type type = Skip(text, ref position, '<')
                ? ParseGeneric(name, text, ref position)
                : FindPlain(name);
            while (type != null && Skip(text, ref position, '['))
            {
                int rank = 1;
                while (Skip(text, ref position, ','))
                    rank++;
                if (!Skip(text, ref position, ']'))
                    return null;
                type = rank == 1 ? type.MakeArrayType() : type.MakeArrayType(rank);
            }
            return type;
        }

        static Type ParseGeneric(string name, string text, ref int position)
        {
            var arguments = new List<Type>();
            do arguments.Add(Parse(text, ref position));
            while (Skip(text, ref position, ','));
            if (!Skip(text, ref position, '>') || arguments.Contains(null))
                return null;

            Type definition = FindPlain(name + "`" + arguments.Count) ?? FindPlain(name);
            return definition?.IsGenericTypeDefinition == true
                ? definition.MakeGenericType(arguments.ToArray())
                : null;
        }

        static bool Skip(string text, ref int position, char wanted)
        {
            bool isNext = position < text.Length && text[position] == wanted;
            if (isNext)
                position++;
            return isNext;
        }

        static Type FindPlain(string name)
        {
            if (name == "" || name.IndexOfAny(new[] { '*', '&', '\\' }) >= 0)
                return null;
            Type type = Assemblies.FindType(name) ?? typeof(object).Assembly.GetType(name);
            if (type != null || !name.StartsWith("System.", StringComparison.Ordinal))
                return type;

            // A script that has put such an object in a field refers to its assembly.
            foreach (Assembly script in Assemblies.Scripts)
            {
                foreach (AssemblyName reference in script.GetReferencedAssemblies())
                {
                    type = FindInLibrary(reference, name);
                    if (type != null)
                        return type;
                }
            }
            return null;
        }

        static Type FindInLibrary(AssemblyName library, string name)
        {
            bool isClassLibrary =
                library.Name.StartsWith("System", StringComparison.Ordinal)
                || library.Name == "mscorlib"
                || library.Name == "netstandard";
            try
            {
                return isClassLibrary ? Assembly.Load(library).GetType(name) : null;
            }
            catch (IOException)
            {
                // A library may refer to an assembly that the game has not shipped.
                return null;
            }
        }
    }
}
