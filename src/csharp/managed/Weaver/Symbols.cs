using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using Mono.Cecil;
using Mono.Cecil.Cil;
#if READS_MDB
using Mdb = Mono.CompilerServices.SymbolWriter;
#endif

namespace Plait.Weaving
{
    /// <summary>Reads an assembly's line numbers and variable names, in whichever form its compiler wrote them.</summary>
    static class Symbols
    {
        /// <summary>Symbols that are missing, of another build or of the Windows kind cost only the line numbers.</summary>
        internal static bool Read(ModuleDefinition module, byte[] symbols)
        {
            try
            {
                if (symbols.Length == 0)
                    symbols = EmbeddedPdb(module);
                if (symbols == null)
                    return false;
                if (symbols[0] != 'B')
                    return ReadMdb(module, new MemoryStream(symbols));
                LocalConstants.BlankUnreadable(symbols);
                module.ReadSymbols(
                    new PortablePdbReaderProvider().GetSymbolReader(module, new MemoryStream(symbols))
                );
            }
            catch (Exception)
            {
                return false;
            }
            return true;
        }

        static byte[] EmbeddedPdb(ModuleDefinition module)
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
                var instructions = new Dictionary<int, Instruction>();
                foreach (Instruction instruction in method.Body.Instructions)
                    instructions[instruction.Offset] = instruction;
                MethodDebugInformation debug = method.DebugInformation;

                foreach (Mdb.LineNumberEntry line in entry.GetLineNumberTable().LineNumbers)
                {
                    Document document;
                    Instruction at;
                    if (line.IsHidden || !instructions.TryGetValue(line.Offset, out at))
                        continue;
                    if (!documents.TryGetValue(line.File, out document))
                        documents[line.File] = document = new Document(
                            file.GetSourceFile(line.File).FileName
                        );
                    int count = debug.SequencePoints.Count,
                        column = Math.Max(line.Column, 1);
                    if (count > 0 && debug.SequencePoints[count - 1].Offset == line.Offset)
                        debug.SequencePoints.RemoveAt(count - 1);
                    debug.SequencePoints.Add(
                        new SequencePoint(at, document)
                        {
                            StartLine = line.Row,
                            EndLine = line.Row,
                            StartColumn = column,
                            EndColumn = column + 1,
                        }
                    );
                }
                debug.Scope = new ScopeDebugInformation(method.Body.Instructions[0], null);
                foreach (Mdb.LocalVariableEntry local in entry.GetLocals() ?? new Mdb.LocalVariableEntry[0])
                    debug.Scope.Variables.Add(
                        new VariableDebugInformation(method.Body.Variables[local.Index], local.Name)
                    );
            }
            return true;
        }
#else
        static bool ReadMdb(ModuleDefinition module, Stream stream) => false;
#endif
    }
}
