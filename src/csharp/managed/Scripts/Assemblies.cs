using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>The assemblies of this load context. All come from memory, so no file is held open.</summary>
    static class Assemblies
    {
        const string BindingsName = "Plait.Bindings";

        static readonly Assembly core = typeof(Assemblies).Assembly;
        static readonly Dictionary<string, Assembly> byName = new Dictionary<string, Assembly>(
            StringComparer.OrdinalIgnoreCase
        );
        static readonly Dictionary<string, Type> typesByName = new Dictionary<string, Type>();

        /// <summary>Every name that <see cref="Load"/> has given.</summary>
        static readonly List<string> wanted = new List<string>();

        /// <summary>The AssemblyLoadContext on .NET, and null on Mono, where the app domain does its job.</summary>
        static object context;

        internal static readonly bool OnMono = Type.GetType("Mono.Runtime") != null;
        internal static Assembly Bindings;

        /// <summary>All but ScriptCore and the bindings, in the order loaded.</summary>
        internal static readonly List<Assembly> Scripts = new List<Assembly>();
        internal static readonly List<Type> Types = new List<Type>();

        /// <summary>Whether scripts have been through the weaver.</summary>
        internal static bool Rewritten;

        internal static void Start(bool rewritten)
        {
            Rewritten = rewritten;
            byName[core.GetName().Name] = core;
            if (OnMono)
                AppDomain.CurrentDomain.AssemblyResolve += Resolve;
            else
                context = Type.GetType("System.Runtime.Loader.AssemblyLoadContext")
                    .GetMethod("GetLoadContext")
                    .Invoke(null, new object[] { core });
        }

        internal static void Stop()
        {
            if (OnMono)
                AppDomain.CurrentDomain.AssemblyResolve -= Resolve;
        }

        /// <summary>See the note on thread statics in <see cref="Engine"/>.</summary>
        internal static bool MustStay() =>
            !OnMono
            && Types.Exists(type =>
                Array.Exists(
                    type.GetFields(Members.Static),
                    field => field.IsDefined(typeof(ThreadStaticAttribute), false)
                )
            );

        static Assembly Resolve(object sender, ResolveEventArgs wanted)
        {
            Assembly assembly;
            return byName.TryGetValue(new AssemblyName(wanted.Name).Name, out assembly) ? assembly : null;
        }

        /// <summary>Gives the assembly's name, then those of its references that are neither loaded nor the runtime's.</summary>
        internal static List<string> Load(byte[] image, byte[] symbols)
        {
            Assembly assembly = OnMono
                ? MonoCalls.Load(image, symbols)
                : (Assembly)
                    context
                        .GetType()
                        .GetMethod("LoadFromStream", new[] { typeof(Stream), typeof(Stream) })
                        .Invoke(
                            context,
                            new object[]
                            {
                                new MemoryStream(image),
                                symbols == null ? null : new MemoryStream(symbols),
                            }
                        );
            string name = assembly.GetName().Name;
            if (byName.ContainsKey(name))
                throw Conversion.Refusal("an assembly named " + name + " is already loaded");
            byName[name] = assembly;
            if (name == BindingsName)
                Bindings = assembly;
            else
                Scripts.Add(assembly);

            var names = new List<string> { name };
            foreach (AssemblyName reference in assembly.GetReferencedAssemblies())
                if (!byName.ContainsKey(reference.Name) && !ComesWithRuntime(reference))
                    names.Add(reference.Name);
            wanted.AddRange(names);
            return names;
        }

        static bool ComesWithRuntime(AssemblyName name)
        {
            // All of the runtime's own are signed. Asking for another would leave the failure in its cache.
            if ((name.GetPublicKeyToken()?.Length ?? 0) == 0)
                return false;
            if (!OnMono)
                return File.Exists(
                    Path.Combine(Path.GetDirectoryName(typeof(object).Assembly.Location), name.Name + ".dll")
                );
            try
            {
                return Assembly.Load(name) != null;
            }
            catch (IOException)
            {
                return false;
            }
        }

        /// <summary>Lists the types, once all assemblies are in.</summary>
        internal static void Index()
        {
            List<string> missing = wanted.FindAll(name => !byName.ContainsKey(name));
            foreach (Assembly assembly in Scripts)
            {
                try
                {
                    Types.AddRange(LoadableTypes.Of(assembly, missing));
                }
                catch (ReflectionTypeLoadException broken)
                {
                    throw Conversion.Refusal(
                        assembly.GetName().Name + ": " + broken.LoaderExceptions[0].Message
                    );
                }
            }
            foreach (Type type in Types)
                typesByName[type.FullName] = type;
        }

        internal static bool IsScript(Assembly assembly) => Scripts.Contains(assembly);

        /// <summary>Whether an assembly belongs to the runtime, and so stays as it is through a reload.</summary>
        internal static bool IsLibrary(Assembly assembly) =>
            assembly != core && assembly != Bindings && !IsScript(assembly);

        internal static bool IsExtended(Type type) => Types.Exists(other => other.BaseType == type);

        /// <summary>A type of the scripts, the bindings or ScriptCore.</summary>
        internal static Type FindType(string fullName)
        {
            Type type;
            return typesByName.TryGetValue(fullName, out type)
                ? type
                : Bindings.GetType(fullName) ?? core.GetType(fullName);
        }
    }
}
