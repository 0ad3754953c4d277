using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Keeps the alignment of the data behind constant arrays. .NET makes a span of such data in place, and refuses
    /// if it is not aligned for its elements. Cecil before 0.11.5 packs it with no gaps, from a multiple of 4.
    /// </summary>
    static class ConstantData
    {
        /// <summary>That of the widest element.</summary>
        const int Alignment = 8;

        /// <summary>
        /// Gives the image that <paramref name="write"/> makes of the module, which it may have to call twice.
        /// </summary>
        internal static byte[] WriteAligned(ModuleDefinition module, Func<byte[]> write)
        {
            List<FieldDefinition> fields = module
                .GetTypes()
                .SelectMany(type => type.Fields)
                .Where(field => field.InitialValue.Length > 0)
                .ToList();
            foreach (FieldDefinition field in fields)
            {
                byte[] data = field.InitialValue;
                Array.Resize(ref data, (data.Length + Alignment - 1) / Alignment * Alignment);
                field.InitialValue = data;
            }
            FieldDefinition wide = fields.Find(MayHaveWideElements);
            if (wide == null)
                return write();

            // Writing renumbers the methods, after which Cecil must not look any up in the old symbols.
            foreach (MethodDefinition method in Il.MethodsOf(module))
                GC.KeepAlive(method.DebugInformation);
            byte[] image = write();
            int excess = AddressIn(image, wide) % Alignment;
            if (excess == 0)
                return image;
            // The data follows the code, whose length is known only now. That of the module's own type goes first.
            const FieldAttributes Attributes = FieldAttributes.Static | FieldAttributes.HasFieldRVA;
            module
                .Types[0]
                .Fields.Insert(
                    0,
                    new FieldDefinition("<Padding>", Attributes, module.TypeSystem.Byte)
                    {
                        InitialValue = new byte[Alignment - excess],
                    }
                );
            return write();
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
