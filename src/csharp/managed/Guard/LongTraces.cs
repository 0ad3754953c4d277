using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Cuts the stack trace of an overflow short, as Mono does by itself. .NET keeps every frame and can only decode
    /// them all, which for half a million takes longer than the unwinding did. It has no public way to ask for fewer,
    /// so this lowers the count at the start of the exception's private record.
    /// </summary>
    static class LongTraces
    {
        const int MaxFrames = 1000;

        static readonly FieldInfo Record = typeof(Exception).GetField("_stackTrace", Members.Instance);

        /// <summary>If a later .NET lays the record out otherwise, traces stay whole.</summary>
        static readonly bool IsLayoutKnown =
            !Assemblies.OnMono && Record != null && CountsRight(2) && CountsRight(5);

        internal static void Shorten(Exception exception)
        {
            Array frames = IsLayoutKnown ? FramesOf(exception) : null;
            if (frames != null && CountIn(frames) > MaxFrames)
                Buffer.BlockCopy(new[] { MaxFrames }, 0, frames, 0, sizeof(int));
        }

        /// <summary>The record is bytes, or an array of those and of what keeps the frames' code loaded.</summary>
        static Array FramesOf(Exception exception)
        {
            object record = Record.GetValue(exception);
            var frames = ((record as object[])?[0] ?? record) as Array;
            return (frames is sbyte[] || frames is byte[]) && frames.Length >= sizeof(int) ? frames : null;
        }

        static int CountIn(Array frames)
        {
            var count = new int[1];
            Buffer.BlockCopy(frames, 0, count, 0, sizeof(int));
            return count[0];
        }

        static bool CountsRight(int depth)
        {
            try
            {
                return ThrowFrom(depth) == 0;
            }
            catch (InvalidOperationException sample)
            {
                Array frames = FramesOf(sample);
                return frames != null && CountIn(frames) == new StackTrace(sample).FrameCount;
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int ThrowFrom(int depth) =>
            depth > 0 ? ThrowFrom(depth - 1) + 1 : throw new InvalidOperationException();
    }
}
