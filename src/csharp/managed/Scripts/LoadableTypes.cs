using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Lists an assembly's types, without those that need an assembly which the game has not shipped.
    /// </summary>
    static class LoadableTypes
    {
        /// <summary>Throws as <c>GetTypes</c> does if a type fails for any other reason.</summary>
        internal static IEnumerable<Type> Of(Assembly assembly, List<string> missing)
        {
            if (missing.Count == 0)
                return assembly.GetTypes();
            Type[] types;
            try
            {
                types = assembly.GetTypes();
            }
            catch (ReflectionTypeLoadException broken)
                when (Array.TrueForAll(broken.LoaderExceptions, failure => IsForLackOf(missing, failure)))
            {
                types = broken.Types;
            }
            return Array.FindAll(types, type => type != null && CanBeInspected(type));
        }

        /// <summary>Mono names the assembly only in its message.</summary>
        static bool IsForLackOf(List<string> missing, Exception failure) =>
            failure is FileNotFoundException || missing.Exists(name => failure.Message.Contains(name));

        /// <summary>The runtimes load a type in steps, and a later one may fail.</summary>
        static bool CanBeInspected(Type type)
        {
            try
            {
                type.GetFields(Members.Instance | Members.Static);
                type.GetMethods(Members.Instance | Members.Static);
                return type.DeclaringType == null || CanBeInspected(type.DeclaringType);
            }
            catch (Exception failure) when (failure is TypeLoadException || failure is FileNotFoundException)
            {
                return false;
            }
        }
    }
}
