using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Plait.Hosting
{
    /// <summary>
    /// Gives each match on the game's thread the time limit as its timeout, since a regular expression that
    /// backtracks comes to no check. A <see cref="Regex"/> has its timeout from its construction, and other
    /// threads may share it, so the game's thread uses a copy that has the shorter timeout.
    /// </summary>
    static unsafe class RegexLimit
    {
        /// <summary>.NET's <c>RegexOptions.NonBacktracking</c>.</summary>
        const RegexOptions NonBacktracking = (RegexOptions)0x400;
        const int MaxRecent = 64;

        static readonly FieldInfo patternField = typeof(Regex).GetField("pattern", Members.Instance);
        static readonly ConditionalWeakTable<Regex, Regex> copies = new ConditionalWeakTable<Regex, Regex>();

        /// <summary>
        /// The latest copies by pattern, so that a script which makes its expression anew in each frame
        /// parses it once.
        /// </summary>
        static readonly Dictionary<string, Regex> recent = new Dictionary<string, Regex>();
        static Regex plain;

        /// <summary>
        /// The timeout of the static methods which take none. The application may have set one.
        /// </summary>
        internal static TimeSpan DefaultTimeout
        {
            get
            {
                if (plain == null)
                    plain = new Regex("");
                return plain.MatchTimeout;
            }
        }

        /// <summary>
        /// Just over the time limit, so that the call is overdue by then; 0 if there is none.
        /// </summary>
        static long BoundMs
        {
            get
            {
                ulong limit = Engine.Shared->CallLimitMs;
                return limit == 0 || limit >= int.MaxValue - 1 ? 0 : (long)limit + 1;
            }
        }

        internal static TimeSpan Shorten(TimeSpan timeout)
        {
            long bound = BoundMs * TimeSpan.TicksPerMillisecond;
            bool isLonger = timeout == Regex.InfiniteMatchTimeout || timeout.Ticks > bound;
            // A timeout that is too long to be valid must still be refused.
            bool isValid = timeout.Ticks < int.MaxValue * TimeSpan.TicksPerMillisecond;
            bool applies = bound != 0 && isLonger && isValid && Engine.OnGameThread && !Debugger.IsAttached;
            return applies ? new TimeSpan(bound) : timeout;
        }

        /// <summary>
        /// The expression itself if it needs no shorter timeout, and otherwise a copy that has one.
        /// </summary>
        internal static Regex Limited(Regex regex)
        {
            if (regex == null || (regex.Options & NonBacktracking) != 0)
                return regex;
            TimeSpan timeout = Shorten(regex.MatchTimeout);
            if (timeout == regex.MatchTimeout)
                return regex;

            if (copies.TryGetValue(regex, out Regex copy))
            {
                if (copy == regex || copy.MatchTimeout == timeout)
                    return copy;
                copies.Remove(regex);
            }

            copy = MakeCopy(regex, timeout);
            copies.Add(regex, copy);
            return copy;
        }

        static Regex MakeCopy(Regex regex, TimeSpan timeout)
        {
            var pattern = (string)patternField.GetValue(regex);
            // What the source generator has written is the script's own code, and has its checks.
            bool isGenerated = regex.GetType().Namespace == "System.Text.RegularExpressions.Generated";
            if (pattern == null || isGenerated)
                return regex;
            // An expression keeps the culture that it was made in, so only those of the invariant one are
            // cached.
            if (CultureInfo.CurrentCulture.Name != "")
                return new Regex(pattern, regex.Options, timeout);

            recent.TryGetValue(pattern, out Regex copy);
            if (copy != null && copy.Options == regex.Options && copy.MatchTimeout == timeout)
                return copy;

            if (recent.Count == MaxRecent)
                recent.Clear();
            copy = new Regex(pattern, regex.Options, timeout);
            recent[pattern] = copy;
            return copy;
        }

        /// <summary>
        /// Whether an exception comes from the timeout that this class has set. A script's own timeout is
        /// kept only if it is shorter, and its exception is an ordinary one.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static bool HasCaused(Exception exception)
        {
            var timeout = exception as RegexMatchTimeoutException;
            return timeout != null
                && BoundMs != 0
                && Math.Round(timeout.MatchTimeout.TotalMilliseconds) == BoundMs;
        }
    }
}
