using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Finds what the assembly being rewritten refers to: among the images that came with the job, then in
    /// the runtime, then beside the scripts. What is in none of these places resolves to null.
    /// </summary>
    sealed class ReferenceResolver : IAssemblyResolver
    {
        /// <summary>
        /// The game's assemblies by name, with null for each that has been looked for in vain.
        /// </summary>
        readonly Dictionary<string, AssemblyDefinition> gameAssemblies = new Dictionary<
            string,
            AssemblyDefinition
        >(StringComparer.OrdinalIgnoreCase);
        readonly Dictionary<string, AssemblyDefinition> runtimeAssemblies =
            new Dictionary<string, AssemblyDefinition>();
        readonly Dictionary<string, string> runtimePaths = new Dictionary<string, string>();
        readonly string[] folders;
        readonly ReaderParameters reading;

        /// <summary>ScriptCore, which is the first of the images.</summary>
        internal readonly ModuleDefinition Core;

        /// <summary>
        /// Set while the module is written. Cecil resolves the type of a constant to learn that it is an
        /// enum, and then takes the width from the value. So any enum serves for one that cannot be found.
        /// </summary>
        internal bool StandsInForMissingEnums;

        internal ReferenceResolver(byte[][] images, string[] folders)
        {
            this.folders = folders;
            reading = new ReaderParameters
            {
                AssemblyResolver = this,
                MetadataResolver = new TypeResolver(this),
            };
            foreach (byte[] image in images)
            {
                ModuleDefinition module = ReadModule(image);
                gameAssemblies[module.Assembly.Name.Name] = module.Assembly;
                if (Core == null)
                    Core = module;
            }
        }

        internal ModuleDefinition ReadModule(byte[] image) =>
            ModuleDefinition.ReadModule(new MemoryStream(image), reading);

        /// <summary>
        /// Whether a type is the class library's. This reads none of its files, which are large.
        /// </summary>
        internal bool IsOfRuntime(TypeReference type)
        {
            var name = type.Scope as AssemblyNameReference;
            return name != null && IsOfRuntime(name);
        }

        internal bool IsOfRuntime(AssemblyNameReference name) =>
            !gameAssemblies.ContainsKey(name.Name) && PathInRuntime(name) != null;

        public AssemblyDefinition Resolve(AssemblyNameReference name, ReaderParameters parameters) =>
            Resolve(name);

        public AssemblyDefinition Resolve(AssemblyNameReference name)
        {
            if (!IsOfRuntime(name))
                return FindOfGame(name);

            if (!runtimeAssemblies.TryGetValue(name.Name, out AssemblyDefinition assembly))
            {
                assembly = AssemblyDefinition.ReadAssembly(PathInRuntime(name), reading);
                runtimeAssemblies[name.Name] = assembly;
            }
            return assembly;
        }

        string PathInRuntime(AssemblyNameReference name)
        {
            if (runtimePaths.TryGetValue(name.Name, out string path))
                return path;

            string folder = Path.GetDirectoryName(typeof(object).Assembly.Location);
            string facades = Path.Combine(folder, "Facades");
            path = FilesFor(name, folder, facades).FirstOrDefault() ?? PathInAssemblyCache(name);
            runtimePaths[name.Name] = path;
            return path;
        }

        static string PathInAssemblyCache(AssemblyNameReference name)
        {
            if (!Weaver.OnMono || name.PublicKeyToken.Length == 0)
                return null;
            try
            {
                string path = System.Reflection.Assembly.ReflectionOnlyLoad(name.FullName).Location;
                return File.Exists(path) ? path : null;
            }
            catch (IOException)
            {
                return null;
            }
        }

        AssemblyDefinition FindOfGame(AssemblyNameReference name)
        {
            if (gameAssemblies.TryGetValue(name.Name, out AssemblyDefinition assembly))
                return assembly;

            foreach (string path in FilesFor(name, folders))
            {
                assembly = TryToRead(path);
                if (assembly != null)
                    break;
            }
            gameAssemblies[name.Name] = assembly;
            return assembly;
        }

        static IEnumerable<string> FilesFor(AssemblyNameReference name, params string[] folders) =>
            folders.Select(folder => Path.Combine(folder, name.Name + ".dll")).Where(File.Exists);

        /// <summary>
        /// A file that a build is still writing counts as missing, as it does for the loader.
        /// </summary>
        AssemblyDefinition TryToRead(string path)
        {
            try
            {
                return ReadModule(File.ReadAllBytes(path)).Assembly;
            }
            catch (Exception)
            {
                return null;
            }
        }

        public void Dispose()
        {
            foreach (AssemblyDefinition assembly in gameAssemblies.Values.Concat(runtimeAssemblies.Values))
                assembly?.Dispose();
        }

        sealed class TypeResolver : MetadataResolver
        {
            readonly ReferenceResolver assemblies;

            internal TypeResolver(ReferenceResolver assemblies)
                : base(assemblies)
            {
                this.assemblies = assemblies;
            }

            public override TypeDefinition Resolve(TypeReference type)
            {
                TypeDefinition definition = base.Resolve(type);
                if (definition == null && assemblies.StandsInForMissingEnums)
                    return StandInEnum(type);
                return definition;
            }

            static TypeDefinition StandInEnum(TypeReference type)
            {
                TypeSystem system = type.Module.TypeSystem;
                var baseType = new TypeReference("System", "Enum", type.Module, system.CoreLibrary);
                return new TypeDefinition(type.Namespace, type.Name, TypeAttributes.Sealed, baseType)
                {
                    Fields = { new FieldDefinition("value__", FieldAttributes.Public, system.Int32) },
                };
            }
        }
    }
}
