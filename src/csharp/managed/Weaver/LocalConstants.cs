using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Leaves out of a portable PDB the local constants that Cecil cannot read: a null of an array or a
    /// generic type, and an empty string. Only a debugger shows them, but Cecil reads them along with a
    /// method's line numbers.
    /// </summary>
    static class LocalConstants
    {
        // The tables of a portable PDB, by their numbers. They are stored in this order, and before all
        // others.
        const int Document = 0x30;
        const int MethodDebugInformation = 0x31;
        const int LocalScope = 0x32;
        const int LocalVariable = 0x33;
        const int LocalConstant = 0x34;
        const int ImportScope = 0x35;

        /// <summary>The assembly's own table of methods, to which the scopes refer.</summary>
        const int MethodDef = 0x06;
        const int TableCount = 64;

        // The flags that say of each heap that an index into it has four bytes and not two.
        const int WideStrings = 1;
        const int WideGuids = 2;
        const int WideBlobs = 4;

        /// <summary>Changes each such constant, in place, to a null of type <c>object</c>.</summary>
        internal static void BlankUnreadable(byte[] pdb)
        {
            var reader = new BinaryReader(new MemoryStream(pdb));
            Dictionary<string, int> streams = ReadStreamOffsets(reader);
            foreach (int blob in ReadSignatureOffsets(reader, streams))
            {
                // A blob begins with its length, and those in question are short enough for that to be one
                // byte.
                int start = streams["#Blob"] + blob;
                int length = pdb[start];
                if (length == 0 || length > sbyte.MaxValue)
                    continue;

                var type = (MetadataType)pdb[start + 1];
                bool isEmptyString = type == MetadataType.String && length == 1;
                if (type == MetadataType.Class || isEmptyString)
                    pdb[start + 1] = (byte)MetadataType.Object;
            }
        }

        /// <summary>Removes them once they have been read, so that a debugger shows nothing wrong.</summary>
        internal static void DropBlanks(ModuleDefinition module)
        {
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                foreach (ScopeDebugInformation scope in method.DebugInformation.GetScopes())
                {
                    if (!scope.HasConstants)
                        continue;
                    foreach (ConstantDebugInformation constant in scope.Constants.ToList())
                    {
                        if (constant.ConstantType.MetadataType == MetadataType.Object)
                            scope.Constants.Remove(constant);
                    }
                }
            }
        }

        /// <summary>
        /// Reads where each stream starts from the metadata root, which is in ECMA-335, II.24.2.1.
        /// </summary>
        static Dictionary<string, int> ReadStreamOffsets(BinaryReader reader)
        {
            const int VersionLengthOffset = 12;
            reader.BaseStream.Position = VersionLengthOffset;
            int versionLength = reader.ReadInt32();
            reader.ReadBytes(versionLength);
            reader.ReadUInt16(); // the flags

            var offsets = new Dictionary<string, int>();
            int streamCount = reader.ReadUInt16();
            for (int i = 0; i < streamCount; i++)
            {
                int offset = reader.ReadInt32();
                reader.ReadInt32(); // the size
                string name = ReadStreamName(reader);
                offsets[name] = offset;
            }
            return offsets;
        }

        /// <summary>A name ends in a zero, and is padded to a multiple of four bytes.</summary>
        static string ReadStreamName(BinaryReader reader)
        {
            string name = "";
            byte letter = reader.ReadByte();
            while (letter != 0)
            {
                name += (char)letter;
                letter = reader.ReadByte();
            }
            reader.BaseStream.Position = (reader.BaseStream.Position + 3) & ~3;
            return name;
        }

        /// <summary>Where in the blob heap each local constant's type and value are.</summary>
        static List<int> ReadSignatureOffsets(BinaryReader reader, Dictionary<string, int> streams)
        {
            const int IdAndEntryPointBytes = 24;
            const int HeapSizesOffset = 6;

            // One stream has the row counts of the assembly's tables, and the other those of the PDB's own.
            var rows = new int[TableCount];
            reader.BaseStream.Position = streams["#Pdb"] + IdAndEntryPointBytes;
            ulong assemblyTables = reader.ReadUInt64();
            ReadRowCounts(reader, assemblyTables, rows);

            reader.BaseStream.Position = streams["#~"] + HeapSizesOffset;
            int heapFlags = reader.ReadUInt16();
            ulong pdbTables = reader.ReadUInt64();
            reader.ReadUInt64(); // which tables are sorted
            ReadRowCounts(reader, pdbTables, rows);

            reader.BaseStream.Position += BytesBeforeConstants(rows, heapFlags);
            var offsets = new List<int>();
            for (int row = 0; row < rows[LocalConstant]; row++)
            {
                reader.ReadBytes(HeapIndexBytes(heapFlags, WideStrings)); // the name
                int signature = (heapFlags & WideBlobs) != 0 ? reader.ReadInt32() : reader.ReadUInt16();
                offsets.Add(signature);
            }
            return offsets;
        }

        /// <summary>The size of the four tables that precede that of the local constants.</summary>
        static int BytesBeforeConstants(int[] rows, int heapFlags)
        {
            int text = HeapIndexBytes(heapFlags, WideStrings);
            int guid = HeapIndexBytes(heapFlags, WideGuids);
            int blob = HeapIndexBytes(heapFlags, WideBlobs);
            Func<int, int> indexInto = table => rows[table] > ushort.MaxValue ? sizeof(int) : sizeof(ushort);

            int documentRow = 2 * blob + 2 * guid;
            int methodRow = indexInto(Document) + blob;
            int scopeRow =
                indexInto(MethodDef)
                + indexInto(ImportScope)
                + indexInto(LocalVariable)
                + indexInto(LocalConstant)
                + 2 * sizeof(int);
            int variableRow = 2 * sizeof(ushort) + text;
            return rows[Document] * documentRow
                + rows[MethodDebugInformation] * methodRow
                + rows[LocalScope] * scopeRow
                + rows[LocalVariable] * variableRow;
        }

        static int HeapIndexBytes(int heapFlags, int wideFlag) =>
            (heapFlags & wideFlag) != 0 ? sizeof(int) : sizeof(ushort);

        /// <summary>Reads a count for each table whose bit is set in <paramref name="present"/>.</summary>
        static void ReadRowCounts(BinaryReader reader, ulong present, int[] rows)
        {
            for (int table = 0; table < TableCount; table++)
            {
                if ((present >> table & 1) != 0)
                    rows[table] = reader.ReadInt32();
            }
        }
    }
}
