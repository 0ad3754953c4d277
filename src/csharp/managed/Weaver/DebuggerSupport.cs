using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>What an assembly needs for a debugger of .NET's to step through it.</summary>
    static class DebuggerSupport
    {
        const DebuggableAttribute.DebuggingModes Unoptimized =
            DebuggableAttribute.DebuggingModes.Default
            | DebuggableAttribute.DebuggingModes.DisableOptimizations
            | DebuggableAttribute.DebuggingModes.IgnoreSymbolStoreSequencePoints;

        /// <summary>
        /// An assembly is loaded from memory, so the one place where every debugger finds its symbols is
        /// inside it. Stack traces need them apart too.
        /// </summary>
        internal static void Write(ModuleDefinition module, WeaveJob job)
        {
            DisableOptimizations(module);
            job.Image = ConstantData.WriteAligned(module, () => WriteWithSymbols(module));
            using (ModuleDefinition written = ModuleDefinition.ReadModule(new MemoryStream(job.Image)))
                job.Symbols = SymbolReader.EmbeddedPdb(written);
        }

        static byte[] WriteWithSymbols(ModuleDefinition module)
        {
            var image = new MemoryStream();
            module.Write(image, new WriterParameters { SymbolWriterProvider = new EmbeddingInMemory() });
            return image.ToArray();
        }

        /// <summary>Cecil embeds symbols only in an assembly that has a file name.</summary>
        sealed class EmbeddingInMemory : ISymbolWriterProvider
        {
            public ISymbolWriter GetSymbolWriter(ModuleDefinition module, string fileName) =>
                new EmbeddedPortablePdbWriterProvider().GetSymbolWriter(module, module.Name);

            public ISymbolWriter GetSymbolWriter(ModuleDefinition module, Stream symbols) =>
                GetSymbolWriter(module, module.Name);
        }

        /// <summary>
        /// Tells the JIT to keep every line and local, also of a library that was built for release.
        /// </summary>
        static void DisableOptimizations(ModuleDefinition module)
        {
            var attributes = module.Assembly.CustomAttributes;
            foreach (CustomAttribute old in attributes.Where(IsDebuggable).ToList())
                attributes.Remove(old);

            // Mono's compiler may write none, so the attribute is named here and not looked up.
            IMetadataScope library = module.TypeSystem.CoreLibrary;
            var type = new TypeReference("System.Diagnostics", nameof(DebuggableAttribute), module, library);
            var modes = new TypeReference(
                "",
                nameof(DebuggableAttribute.DebuggingModes),
                module,
                library,
                true
            )
            {
                DeclaringType = type,
            };
            var constructor = new MethodReference(".ctor", module.TypeSystem.Void, type) { HasThis = true };
            constructor.Parameters.Add(new ParameterDefinition(modes));

            // The blob has a prolog, the one argument, and a count of named arguments.
            byte[] prolog = { 1, 0 };
            byte[] noNamedArguments = { 0, 0 };
            byte[] blob = prolog
                .Concat(BitConverter.GetBytes((int)Unoptimized))
                .Concat(noNamedArguments)
                .ToArray();
            attributes.Add(new CustomAttribute(constructor, blob));
        }

        static bool IsDebuggable(CustomAttribute attribute) =>
            attribute.AttributeType.FullName == typeof(DebuggableAttribute).FullName;
    }
}
