using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>One assembly on its way to being loaded.</summary>
    sealed class Job
    {
        /// <summary>Replaced by the results. Symbols come as a portable PDB, an .mdb or nothing, and leave as a PDB or nothing.</summary>
        internal byte[] Image,
            Symbols;

        /// <summary>ScriptCore first, then the bindings and the other assemblies at hand.</summary>
        internal byte[][] References;

        /// <summary>Where the assemblies that it refers to are loaded from, if they are not at hand.</summary>
        internal string[] Folders;

        /// <summary>The real path of each source that the compiler saw as <c>plait-source-N.cs</c>.</summary>
        internal string[] Documents;

        /// <summary>
        /// The addresses of the runtime's <c>Link</c> and of its alarm, which outlive the code and may be constants in
        /// it. Zero when the result goes to a file: then only its symbols are converted.
        /// </summary>
        internal long Link,
            Alarm;
    }

    /// <summary>Every assembly of scripts passes through here before it is loaded.</summary>
    static class Weaver
    {
        internal static void Rewrite(Job job)
        {
            bool hasSymbols = false;
            try
            {
                Rewrite(job, module => hasSymbols = Symbols.Read(module, job.Symbols));
            }
            catch (Exception failure) when (hasSymbols && !(failure is MissingReferenceException))
            {
                // Cecil reads symbols as it goes, and newer compilers write some that it does not know.
                Rewrite(job, module => false);
            }
        }

        static void Rewrite(Job job, Func<ModuleDefinition, bool> readSymbols)
        {
            using (var resolver = new Resolver(job.References, job.Folders))
            using (ModuleDefinition module = resolver.ReadModule(job.Image))
            {
                bool hasSymbols = readSymbols(module);
                if (hasSymbols)
                {
                    LocalConstants.DropBlanks(module);
                    RenameDocuments(module, job.Documents);
                }
                if (job.Link != 0)
                {
                    MissingReferences.Rewrite(module, resolver);
                    AddGuards(module, resolver, job);
                }

                // Code that was compiled ahead of time is dropped, since it would bypass the rewritten IL.
                module.Attributes = ModuleAttributes.ILOnly;
                module.Architecture = TargetArchitecture.I386; // which, for IL alone, means any processor
                resolver.StandsInForMissingEnums = true;
                byte[] symbols = null;
                job.Image = ConstantData.WriteAligned(module, () => Write(module, hasSymbols, out symbols));
                job.Symbols = symbols;
            }
        }

        static byte[] Write(ModuleDefinition module, bool hasSymbols, out byte[] symbols)
        {
            MemoryStream image = new MemoryStream(),
                pdb = new MemoryStream();
            module.Write(
                image,
                !hasSymbols
                    ? new WriterParameters()
                    : new WriterParameters
                    {
                        SymbolWriterProvider = new PortablePdbWriterProvider(),
                        SymbolStream = pdb,
                    }
            );
            symbols = pdb.ToArray();
            return image.ToArray();
        }

        static void AddGuards(ModuleDefinition module, Resolver resolver, Job job)
        {
            ModuleDefinition core = resolver.Core;
            var guard = new CoreClass(module, core, "Guard");
            NativeCalls.Rewrite(module, core);
            foreach (TypeDefinition type in module.GetTypes())
            {
                Lifetimes.AddInitializerIfGeneric(type);
                Finalizers.OverrideIfInherited(type);
            }
            Il.MethodsOf(module).ForEach(new Lifetimes(new CoreClass(module, core, "Hooks")).Rewrite);
            var sizes = new ValueSizes(resolver);
            FrameStubs.Rewrite(module, sizes);

            List<MethodDefinition> methods = Il.MethodsOf(module);
            var calls = new Calls(methods);
            var largeFrames = new LargeFrames(methods, calls, guard, resolver, sizes);
            var checks = new Checks(module, guard, calls, largeFrames, job);
            var libraryCalls = new LibraryCalls(guard, new CoreClass(module, core, "StandIns"));
            var lentCode = new LentCode(module, core, guard);
            var handlers = new Handlers(guard);
            foreach (MethodDefinition method in methods)
            {
                // Inlined code has its caller's line, and next to a call of the engine, inlining saves little.
                if (!method.AggressiveInlining && method.Body.Instructions.Any(Calls.AsksEngine))
                    method.NoInlining = true;
                largeFrames.Rewrite(method);
                checks.AddTo(method);
                libraryCalls.Rewrite(method.Body);
                lentCode.Rewrite(method.Body);
                handlers.Rewrite(method);
                // Last, so that the handler that a finalizer gets is around its checks.
                if (Finalizers.IsFinalizer(method))
                    Finalizers.Guard(method, guard);
                Il.WidenBranches(method.Body);
            }
        }

        static void RenameDocuments(ModuleDefinition module, string[] paths)
        {
            const string Stem = "plait-source-";
            if (paths.Length == 0)
                return;
            foreach (TypeDefinition type in module.GetTypes())
            {
                foreach (MethodDefinition method in type.Methods)
                {
                    if (!method.HasBody)
                        continue;
                    foreach (SequencePoint point in method.DebugInformation.SequencePoints)
                    {
                        string name = Path.GetFileNameWithoutExtension(point.Document.Url);
                        int number;
                        if (
                            !name.StartsWith(Stem, StringComparison.Ordinal)
                            || !int.TryParse(name.Substring(Stem.Length), out number)
                        )
                            continue;
                        point.Document.Url = paths[number];
                        // The compiler hashed the decoded text, which need not be the file's bytes.
                        point.Document.HashAlgorithm = DocumentHashAlgorithm.None;
                        point.Document.Hash = new byte[0];
                    }
                }
            }
        }
    }
}
