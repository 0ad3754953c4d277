using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Keeps the alignment of the data behind constant arrays. .NET makes a span of such data in place, and
    /// refuses if it is not aligned for its elements. Cecil before 0.11.5 packs it with no gaps, from a
    /// multiple of 4.
    /// </summary>
    static class ConstantData
    {
        /// <summary>The alignment of the widest element.</summary>
        const int Alignment = 8;

        /// <summary>
        /// Gives the image that <paramref name="write"/> makes of the module, which it may have to call
        /// twice.
        /// </summary>
        internal static byte[] WriteAligned(ModuleDefinition module, Func<byte[]> write)
        {
            List<FieldDefinition> fields = module
                .GetTypes()
                .SelectMany(type => type.Fields)
                .Where(field => field.InitialValue.Length > 0)
                .ToList();
            foreach (FieldDefinition field in fields)
                PadToAlignment(field);

            FieldDefinition wide = fields.Find(MayHaveWideElements);
            if (wide == null)
                return write();

            // Writing renumbers the methods, after which Cecil must not look any up in the old symbols.
            // Reading the property has it do so beforehand.
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
                GC.KeepAlive(method.DebugInformation);

            // The data follows the code, whose length is known only once it has been written.
            byte[] image = write();
            int excess = AddressIn(image, wide) % Alignment;
            if (excess == 0)
                return image;
            ShiftAllData(module, Alignment - excess);
            return write();
        }

        static void PadToAlignment(FieldDefinition field)
        {
            byte[] data = field.InitialValue;
            int paddedLength = (data.Length + Alignment - 1) / Alignment * Alignment;
            Array.Resize(ref data, paddedLength);
            field.InitialValue = data;
        }

        /// <summary>Adds a field of padding to the module's own type, whose data is written first.</summary>
        static void ShiftAllData(ModuleDefinition module, int bytes)
        {
            const FieldAttributes Attributes = FieldAttributes.Static | FieldAttributes.HasFieldRVA;
            var padding = new FieldDefinition("<Padding>", Attributes, module.TypeSystem.Byte)
            {
                InitialValue = new byte[bytes],
            };
            module.Types[0].Fields.Insert(0, padding);
        }

        /// <summary>
        /// Roslyn gives the alignment as the packing of the field's type, but keeps any 8 bytes in a long.
        /// </summary>
        static bool MayHaveWideElements(FieldDefinition field) =>
            field.FieldType.MetadataType == MetadataType.Int64
            || (field.FieldType as TypeDefinition)?.PackingSize >= Alignment;

        static int AddressIn(byte[] image, FieldDefinition field)
        {
            using (ModuleDefinition written = ModuleDefinition.ReadModule(new MemoryStream(image)))
                return ((FieldDefinition)written.LookupToken(field.MetadataToken)).RVA;
        }
    }
}
