using System.Diagnostics;

namespace Plait.Hosting
{
    /// <summary>
    /// Tells whether one call of an event's handler has taken a large part of the time limit. A handler reads
    /// no clock. Its call has a number, and the polls note from time to time which number was the latest.
    /// </summary>
    static unsafe class HandlerClock
    {
        static long latestMarkTime;
        static long callsAtLatestMark;
        static long callsAtEarlierMark;

        /// <summary>A quarter of the time limit, in the stopwatch's ticks.</summary>
        static double LongTime => Engine.Shared->CallLimitMs * (Stopwatch.Frequency / 4000.0);

        internal static void NotePoll(long now)
        {
            if (now - latestMarkTime < LongTime)
                return;
            latestMarkTime = now;
            callsAtEarlierMark = callsAtLatestMark;
            callsAtLatestMark = Subscribers.Calls;
        }

        /// <summary>A call that was blocked in a wait or a match has made no polls meanwhile.</summary>
        internal static bool HasRunLong(long call, bool wasBlocked) =>
            call <= callsAtEarlierMark
            || (wasBlocked && Stopwatch.GetTimestamp() - latestMarkTime >= LongTime);
    }
}
