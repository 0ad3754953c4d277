using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Leaves out of a portable PDB the local constants that Cecil cannot read: a null of an array or a generic type,
    /// and an empty string. Only a debugger shows them, but Cecil reads them along with a method's line numbers.
    /// </summary>
    static class LocalConstants
    {
        // The tables of a portable PDB, by their numbers. Each of the others comes after these.
        const int Document = 0x30,
            MethodDebugInformation = 0x31,
            LocalScope = 0x32,
            LocalVariable = 0x33,
            LocalConstant = 0x34,
            ImportScope = 0x35;
        const int MethodDef = 0x06,
            TableCount = 64;

        /// <summary>Changes each such constant, in place, to a null of type <c>object</c>.</summary>
        internal static void BlankUnreadable(byte[] pdb)
        {
            var reader = new BinaryReader(new MemoryStream(pdb));
            Dictionary<string, int> streams = ReadStreamOffsets(reader);
            foreach (int blob in ReadSignatureOffsets(reader, streams))
            {
                // A blob begins with its length, and those in question are short enough for that to be one byte.
                int start = streams["#Blob"] + blob,
                    length = pdb[start];
                if (length == 0 || length > sbyte.MaxValue)
                    continue;
                var type = (MetadataType)pdb[start + 1];
                if (type == MetadataType.Class || type == MetadataType.String && length == 1)
                    pdb[start + 1] = (byte)MetadataType.Object;
            }
        }

        /// <summary>Removes them once they have been read, so that a debugger shows nothing wrong.</summary>
        internal static void DropBlanks(ModuleDefinition module)
        {
            foreach (MethodDefinition method in Il.MethodsOf(module))
            {
                foreach (ScopeDebugInformation scope in method.DebugInformation.GetScopes())
                {
                    if (!scope.HasConstants)
                        continue;
                    foreach (ConstantDebugInformation constant in scope.Constants.ToList())
                        if (constant.ConstantType.MetadataType == MetadataType.Object)
                            scope.Constants.Remove(constant);
                }
            }
        }

        /// <summary>The metadata root: ECMA-335, II.24.2.1.</summary>
        static Dictionary<string, int> ReadStreamOffsets(BinaryReader reader)
        {
            const int VersionLengthOffset = 12;
            reader.BaseStream.Position = VersionLengthOffset;
            reader.ReadBytes(reader.ReadInt32() + sizeof(ushort)); // the version and the flags
            var offsets = new Dictionary<string, int>();
            for (int left = reader.ReadUInt16(); left > 0; left--)
            {
                int offset = reader.ReadInt32();
                reader.ReadInt32(); // the size
                string name = "";
                for (byte letter; (letter = reader.ReadByte()) != 0; )
                    name += (char)letter;
                reader.BaseStream.Position = (reader.BaseStream.Position + 3) & ~3;
                offsets[name] = offset;
            }
            return offsets;
        }

        /// <summary>Where in the blob heap each local constant's type and value are.</summary>
        static List<int> ReadSignatureOffsets(BinaryReader reader, Dictionary<string, int> streams)
        {
            const int IdAndEntryPoint = 24,
                HeapSizesOffset = 6;
            var rows = new int[TableCount];
            reader.BaseStream.Position = streams["#Pdb"] + IdAndEntryPoint;
            ReadRowCounts(reader, reader.ReadUInt64(), rows);

            reader.BaseStream.Position = streams["#~"] + HeapSizesOffset;
            int wideHeaps = reader.ReadUInt16();
            ulong present = reader.ReadUInt64();
            reader.ReadUInt64(); // which tables are sorted
            ReadRowCounts(reader, present, rows);

            int text = (wideHeaps & 1) != 0 ? 4 : 2;
            int guid = (wideHeaps & 2) != 0 ? 4 : 2;
            int blob = (wideHeaps & 4) != 0 ? 4 : 2;
            Func<int, int> index = table => rows[table] > ushort.MaxValue ? 4 : 2;
            int scopeRow =
                index(MethodDef) + index(ImportScope) + index(LocalVariable) + index(LocalConstant) + 8;
            reader.BaseStream.Position +=
                rows[Document] * 2 * (blob + guid)
                + rows[MethodDebugInformation] * (index(Document) + blob)
                + rows[LocalScope] * scopeRow
                + rows[LocalVariable] * (4 + text);

            var offsets = new List<int>();
            while (offsets.Count < rows[LocalConstant])
            {
                reader.ReadBytes(text); // the name
                offsets.Add(blob == 4 ? reader.ReadInt32() : reader.ReadUInt16());
            }
            return offsets;
        }

        static void ReadRowCounts(BinaryReader reader, ulong present, int[] rows)
        {
            for (int table = 0; table < TableCount; table++)
                if ((present >> table & 1) != 0)
                    rows[table] = reader.ReadInt32();
        }
    }
}
