using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds who fills what belongs to no instance, such as a static field, by measuring it around each call.
    /// A suspect is an instance, or the <see cref="Callable"/> of a function that the engine calls for none.
    /// </summary>
    sealed class GrowthWatch
    {
        /// <summary>
        /// In how many calls it must be seen to grow, so that every suspect has run a few times.
        /// </summary>
        const int EnoughTurns = 4;

        /// <summary>Only this many of the retainer's largest parts are measured.</summary>
        const int MaxShares = 8;

        /// <summary>What has been seen of one suspect.</summary>
        sealed class Record
        {
            /// <summary>What it has allocated in all its calls.</summary>
            internal long Allocated;

            /// <summary>What it has allocated or added in the calls in which the retainer grew.</summary>
            internal long Score;
            internal int GrowingTurns;
        }

        /// <summary>Each gives the length of one of the collections that the retainer holds.</summary>
        readonly List<Func<long>> lengths = new List<Func<long>>();
        readonly Dictionary<object, Record> records = new Dictionary<object, Record>(new IdentityComparer());

        /// <summary>A static string, delegate or linked list grows by getting another object.</summary>
        readonly WeakReference lastRoot = new WeakReference(null);
        long replacements;

        // The running call, and the figures from when it began.
        object suspect;
        long sizeThen;
        long allocatedThen;

        // The calls in which the retainer grew: those of all suspects, and those of the suspect that has the
        // most.
        int growingTurns;
        int mostGrowingTurns;
        bool hasTurnEnded;

        /// <summary>Null unless a static field is watched.</summary>
        internal readonly FieldInfo StaticField;

        /// <summary>For the error's message.</summary>
        internal readonly string Detail;
        internal readonly long LiveAtStart;

        /// <summary>Whether it has grown while the game's thread ran no script.</summary>
        internal bool GrowsOnOtherThread;

        /// <summary>With no retainer, only allocations are counted.</summary>
        internal GrowthWatch(Holder holder, long live)
        {
            LiveAtStart = live;
            Detail = Blame.Describe(holder);
            if (holder == null)
                return;

            StaticField = holder.StaticField;
            List<Share> walked = holder.Shares.FindAll(share => share.Trail != null);
            walked.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            foreach (Share share in walked.GetRange(0, Math.Min(walked.Count, MaxShares)))
                lengths.AddRange(share.Trail.Containers.ConvertAll(LengthOf));
        }

        internal bool HasSeenGrowth => growingTurns > 0;

        internal bool IsConclusive =>
            !GrowsOnOtherThread
            && (mostGrowingTurns >= EnoughTurns || Math.Min(growingTurns, Frames) >= EnoughTurns);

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
            if (StaticField?.FieldType.IsValueType == false)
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

        internal void BeginTurn(object runner)
        {
            long size = Size();
            if (hasTurnEnded && size > sizeThen)
                GrowsOnOtherThread = true;

            hasTurnEnded = false;
            suspect = runner;
            sizeThen = size;
            allocatedThen = GC.GetAllocatedBytesForCurrentThread();
        }

        internal void EndTurn()
        {
            long allocated = GC.GetAllocatedBytesForCurrentThread() - allocatedThen;
            long size = Size();
            long growth = size - sizeThen;
            if (suspect != null && (allocated > 0 || growth > 0))
                ChargeSuspect(allocated, growth);

            suspect = null;
            sizeThen = size;
            hasTurnEnded = true;
        }

        void ChargeSuspect(long allocated, long growth)
        {
            if (!records.TryGetValue(suspect, out Record record))
            {
                record = new Record();
                records[suspect] = record;
            }
            record.Allocated += allocated;
            if (growth <= 0)
                return;

            record.Score += allocated + growth * IntPtr.Size;
            record.GrowingTurns++;
            growingTurns++;
            mostGrowingTurns = Math.Max(mostGrowingTurns, record.GrowingTurns);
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
            foreach (KeyValuePair<object, Record> entry in records)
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
            return Blame.Heaviest(scores.FindAll(entry => AuthorOf(entry.Key) == top));
        }

        /// <summary>
        /// An instance's script, or a function itself. Null for an instance that has been destroyed.
        /// </summary>
        static object AuthorOf(object suspect) => suspect is Entity ? ((Entity)suspect).script : suspect;
    }
}
