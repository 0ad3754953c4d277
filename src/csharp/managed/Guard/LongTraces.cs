using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Cuts the stack trace of an overflow short, as Mono does by itself. .NET keeps every frame and can only
    /// decode them all, which for half a million takes longer than the unwinding did. It has no public way to
    /// ask for fewer, so this lowers the count at the start of the exception's private record.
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

        /// <summary>
        /// The record is bytes, or an array of those and of what keeps the frames' code loaded.
        /// </summary>
        static Array FramesOf(Exception exception)
        {
            object record = Record.GetValue(exception);
            var frames = ((record as object[])?[0] ?? record) as Array;
            bool isBytes = frames is sbyte[] || frames is byte[];
            return isBytes && frames.Length >= sizeof(int) ? frames : null;
        }

        static int CountIn(Array frames)
        {
            var count = new int[1];
            Buffer.BlockCopy(frames, 0, count, 0, sizeof(int));
            return count[0];
        }

        /// <summary>
        /// Throws from a known depth, to test whether the record starts with the number of frames.
        /// </summary>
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
        static int ThrowFrom(int depth)
        {
            if (depth == 0)
                throw new InvalidOperationException();
            // The addition keeps this from becoming a tail call, which would leave no frame.
            return ThrowFrom(depth - 1) + 1;
        }
    }
}
