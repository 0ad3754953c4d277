using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Puts a fingerprint of each iterator's method in a resource, by which a saved world knows whether a
    /// coroutine can go on. ScriptCore's <c>GeneratedNames</c> reads it. The fingerprints are part of a
    /// stored format, and so must never change.
    /// <para>
    /// One source gives different IL for Mono and for .NET, whose libraries differ. So the fingerprint is of
    /// the method's tokens. Only in an assembly that Plait has not compiled is it of the IL.
    /// </para>
    /// </summary>
    static class IteratorFingerprints
    {
        const string ResourceName = "Plait.Iterators";

        /// <summary>This must see the code before any other pass has added to it.</summary>
        internal static void Add(ModuleDefinition module, string[] paths, string[] texts)
        {
            // `plait compile` has had the sources.
            if (module.Resources.Any(resource => resource.Name == ResourceName))
                return;
            List<MethodDefinition> iterators = Metadata.MethodsOf(module).FindAll(IsStepOfIterator);
            if (iterators.Count == 0)
                return;

            var sources = new Dictionary<string, Lazy<SourceTokens>>();
            foreach (int index in Enumerable.Range(0, paths.Length))
                sources[paths[index]] = new Lazy<SourceTokens>(() => new SourceTokens(texts[index]));

            var table = new MemoryStream();
            var output = new BinaryWriter(table);
            output.Write(iterators.Count);
            foreach (MethodDefinition step in iterators)
            {
                output.Write(step.DeclaringType.FullName.Replace('/', '+'));
                output.Write(
                    HashOf((TokensOf(step, sources) ?? InstructionsOf(step)).Concat(OutlineOf(step)))
                );
            }
            module.Resources.Add(
                new EmbeddedResource(ResourceName, ManifestResourceAttributes.Private, table.ToArray())
            );
        }

        static bool IsStepOfIterator(MethodDefinition method) =>
            method.Name == "MoveNext"
            && method.DeclaringType.IsGenerated()
            && method.DeclaringType.Interfaces.Any(each => each.InterfaceType.Name == "IEnumerator");

        /// <summary>Null if the method's source is not found.</summary>
        static IEnumerable<string> TokensOf(
            MethodDefinition step,
            Dictionary<string, Lazy<SourceTokens>> sources
        )
        {
            SequencePoint point = step.DebugInformation.SequencePoints.FirstOrDefault(each => !each.IsHidden);
            if (point == null || !sources.TryGetValue(point.Document.Url, out Lazy<SourceTokens> source))
                return null;
            return source.Value.OfMethod(
                WordFor(step.DeclaringType.Name),
                point.StartLine,
                point.StartColumn
            );
        }

        /// <summary>
        /// The word before the parameters or the body of the method that a class was made for.
        /// </summary>
        static string WordFor(string className)
        {
            // A local function's is <<Outer>g__Name|1_0>d, and an explicit implementation's
            // <Interface-Name>d__1.
            string name = className.Substring(0, className.LastIndexOf('>')).Split('|')[0];
            int local = name.LastIndexOf(">g__", StringComparison.Ordinal);
            name = local >= 0 ? name.Substring(local + ">g__".Length) : name.Split('<', '-', '.').Last();
            return name.StartsWith("get_", StringComparison.Ordinal) ? "get" : name;
        }

        /// <summary>
        /// The same tokens make another iterator under another compiler, which numbers its states
        /// differently, or if an <c>#if</c> leaves out a <c>yield</c>.
        /// </summary>
        static IEnumerable<string> OutlineOf(MethodDefinition step)
        {
            yield return step.DeclaringType.Fields.Any(field => field.Name == "$PC") ? "mcs" : "Roslyn";
            foreach (Instruction store in step.Body.Instructions.Where(each => each.OpCode == OpCodes.Stfld))
            {
                string field = ((FieldReference)store.Operand).Name;
                if (field == "<>2__current" || field == "$current")
                    yield return "yield";
            }
        }

        /// <summary>It leaves out the compiler's numbers, which an edit elsewhere moves.</summary>
        static IEnumerable<string> InstructionsOf(MethodDefinition step)
        {
            foreach (Instruction instruction in step.Body.Instructions)
            {
                yield return instruction.OpCode.Name;
                if (instruction.Operand is MemberReference member)
                    yield return member.IsGenerated() ? "" : member.Name;
                else if (instruction.Operand is Instruction target)
                    yield return "+" + (target.Offset - instruction.Offset);
                else if (instruction.Operand is VariableReference variable)
                    yield return "#" + variable.Index;
                else if (instruction.Operand is string text)
                    yield return text;
                else if (instruction.Operand is float || instruction.Operand is double)
                    yield return BitConverter
                        .DoubleToInt64Bits(Convert.ToDouble(instruction.Operand))
                        .ToString("x");
                else if (instruction.Operand is IConvertible number)
                    yield return number.ToInt64(null).ToString("x");
            }
        }

        /// <summary>The 64-bit FNV-1a hash of UTF-16 units, with a zero after each word.</summary>
        static long HashOf(IEnumerable<string> words)
        {
            const ulong Basis = 0xcbf29ce484222325;
            const ulong Prime = 0x100000001b3;
            ulong hash = Basis;
            foreach (char unit in words.SelectMany(word => word + '\0'))
                hash = (hash ^ unit) * Prime;
            return (long)hash;
        }
    }
}
