using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// A stack of native memory for values on their way to Rust. What is released stays readable until the
    /// next allocation, which is how a reply outlives the call that made it.
    /// </summary>
    static unsafe class Scratch
    {
        const long ChunkBytes = 16 << 10;
        const long Alignment = 8;

        /// <summary>Stops a value that shares its parts so much that a copy would never end.</summary>
        const long MaxBytes = 512L << 20;

        struct Chunk
        {
            internal byte* Start;
            internal byte* End;
        }

        static readonly List<Chunk> chunks = new List<Chunk>();

        /// <summary>The index of the chunk in use, or -1 for none.</summary>
        static int current = -1;

        // That chunk's bounds, and its first free byte.
        static byte* start;
        static byte* top;
        static byte* end;

        /// <summary>The bytes of all chunks.</summary>
        static long total;

        internal static byte* Mark
        {
            [MethodImpl(MethodImplOptions.AggressiveInlining)]
            get { return top; }
        }

        internal static Value* Values(long count) => (Value*)Allocate(count * sizeof(Value));

        internal static byte* Allocate(long size)
        {
            // An allocation is never empty and never reaches its chunk's very end, so an address tells its
            // chunk.
            size = (size + Alignment) & ~(Alignment - 1);
            if (end - top <= size)
                Grow(size);
            top += size;
            return top - size;
        }

        /// <summary>Moves on to a chunk that has room for more than <paramref name="size"/> bytes.</summary>
        static void Grow(long size)
        {
            int next = current + 1;
            if (next < chunks.Count && chunks[next].End - chunks[next].Start <= size)
                Free(next);

            if (next == chunks.Count)
            {
                if (total + size > MaxBytes)
                    throw Outgoing.Refusal("a value is too large to cross the border");
                long chunkSize = Math.Max(size + Alignment, Math.Max(ChunkBytes, total / 2));
                var memory = (byte*)Marshal.AllocHGlobal((IntPtr)chunkSize);
                chunks.Add(new Chunk { Start = memory, End = memory + chunkSize });
                total += chunkSize;
            }
            Use(next);
        }

        static void Use(int index)
        {
            current = index;
            start = index < 0 ? null : chunks[index].Start;
            top = start;
            end = index < 0 ? null : chunks[index].End;
        }

        /// <summary>Releases an allocation, or a <see cref="Mark"/>, and all that came after it.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static void Release(void* mark)
        {
            while (current >= 0 && (mark < start || mark >= end))
                Use(current - 1);
            top = (byte*)mark;
        }

        /// <summary>
        /// Between calls: gives back what one large value took, and makes sure of a first chunk.
        /// </summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static void Trim()
        {
            const long KeptBytes = 1 << 20;
            if (total > KeptBytes)
                Free(0);
            if (current < 0)
                Grow(0);
        }

        /// <summary>Frees the chunks from an index on.</summary>
        internal static void Free(int from)
        {
            if (current >= from)
                Use(from - 1);
            for (int i = from; i < chunks.Count; i++)
            {
                total -= chunks[i].End - chunks[i].Start;
                Marshal.FreeHGlobal((IntPtr)chunks[i].Start);
            }
            chunks.RemoveRange(from, chunks.Count - from);
        }
    }
}
