using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Rewrites an assembly of scripts before it is loaded. <see cref="AddGuards"/> lists the passes in their
    /// order.
    /// </summary>
    static class Weaver
    {
        /// <summary>The weaver runs on the runtime that will load its result.</summary>
        internal static readonly bool OnMono = Type.GetType("Mono.Runtime") != null;

        internal static void Rewrite(WeaveJob job)
        {
            bool hasSymbols = false;
            try
            {
                Rewrite(job, readsSymbols: true, hasSymbols: ref hasSymbols);
            }
            catch (Exception failure) when (hasSymbols && !(failure is MissingReferenceException))
            {
                // Cecil reads symbols as it goes, and newer compilers write some that it does not know.
                Rewrite(job, readsSymbols: false, hasSymbols: ref hasSymbols);
            }
        }

        /// <summary>
        /// <paramref name="hasSymbols"/> is set early, so that the caller has it even if this throws.
        /// </summary>
        static void Rewrite(WeaveJob job, bool readsSymbols, ref bool hasSymbols)
        {
            using (var resolver = new ReferenceResolver(job.References, job.Folders))
            using (ModuleDefinition module = resolver.ReadModule(job.Image))
            {
                hasSymbols = false;
                if (readsSymbols)
                    hasSymbols = SymbolReader.Read(module, job.Symbols);
                if (hasSymbols)
                    LocalConstants.DropBlanks(module);
                SourcePaths.Restore(module, job.Documents, job.DocumentChecksums);
                bool isOfMcs = hasSymbols && SymbolReader.IsOfMcs(job.Symbols);
                if (isOfMcs)
                    ExpressionBodies.GiveLines(module, job.Documents, job.DocumentTexts);
                if (job.ChecksDeterminism)
                {
                    job.Warnings = DeterminismCheck.Run(module, job.Documents);
                    return;
                }

                IteratorFingerprints.Add(module, job.Documents, job.DocumentTexts);
                WriteBacks.Rewrite(module, new CoreClass(module, resolver.Core, "Hooks"), isOfMcs);

                if (job.MakesPublicCopy)
                    PublicCopy.Rewrite(module);
                if (job.IsConsoleCode)
                    ConsoleClass.Rewrite(module);
                if (job.AddsGuards)
                {
                    if (!OnMono)
                        MonoReferences.Retarget(module);
                    MissingReferences.Rewrite(module, resolver);
                    AddGuards(module, resolver, job);
                    FunctionPointers.Rewrite(module);
                }

                resolver.StandsInForMissingEnums = true;
                WriteResults(module, hasSymbols, job);
            }
        }

        static void WriteResults(ModuleDefinition module, bool hasSymbols, WeaveJob job)
        {
            // Code that was compiled ahead of time is dropped, since it would bypass the rewritten IL.
            module.Attributes = ModuleAttributes.ILOnly;
            // For a module of IL alone, this means any processor.
            module.Architecture = TargetArchitecture.I386;

            MethodTable methods = job.AddsGuards ? new MethodTable(module) : null;
            if (hasSymbols && job.IsForDebugging)
                DebuggerSupport.Write(module, job);
            else
                job.Image = ConstantData.WriteAligned(
                    module,
                    () => Write(module, hasSymbols, out job.Symbols)
                );
            job.Methods = methods?.Write() ?? "";
        }

        static byte[] Write(ModuleDefinition module, bool hasSymbols, out byte[] symbols)
        {
            var image = new MemoryStream();
            var pdb = new MemoryStream();
            var parameters = new WriterParameters();
            if (hasSymbols)
            {
                parameters.SymbolWriterProvider = new PortablePdbWriterProvider();
                parameters.SymbolStream = pdb;
            }

            module.Write(image, parameters);
            symbols = pdb.ToArray();
            return image.ToArray();
        }

        static void AddGuards(ModuleDefinition module, ReferenceResolver resolver, WeaveJob job)
        {
            ModuleDefinition core = resolver.Core;
            var guard = new CoreClass(module, core, "Guard");
            var hooks = new CoreClass(module, core, "Hooks");
            InitializerTable.Add(module, resolver, hooks);

            // These read the code as its compiler wrote it.
            List<MethodDefinition> written = Metadata.MethodsOf(module);
            var scripts = new ScriptTypes(module, resolver);
            var sharedTasks = new SharedTasks(written, scripts);
            var running = new RunningMethods(written, scripts, hooks);
            var subscribers = new SubscriberGuards(
                written,
                scripts,
                new CoreClass(module, core, "Subscribers")
            );
            written.ForEach(FaultLines.Keep);

            // These passes add methods, which must be there before the calls are analysed.
            NativeCalls.Rewrite(module, core);
            foreach (TypeDefinition type in module.GetTypes())
            {
                LifetimeHooks.AddInitializerIfGeneric(type);
                Finalizers.OverrideIfInherited(type);
            }
            var lifetimes = new LifetimeHooks(hooks, scripts, sharedTasks);
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                lifetimes.Rewrite(method);
                AwaitCounts.Rewrite(method, hooks);
            }
            var sizes = new ValueSizes(resolver);
            FrameStubs.Rewrite(module, sizes);

            // The whole module is analysed before any method gets its checks.
            List<MethodDefinition> methods = Metadata.MethodsOf(module);
            var calls = new CallGraph(methods);
            var largeFrames = new LargeFrames(methods, calls, guard, resolver, sizes);

            var emitter = new CheckEmitter(module, guard, largeFrames, job);
            var checks = new CheckInserter(guard, calls, largeFrames, emitter);
            var libraryCalls = new LibraryCalls(guard, new CoreClass(module, core, "StandIns"));
            var callbackShields = new CallbackShields(module, core, guard);
            var handlers = new HandlerRewriter(guard);
            foreach (MethodDefinition method in methods)
            {
                // Inlined code has its caller's line, and next to a call of the engine, inlining saves
                // little.
                if (!method.AggressiveInlining && method.Body.Instructions.Any(Effects.CallsEngine))
                    method.NoInlining = true;
                largeFrames.Rewrite(method);
                checks.AddTo(method);
                libraryCalls.Rewrite(method.Body);
                if (job.IsDeterministic && !OnMono)
                    EmptiedSets.Rewrite(method.Body, hooks);
                callbackShields.Rewrite(method.Body);
                handlers.Rewrite(method);
                running.Rewrite(method);
                subscribers.Rewrite(method);
                // Last, so that the handler that a finalizer gets is around its checks.
                if (Finalizers.IsFinalizer(method))
                    Finalizers.Guard(method, guard);
            }

            var samples = new SamplePoints(emitter);
            foreach (MethodDefinition method in calls.CalleesFirst)
            {
                samples.AddTo(method);
                Il.WidenBranches(method.Body);
            }
        }
    }
}
