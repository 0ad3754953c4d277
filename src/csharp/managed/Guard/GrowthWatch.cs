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
        /// <summary>How often it must be seen to grow, so that every suspect has had some turns.</summary>
        const int EnoughTurns = 4;
        const int MaxShares = 8;

        sealed class Record
        {
            /// <summary>What it has allocated in all its turns, and in those in which the holder grew.</summary>
            internal long Allocated,
                Score;
            internal int GrowingTurns;
        }

        readonly List<Func<long>> lengths = new List<Func<long>>();
        readonly Dictionary<object, Record> records = new Dictionary<object, Record>(
            new GraphWriter.ByIdentity()
        );

        /// <summary>A static string, delegate or linked list grows by getting another object.</summary>
        readonly WeakReference lastRoot = new WeakReference(null);
        long replacements;

        object suspect;
        long sizeThen,
            allocatedThen;
        int growingTurns,
            mostGrowingTurns,
            frames;
        bool hasTurnEnded;

        /// <summary>Null unless a static field is watched.</summary>
        internal readonly FieldInfo StaticField;

        /// <summary>For the error's message.</summary>
        internal readonly string Detail;
        internal readonly long LiveAtStart;

        /// <summary>Whether it has grown while the game's thread ran no script.</summary>
        internal bool GrowsOnOtherThread;

        /// <summary>With no holder, only allocations are counted.</summary>
        internal GrowthWatch(Census.Holder holder, long live)
        {
            LiveAtStart = live;
            Detail = Blame.Describe(holder);
            if (holder == null)
                return;
            StaticField = holder.StaticField;
            List<Census.Share> walked = holder.Shares.FindAll(share => share.Trail != null);
            walked.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            foreach (Census.Share share in walked.GetRange(0, Math.Min(walked.Count, MaxShares)))
                lengths.AddRange(share.Trail.Containers.ConvertAll(LengthOf));
        }

        internal bool HasSeenGrowth => growingTurns > 0;

        internal bool IsConclusive =>
            !GrowsOnOtherThread
            && (mostGrowingTurns >= EnoughTurns || Math.Min(growingTurns, frames) >= EnoughTurns);

        internal int CountFrame() => ++frames;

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
            var stream = container as MemoryStream;
            if (text != null)
                return () => text.Length;
            if (stream != null)
                return () => stream.CanRead ? stream.Length : 0;
            var count =
                (Func<int>)
                    Delegate.CreateDelegate(typeof(Func<int>), container, CountOf(container.GetType()));
            return () => count();
        }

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
            GrowsOnOtherThread |= hasTurnEnded && size > sizeThen;
            hasTurnEnded = false;
            suspect = runner;
            sizeThen = size;
            allocatedThen = GC.GetAllocatedBytesForCurrentThread();
        }

        internal void EndTurn()
        {
            long allocated = GC.GetAllocatedBytesForCurrentThread() - allocatedThen,
                size = Size();
            if (suspect != null && (allocated > 0 || size > sizeThen))
            {
                Record record;
                if (!records.TryGetValue(suspect, out record))
                    records[suspect] = record = new Record();
                record.Allocated += allocated;
                if (size > sizeThen)
                {
                    record.Score += allocated + (size - sizeThen) * IntPtr.Size;
                    growingTurns++;
                    mostGrowingTurns = Math.Max(mostGrowingTurns, ++record.GrowingTurns);
                }
            }
            suspect = null;
            sizeThen = size;
            hasTurnEnded = true;
        }

        /// <summary>
        /// Those of one script, or the one function, that have added the most. If the holder has not been seen to
        /// grow, those that have allocated the most.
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
                totals[author] = score + (totals.ContainsKey(author) ? totals[author] : 0);
                if (top == null || totals[author] > totals[top])
                    top = author;
            }
            return Blame.Heaviest(scores.FindAll(entry => AuthorOf(entry.Key) == top));
        }

        /// <summary>Null for an instance that has been destroyed.</summary>
        static object AuthorOf(object suspect) => suspect is Entity ? ((Entity)suspect).script : suspect;
    }
}
