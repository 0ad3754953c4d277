// Reads a library's symbols with .NET's own reader, as its debuggers do, and prints what they say.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;

static class CheckSymbols
{
    static readonly Guid Sha256 = new Guid("8829d00f-11b8-4213-878b-770e8597ac16");

    static void Main()
    {
        string library = Environment.GetEnvironmentVariable("LIBRARY");
        using var image = new PEReader(File.OpenRead(library));
        DebugDirectoryEntry embedded = image
            .ReadDebugDirectory()
            .Single(entry => entry.Type == DebugDirectoryEntryType.EmbeddedPortablePdb);
        MetadataReader symbols = image
            .ReadEmbeddedPortablePdbDebugDirectoryData(embedded)
            .GetMetadataReader();

        foreach (Document document in symbols.Documents.Select(symbols.GetDocument))
        {
            string checksum = Convert.ToHexStringLower(symbols.GetBlobBytes(document.Hash));
            if (symbols.GetGuid(document.HashAlgorithm) == Sha256)
                Console.WriteLine($"{checksum}  {symbols.GetString(document.Name)}");
        }

        // Each statement is listed with the locals that it can see.
        foreach (MethodDebugInformationHandle method in symbols.MethodDebugInformation)
        {
            foreach (SequencePoint point in symbols.GetMethodDebugInformation(method).GetSequencePoints())
                Console.WriteLine(
                    $"{point.StartLine}:{string.Concat(LocalsAt(symbols, method, point.Offset))}"
                );
        }
    }

    static IEnumerable<string> LocalsAt(
        MetadataReader symbols,
        MethodDebugInformationHandle method,
        int offset
    ) =>
        symbols
            .GetLocalScopes(method)
            .Select(symbols.GetLocalScope)
            .Where(scope => scope.StartOffset <= offset && offset < scope.EndOffset)
            .SelectMany(scope => scope.GetLocalVariables())
            .Select(local => " " + symbols.GetString(symbols.GetLocalVariable(local).Name))
            .Order();
}
