using System.Collections.Generic;
using System.IO;
using Mono.Cecil;

namespace Plait.Weaving {
    /// <summary>Finds the assemblies that the one being rewritten refers to: those at hand, then the runtime's.</summary>
    sealed class Resolver : IAssemblyResolver {
        readonly Dictionary<string, AssemblyDefinition> known = new Dictionary<string, AssemblyDefinition>();

        internal readonly ModuleDefinition Core;

        internal Resolver(byte[][] images) {
            foreach (byte[] image in images) {
                var assembly = AssemblyDefinition.ReadAssembly(new MemoryStream(image), new ReaderParameters { AssemblyResolver = this });
                known[assembly.Name.Name] = assembly;
                Core = Core ?? assembly.MainModule;
            }
        }

        public AssemblyDefinition Resolve(AssemblyNameReference name, ReaderParameters parameters) => Resolve(name);

        public AssemblyDefinition Resolve(AssemblyNameReference name) {
            AssemblyDefinition assembly;
            if (known.TryGetValue(name.Name, out assembly)) return assembly;
            string runtime = Path.GetDirectoryName(typeof(object).Assembly.Location);
            foreach (string folder in new[] { runtime, Path.Combine(runtime, "Facades") }) {
                string path = Path.Combine(folder, name.Name + ".dll");
                if (File.Exists(path))
                    return known[name.Name] = AssemblyDefinition.ReadAssembly(path, new ReaderParameters { AssemblyResolver = this });
            }
            throw new AssemblyResolutionException(name);
        }

        public void Dispose() {
            foreach (AssemblyDefinition assembly in known.Values) assembly.Dispose();
        }
    }
}
