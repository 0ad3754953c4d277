using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Writes and finds the method of a delegate. The entry <c>$class</c> has the name of its class, and
    /// <c>$method</c> its own with its parameters: <c>Hit(int,string)</c>. A generic method has the names of
    /// its arguments in <c>$types</c>.
    /// </summary>
    static class MethodNames
    {
        /// <summary>Besides the game's own methods, the public ones of these classes may be named.</summary>
        static readonly HashSet<Type> HarmlessClasses = new HashSet<Type>
        {
            typeof(Coroutine),
            typeof(Log),
            typeof(Math),
            typeof(PortableMath),
            typeof(Quaternion),
            typeof(Vector2),
            typeof(Vector3),
            typeof(Vector4),
            typeof(Dictionary<,>),
            typeof(HashSet<>),
            typeof(List<>),
            typeof(Queue<>),
            typeof(Stack<>),
        };

        /// <summary>A file must not be able to ask for any amount of memory through these.</summary>
        static readonly string[] HarmfulNames = { "set_Capacity", "EnsureCapacity", "TrimExcess" };

        /// <summary>Null for a method that cannot be saved.</summary>
        static readonly Dictionary<MethodInfo, Name> names = new Dictionary<MethodInfo, Name>();

        /// <summary>The methods of each class that may be named, by their names.</summary>
        static readonly Dictionary<Type, Dictionary<string, MethodInfo>> methods =
            new Dictionary<Type, Dictionary<string, MethodInfo>>();

        sealed class Name
        {
            internal string Class;
            internal string Method;
            internal string[] Types;
        }

        internal static bool CanName(MethodInfo method) => NameOf(method) != null;

        /// <summary>Adds the entries for a method that can be named.</summary>
        internal static void Write(ValueWriter writer, MethodInfo method)
        {
            Name name = NameOf(method);
            writer.Graph.AddEntry("$class", writer.Graph.Text(name.Class));
            writer.Graph.AddEntry("$method", writer.Graph.Text(name.Method));
            if (name.Types.Length > 0)
                writer.Graph.AddEntry("$types", writer.List(Array.ConvertAll(name.Types, writer.Graph.Text)));
        }

        static Name NameOf(MethodInfo method)
        {
            if (names.TryGetValue(method, out Name name))
                return name;
            // The table would keep such code alive.
            if (TypeNames.IsEmitted(method))
                return null;

            Type[] arguments = method.GetGenericArguments();
            Type owner = method.DeclaringType;
            bool isKnown = owner == typeof(ForeignFunction) || TypeCatalog.Knows(owner);
            if (isKnown && IsAllowed(method) && Array.TrueForAll(arguments, TypeCatalog.Knows))
            {
                name = new Name
                {
                    Class = owner == typeof(ForeignFunction) ? "$foreign" : TypeCatalog.NameOf(owner),
                    Method = Describe(arguments.Length > 0 ? method.GetGenericMethodDefinition() : method),
                    Types = Array.ConvertAll(arguments, TypeCatalog.NameOf),
                };
            }
            return names[method] = name;
        }

        static bool IsAllowed(MethodInfo method)
        {
            Type owner = method.DeclaringType;
            if (owner == typeof(ForeignFunction))
                return ForeignFunction.IsCallOrAdapter(method);
            if (!Assemblies.IsScript(owner.Assembly))
            {
                bool isHarmless =
                    HarmlessClasses.Contains(TypeCatalog.DefinitionOf(owner))
                    || typeof(ScriptEventBase).IsAssignableFrom(owner);
                return isHarmless && method.IsPublic && Array.IndexOf(HarmfulNames, method.Name) < 0;
            }

            // The rest have no code of the game's: they are abstract, native, or a delegate's own.
            const MethodImplAttributes NotIl =
                MethodImplAttributes.InternalCall | MethodImplAttributes.Runtime;
            return !method.IsAbstract
                && (method.Attributes & MethodAttributes.PinvokeImpl) == 0
                && (method.MethodImplementationFlags & NotIl) == 0
                && method.Name != "Finalize";
        }

        static string Describe(MethodInfo method)
        {
            // A lambda has its place, and the adapters their count of parameters, in their names.
            if (Members.IsGenerated(method) || method.DeclaringType == typeof(ForeignFunction))
                return GeneratedNames.OfMethod(method);
            string[] parameters = Array.ConvertAll(Stubs.ParametersOf(method), TypeCatalog.NameOf);
            string arity = method.IsGenericMethod ? "`" + method.GetGenericArguments().Length : "";
            return method.Name + arity + "(" + string.Join(",", parameters) + ")";
        }

        /// <summary>Null if it is gone, or may not be named.</summary>
        internal static MethodInfo Read(ValueReader reader, WorldNode node)
        {
            string className = node.Text("$class");
            Type owner = className == "$foreign" ? typeof(ForeignFunction) : reader.TypeNamed(className);
            if (owner == null || !MethodsOf(owner).TryGetValue(node.Text("$method"), out MethodInfo method))
                return null;
            if (!method.IsGenericMethod)
                return method;

            WorldNode list = reader.Graph.NodeOf(node.Get("$types"), Kinds.List);
            var arguments = new Type[method.GetGenericArguments().Length];
            for (int i = 0; i < arguments.Length; i++)
                arguments[i] = reader.TypeNamed(reader.Graph.TextOf(list.ItemAt(i)));
            try
            {
                return method.MakeGenericMethod(arguments);
            }
            catch (ArgumentException)
            {
                // An argument is gone, or no longer meets the constraints.
                return null;
            }
        }

        static Dictionary<string, MethodInfo> MethodsOf(Type owner)
        {
            if (methods.TryGetValue(owner, out Dictionary<string, MethodInfo> byName))
                return byName;
            byName = new Dictionary<string, MethodInfo>();
            foreach (MethodInfo method in owner.GetMethods(Members.Instance | Members.Static))
            {
                try
                {
                    if (IsAllowed(method))
                        byName[Describe(method)] = method;
                }
                catch (Exception failure)
                    when (failure is System.IO.IOException || failure is TypeLoadException)
                {
                    // A parameter is of an assembly that is missing.
                }
            }
            return methods[owner] = byName;
        }
    }
}
