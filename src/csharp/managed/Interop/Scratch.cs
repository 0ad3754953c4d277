using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// A stack of native memory for values on their way to Rust. What is released stays readable until the next
    /// allocation, which is how a reply outlives the call that made it.
    /// </summary>
    static unsafe class Scratch
    {
        const long ChunkBytes = 16 << 10;

        /// <summary>Stops a value that shares its parts so much that a copy would never end.</summary>
        const long MaxBytes = 512L << 20;

        struct Chunk
        {
            internal byte* Start,
                End;
        }

        static readonly List<Chunk> chunks = new List<Chunk>();
        static int current = -1;
        static byte* start,
            top,
            end;
        static long total;

        internal static byte* Mark => top;

        internal static Value* Values(long count) => (Value*)Allocate(count * sizeof(Value));

        internal static byte* Allocate(long size)
        {
            // Never empty and never up to a chunk's very end, so that an address tells its chunk.
            size = (size + 8) & ~7L;
            if (end - top <= size)
                Grow(size);
            top += size;
            return top - size;
        }

        static void Grow(long size)
        {
            if (current + 1 < chunks.Count && chunks[current + 1].End - chunks[current + 1].Start <= size)
                Free(current + 1);
            if (current + 1 == chunks.Count)
            {
                if (total + size > MaxBytes)
                    throw Outgoing.Refusal("a value is too large to cross the border");
                size = Math.Max(size + 8, Math.Max(ChunkBytes, total / 2));
                var memory = (byte*)Marshal.AllocHGlobal((IntPtr)size);
                chunks.Add(new Chunk { Start = memory, End = memory + size });
                total += size;
            }
            Use(current + 1);
        }

        static void Use(int index)
        {
            current = index;
            top = start = index < 0 ? null : chunks[index].Start;
            end = index < 0 ? null : chunks[index].End;
        }

        /// <summary>Releases an allocation, or a <see cref="Mark"/>, and all that came after it.</summary>
        internal static void Release(void* mark)
        {
            while (current >= 0 && (mark < start || mark >= end))
                Use(current - 1);
            top = (byte*)mark;
        }

        /// <summary>Between calls: gives back what one large value took, and makes sure of a first chunk.</summary>
        internal static void Trim()
        {
            const long KeptBytes = 1 << 20;
            if (total > KeptBytes)
                Free(0);
            if (current < 0)
                Grow(0);
        }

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
