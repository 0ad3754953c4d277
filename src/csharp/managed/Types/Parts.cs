using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The checks that generated code makes on the fields and elements of the engine's types.
    /// </summary>
    static class Parts
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static int CheckIndex(int index, int length)
        {
            if ((uint)index >= (uint)length)
                ThrowOutOfRange(index, length);
            return index;
        }

        /// <summary>With a <c>throw</c> in inlined code, Mono would lose the script's line.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        static void ThrowOutOfRange(int index, int length) => throw OutOfRange(index, length);

        internal static Exception OutOfRange(int index, int length) =>
            new IndexOutOfRangeException(
                "the index " + index + " is out of range for " + length + " elements"
            );

        internal static void CheckLength(Array items, int length)
        {
            if (items?.Length != length)
                throw Conversion.Refusal(
                    "expected " + length + " items, got " + (items?.Length.ToString() ?? "null")
                );
        }

        internal static ulong WidenEntity(uint id) => id == Protocol.NoEntity32 ? Entity.NoID : id;

        internal static uint NarrowEntity(ulong id)
        {
            if (id >= Protocol.NoEntity32 && id != Entity.NoID)
                throw Conversion.Refusal("entity " + id + " is out of range for entity32");
            return (uint)id;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static Exception ThrowNotAMember(long number, bool isFlags, string enumName)
        {
            string wanted = isFlags ? "a combination of the members" : "a member";
            throw Conversion.Refusal(number + " is not " + wanted + " of " + enumName);
        }
    }

    /// <summary>Compares and hashes a field or an element, as a C# record does.</summary>
    static class Part<T>
    {
        internal static bool AreEqual(T a, T b) => EqualityComparer<T>.Default.Equals(a, b);

        internal static bool IsZero(T part) => AreEqual(part, default(T));

        internal static int Mix(int hash, T part) =>
            hash * 31 + EqualityComparer<T>.Default.GetHashCode(part);
    }
}
