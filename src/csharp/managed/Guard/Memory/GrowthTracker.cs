using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds the script that fills a retainer which belongs to no instance, such as a static field, by
    /// measuring the retainer around each call. A suspect is an instance, or the <see cref="Callable"/> of a
    /// function that the engine calls for no instance.
    /// </summary>
    sealed class GrowthTracker
    {
        /// <summary>
        /// In how many calls the retainer must be seen to grow, so that every suspect has run a few times.
        /// </summary>
        const int EnoughCalls = 4;

        /// <summary>Only this many of the retainer's largest parts are measured.</summary>
        const int MaxParts = 8;

        /// <summary>What has been seen of one suspect.</summary>
        sealed class SuspectStats
        {
            /// <summary>What it has allocated in all its calls.</summary>
            internal long Allocated;

            /// <summary>What it has allocated or added in the calls in which the retainer grew.</summary>
            internal long Score;
            internal int GrowingCalls;
        }

        /// <summary>Each gives the length of one of the collections that the retainer holds.</summary>
        readonly List<Func<long>> lengths = new List<Func<long>>();
        readonly Dictionary<object, SuspectStats> suspects = new Dictionary<object, SuspectStats>(
            new IdentityComparer()
        );

        /// <summary>A static string, delegate or linked list grows by getting another object.</summary>
        readonly WeakReference lastRoot = new WeakReference(null);
        long replacements;

        // The running call, and the figures from when it began.
        object suspect;
        long sizeAtStart;
        long allocatedAtStart;

        // The calls in which the retainer grew: those of all suspects, and those of the suspect that has the
        // most.
        int growingCalls;
        int mostGrowingCalls;
        bool hasCallEnded;

        /// <summary>Null unless a static field is tracked.</summary>
        internal readonly FieldInfo StaticField;

        /// <summary>For the error's message.</summary>
        internal readonly string Detail;
        internal readonly long LiveAtStart;

        /// <summary>Whether the retainer has grown while the game's thread ran no script.</summary>
        internal bool GrowsOnOtherThread;

        /// <summary>With no retainer, only allocations are counted.</summary>
        internal GrowthTracker(Retainer retainer, long live)
        {
            LiveAtStart = live;
            Detail = LeakDetector.Describe(retainer);
            if (retainer == null)
                return;

            StaticField = retainer.StaticField;
            List<RetainedPart> walked = retainer.Parts.FindAll(part => part.Traversal != null);
            walked.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            foreach (RetainedPart part in walked.GetRange(0, Math.Min(walked.Count, MaxParts)))
                lengths.AddRange(part.Traversal.Containers.ConvertAll(LengthOf));
        }

        internal bool HasSeenGrowth => growingCalls > 0;

        internal bool IsConclusive =>
            !GrowsOnOtherThread
            && (mostGrowingCalls >= EnoughCalls || Math.Min(growingCalls, Frames) >= EnoughCalls);

        internal int Frames { get; private set; }

        internal void CountFrame() => Frames++;

        /// <summary>
        /// Whether an object is of the class library's, and can tell its length without running a script.
        /// </summary>
        internal static bool CanMeasure(object value)
        {
            Type type = value.GetType();
            if (type == typeof(StringBuilder) || type == typeof(MemoryStream))
                return true;
            bool isCollection =
                type.Namespace?.StartsWith("System.Collections", StringComparison.Ordinal) == true
                && type.Namespace != "System.Collections.ObjectModel"
                && !type.IsValueType;
            return isCollection && CountOf(type) != null;
        }

        static MethodInfo CountOf(Type type) => type.GetMethod("get_Count", Type.EmptyTypes);

        static Func<long> LengthOf(object container)
        {
            var text = container as StringBuilder;
            if (text != null)
                return () => text.Length;

            var stream = container as MemoryStream;
            if (stream != null)
                return () => stream.CanRead ? stream.Length : 0;

            MethodInfo getter = CountOf(container.GetType());
            var count = (Func<int>)Delegate.CreateDelegate(typeof(Func<int>), container, getter);
            return () => count();
        }

        /// <summary>A number that goes up when the retainer grows. It has no unit.</summary>
        long Size()
        {
            if (StaticField != null && !StaticField.FieldType.IsValueType)
            {
                object root = HeapWalk.Read(StaticField, null);
                if (root != lastRoot.Target)
                    replacements++;
                lastRoot.Target = root;
            }

            long size = replacements;
            foreach (Func<long> length in lengths)
                size += length();
            return size;
        }

        internal void BeginCall(object runner)
        {
            long size = Size();
            if (hasCallEnded && size > sizeAtStart)
                GrowsOnOtherThread = true;

            hasCallEnded = false;
            suspect = runner;
            sizeAtStart = size;
            allocatedAtStart = GC.GetAllocatedBytesForCurrentThread();
        }

        internal void EndCall()
        {
            long allocated = GC.GetAllocatedBytesForCurrentThread() - allocatedAtStart;
            long size = Size();
            long growth = size - sizeAtStart;
            if (suspect != null && (allocated > 0 || growth > 0))
                ChargeSuspect(allocated, growth);

            suspect = null;
            sizeAtStart = size;
            hasCallEnded = true;
        }

        void ChargeSuspect(long allocated, long growth)
        {
            if (!suspects.TryGetValue(suspect, out SuspectStats stats))
            {
                stats = new SuspectStats();
                suspects[suspect] = stats;
            }
            stats.Allocated += allocated;
            if (growth <= 0)
                return;

            stats.Score += allocated + growth * IntPtr.Size;
            stats.GrowingCalls++;
            growingCalls++;
            mostGrowingCalls = Math.Max(mostGrowingCalls, stats.GrowingCalls);
        }

        /// <summary>
        /// The instances of one script, or the one function, that have added the most. If the retainer has
        /// not been seen to grow, these are the ones that have allocated the most.
        /// </summary>
        internal List<object> Culprits()
        {
            var totals = new Dictionary<object, long>();
            var scores = new List<KeyValuePair<object, long>>();
            object top = null;
            foreach (KeyValuePair<object, SuspectStats> entry in suspects)
            {
                long score = HasSeenGrowth ? entry.Value.Score : entry.Value.Allocated;
                object author = AuthorOf(entry.Key);
                if (score == 0 || author == null)
                    continue;

                scores.Add(new KeyValuePair<object, long>(entry.Key, score));
                totals.TryGetValue(author, out long earlierScore);
                totals[author] = earlierScore + score;
                if (top == null || totals[author] > totals[top])
                    top = author;
            }
            return LeakDetector.Heaviest(scores.FindAll(entry => AuthorOf(entry.Key) == top));
        }

        /// <summary>
        /// An instance's script, or a function itself. Null for an instance that has been destroyed.
        /// </summary>
        static object AuthorOf(object suspect) => suspect is Entity ? ((Entity)suspect).script : suspect;
    }
}
