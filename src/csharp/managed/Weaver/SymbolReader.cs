using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;
#if READS_MDB
using Mdb = Mono.CompilerServices.SymbolWriter;
#endif

namespace Plait.Weaving
{
    /// <summary>
    /// Reads an assembly's line numbers and variable names, in whichever form its compiler wrote them.
    /// </summary>
    static class SymbolReader
    {
        /// <summary>
        /// Returns whether there were symbols to read. Those that are missing, of another build or of the
        /// Windows kind cost only the line numbers.
        /// </summary>
        internal static bool Read(ModuleDefinition module, byte[] symbols)
        {
            try
            {
                if (symbols.Length == 0)
                    symbols = EmbeddedPdb(module);
                if (symbols == null)
                    return false;

                if (IsOfMcs(symbols))
                    return ReadMdb(module, new MemoryStream(symbols));
                LocalConstants.BlankUnreadable(symbols);
                var provider = new PortablePdbReaderProvider();
                module.ReadSymbols(provider.GetSymbolReader(module, new MemoryStream(symbols)));
            }
            catch (Exception)
            {
                return false;
            }
            return true;
        }

        /// <summary>Whether symbols are an .mdb. A portable PDB begins with "BSJB".</summary>
        internal static bool IsOfMcs(byte[] symbols) => symbols.Length > 0 && symbols[0] != 'B';

        /// <summary>Gives null if it has none.</summary>
        internal static byte[] EmbeddedPdb(ModuleDefinition module)
        {
            const int SignatureAndLength = 8;
            ImageDebugHeaderEntry entry = Array.Find(
                module.GetDebugHeader().Entries,
                each => each.Directory.Type == ImageDebugType.EmbeddedPortablePdb
            );
            if (entry == null)
                return null;

            var packed = new MemoryStream(
                entry.Data,
                SignatureAndLength,
                entry.Data.Length - SignatureAndLength
            );
            var pdb = new MemoryStream();
            using (var unpacked = new DeflateStream(packed, CompressionMode.Decompress))
                unpacked.CopyTo(pdb);
            return pdb.ToArray();
        }

#if READS_MDB
        static bool ReadMdb(ModuleDefinition module, Stream stream)
        {
            Mdb.MonoSymbolFile file = Mdb.MonoSymbolFile.ReadSymbolFile(stream);
            if (file.Guid != module.Mvid)
                return false;

            var documents = new Dictionary<int, Document>();
            foreach (Mdb.MethodEntry entry in file.Methods)
            {
                var method = module.LookupToken(entry.Token) as MethodDefinition;
                if (method == null || !method.HasBody)
                    continue;
                ReadLines(method, entry, file, documents);
                ReadLocals(method, entry);
            }
            return true;
        }

        static void ReadLines(
            MethodDefinition method,
            Mdb.MethodEntry entry,
            Mdb.MonoSymbolFile file,
            Dictionary<int, Document> documents
        )
        {
            var byOffset = new Dictionary<int, Instruction>();
            foreach (Instruction instruction in method.Body.Instructions)
                byOffset[instruction.Offset] = instruction;

            var points = method.DebugInformation.SequencePoints;
            foreach (Mdb.LineNumberEntry line in entry.GetLineNumberTable().LineNumbers)
            {
                if (line.IsHidden || !byOffset.ContainsKey(line.Offset))
                    continue;
                if (!documents.TryGetValue(line.File, out Document document))
                {
                    document = new Document(file.GetSourceFile(line.File).FileName)
                    {
                        Language = DocumentLanguage.CSharp,
                    };
                    documents[line.File] = document;
                }

                // A portable PDB allows one line for each offset, so the last is kept.
                if (points.Count > 0 && points[points.Count - 1].Offset == line.Offset)
                    points.RemoveAt(points.Count - 1);

                int column = Math.Max(line.Column, 1);
                var point = new SequencePoint(byOffset[line.Offset], document)
                {
                    StartLine = line.Row,
                    EndLine = line.Row,
                    StartColumn = column,
                    EndColumn = column + 1,
                };
                points.Add(point);
            }
        }

        static void ReadLocals(MethodDefinition method, Mdb.MethodEntry entry)
        {
            var whole = new ScopeDebugInformation(method.Body.Instructions[0], null);
            method.DebugInformation.Scope = whole;

            // A block comes after the one that it is in. A local counts the blocks from 1.
            var scopes = new Dictionary<int, ScopeDebugInformation>();
            foreach (Mdb.CodeBlockEntry block in entry.GetCodeBlocks() ?? new Mdb.CodeBlockEntry[0])
            {
                Instruction start = InstructionFrom(method, block.StartOffset);
                if (block.BlockType != Mdb.CodeBlockEntry.Type.Lexical || start == null)
                    continue;
                var scope = new ScopeDebugInformation(start, InstructionFrom(method, block.EndOffset));
                InnermostAround(whole, block.StartOffset).Scopes.Add(scope);
                scopes[block.Index + 1] = scope;
            }

            foreach (Mdb.LocalVariableEntry local in entry.GetLocals() ?? new Mdb.LocalVariableEntry[0])
            {
                ScopeDebugInformation scope = scopes.ContainsKey(local.BlockIndex)
                    ? scopes[local.BlockIndex]
                    : whole;
                VariableDefinition variable = method.Body.Variables[local.Index];
                scope.Variables.Add(new VariableDebugInformation(variable, local.Name));
            }
        }

        /// <summary>Gives null for the method's end.</summary>
        static Instruction InstructionFrom(MethodDefinition method, int offset) =>
            method.Body.Instructions.FirstOrDefault(instruction => instruction.Offset >= offset);

        static ScopeDebugInformation InnermostAround(ScopeDebugInformation outer, int offset)
        {
            ScopeDebugInformation last = outer.Scopes.LastOrDefault();
            bool isInside = last != null && (last.End.IsEndOfMethod || offset < last.End.Offset);
            return isInside ? InnermostAround(last, offset) : outer;
        }
#else
        static bool ReadMdb(ModuleDefinition module, Stream stream) => false;
#endif
    }
}
