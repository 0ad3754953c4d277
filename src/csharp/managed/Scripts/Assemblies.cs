using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>The assemblies of this domain. All come from memory, so no file is held open.</summary>
    static class Assemblies
    {
        const string BindingsName = "Plait.Bindings";

        static readonly Assembly core = typeof(Assemblies).Assembly;
        static readonly Dictionary<string, Assembly> byName = new Dictionary<string, Assembly>(
            StringComparer.OrdinalIgnoreCase
        );
        static readonly Dictionary<string, Type> typesByName = new Dictionary<string, Type>();

        /// <summary>Every reference that <see cref="Load"/> has found missing.</summary>
        static readonly List<string> wanted = new List<string>();

        /// <summary>
        /// The AssemblyLoadContext on .NET, and null on Mono, where the app domain does its job.
        /// </summary>
        static object context;

        internal static readonly bool OnMono = Type.GetType("Mono.Runtime") != null;
        internal static Assembly Bindings;

        /// <summary>
        /// All but ScriptCore and the bindings, in the order loaded. Code from a console is loaded while
        /// other threads may be reading this, so it is replaced and never changed.
        /// </summary>
        internal static List<Assembly> Scripts = new List<Assembly>();
        internal static readonly List<Type> Types = new List<Type>();

        /// <summary>Whether scripts have been through the weaver.</summary>
        internal static bool Rewritten;

        internal static void Start(bool rewritten)
        {
            Rewritten = rewritten;
            byName[core.GetName().Name] = core;
            if (OnMono)
            {
                AppDomain.CurrentDomain.AssemblyResolve += Resolve;
                return;
            }

            Type contextType = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
            context = contextType.GetMethod("GetLoadContext").Invoke(null, new object[] { core });
        }

        internal static void Stop()
        {
            if (OnMono)
                AppDomain.CurrentDomain.AssemblyResolve -= Resolve;
        }

        /// <summary>
        /// Whether the domain must never be unloaded, because a script has a thread static;
        /// <see cref="Engine"/> says why.
        /// </summary>
        internal static bool MustStay() => !OnMono && Types.Exists(HasThreadStatic);

        static bool HasThreadStatic(Type type)
        {
            FieldInfo[] fields = type.GetFields(Members.Static);
            return Array.Exists(
                fields,
                field => field.IsDefined(typeof(ThreadStaticAttribute), inherit: false)
            );
        }

        static Assembly Resolve(object sender, ResolveEventArgs request)
        {
            string name = new AssemblyName(request.Name).Name;
            return byName.TryGetValue(name, out Assembly assembly) ? assembly : null;
        }

        /// <summary>
        /// Returns the assembly's name. <paramref name="missing"/> gets the names of its references that are
        /// neither loaded nor the runtime's.
        /// </summary>
        internal static string Load(byte[] image, byte[] symbols, out List<string> missing)
        {
            Assembly assembly = OnMono ? MonoCalls.Load(image, symbols) : LoadIntoContext(image, symbols);
            string name = assembly.GetName().Name;
            if (byName.ContainsKey(name))
                throw Conversion.Refusal("an assembly named " + name + " is already loaded");

            byName[name] = assembly;
            if (name == BindingsName)
            {
                Bindings = assembly;
                EngineTypes.AddAllOf(assembly);
            }
            else
            {
                Scripts = new List<Assembly>(Scripts) { assembly };
            }

            missing = new List<string>();
            foreach (AssemblyName reference in assembly.GetReferencedAssemblies())
            {
                if (!byName.ContainsKey(reference.Name) && !ComesWithRuntime(reference))
                    missing.Add(reference.Name);
            }
            wanted.AddRange(missing);
            return name;
        }

        static Assembly LoadIntoContext(byte[] image, byte[] symbols)
        {
            MethodInfo load = context
                .GetType()
                .GetMethod("LoadFromStream", new[] { typeof(Stream), typeof(Stream) });
            var imageStream = new MemoryStream(image);
            MemoryStream symbolStream = symbols == null ? null : new MemoryStream(symbols);
            return (Assembly)load.Invoke(context, new object[] { imageStream, symbolStream });
        }

        static bool ComesWithRuntime(AssemblyName name)
        {
            // All of the runtime's own are signed. Asking for another would leave the failure in its cache.
            byte[] key = name.GetPublicKeyToken();
            if (key == null || key.Length == 0)
                return false;

            if (!OnMono)
            {
                string folder = Path.GetDirectoryName(typeof(object).Assembly.Location);
                return File.Exists(Path.Combine(folder, name.Name + ".dll"));
            }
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

        /// <summary>
        /// Whether an assembly belongs to the runtime, and so stays as it is through a reload.
        /// </summary>
        internal static bool IsLibrary(Assembly assembly) =>
            assembly != core && assembly != Bindings && !IsScript(assembly);

        internal static bool IsExtended(Type type) => Types.Exists(other => other.BaseType == type);

        /// <summary>A type of the scripts, the bindings or ScriptCore.</summary>
        internal static Type FindType(string fullName)
        {
            if (typesByName.TryGetValue(fullName, out Type type))
                return type;
            return Bindings.GetType(fullName) ?? core.GetType(fullName);
        }
    }
}
