using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Puts the real paths of the sources in place of the names that the compiler saw: in the symbols, and
    /// wherever the compiler has filled in a <c>[CallerFilePath]</c> parameter.
    /// </summary>
    static class SourcePaths
    {
        /// <summary>The compiler sees each source under this name, a number and <c>.cs</c>.</summary>
        const string Stem = "plait-source-";

        internal static void Restore(ModuleDefinition module, string[] paths, byte[][] checksums)
        {
            if (paths.Length == 0)
                return;
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                foreach (Instruction instruction in method.Body.Instructions)
                {
                    if (instruction.OpCode == OpCodes.Ldstr)
                        instruction.Operand = RealPath((string)instruction.Operand, paths);
                }
                foreach (SequencePoint point in method.DebugInformation.SequencePoints)
                    RestoreIn(point.Document, paths, checksums);
            }

            foreach (CustomAttribute attribute in AttributeOwners(module).SelectMany(AttributesOf))
                RestoreIn(attribute, paths);
        }

        /// <summary>Any text other than a stand-in's path comes back as it is.</summary>
        static string RealPath(string text, string[] paths)
        {
            uint? number = NumberOf(text);
            return number < paths.Length ? paths[number.Value] : text;
        }

        /// <summary>Gives null for any text other than a stand-in's path.</summary>
        static uint? NumberOf(string text)
        {
            const string Extension = ".cs";
            if (!text.EndsWith(Extension, StringComparison.Ordinal))
                return null;
            string name = text.Substring(text.LastIndexOfAny(new[] { '/', '\\' }) + 1);
            if (!name.StartsWith(Stem, StringComparison.Ordinal))
                return null;

            string digits = name.Substring(Stem.Length, name.Length - Stem.Length - Extension.Length);
            return uint.TryParse(digits, out uint number) ? number : (uint?)null;
        }

        static void RestoreIn(Document document, string[] paths, byte[][] checksums)
        {
            uint? number = NumberOf(document.Url);
            if (number == null || number >= paths.Length)
                return;
            document.Url = paths[number.Value];
            // The compiler hashed the decoded text, which need not be the file's bytes.
            document.HashAlgorithm = DocumentHashAlgorithm.SHA256;
            document.Hash = checksums[number.Value];
        }

        static void RestoreIn(CustomAttribute attribute, string[] paths)
        {
            // Decoding the arguments may read other assemblies, so the bytes are searched first.
            if (!Encoding.ASCII.GetString(attribute.GetBlob()).Contains(Stem))
                return;

            var arguments = attribute.ConstructorArguments;
            for (int i = 0; i < arguments.Count; i++)
            {
                if (arguments[i].Value is string text)
                    arguments[i] = new CustomAttributeArgument(arguments[i].Type, RealPath(text, paths));
            }
        }

        static IEnumerable<CustomAttribute> AttributesOf(ICustomAttributeProvider owner) =>
            owner.HasCustomAttributes ? owner.CustomAttributes : Enumerable.Empty<CustomAttribute>();

        static List<ICustomAttributeProvider> AttributeOwners(ModuleDefinition module)
        {
            var owners = new List<ICustomAttributeProvider> { module.Assembly, module };
            foreach (TypeDefinition type in module.GetTypes())
            {
                owners.Add(type);
                owners.AddRange(type.Fields);
                owners.AddRange(type.Properties);
                owners.AddRange(type.Events);
                owners.AddRange(type.Methods);
                owners.AddRange(type.Methods.SelectMany(method => method.Parameters));
            }
            return owners;
        }
    }
}
