using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds which entry of an edited table is which of the old one. It tries the surest evidence first:
    /// equal contents, then a name or a key, then the place between known neighbours, and last the fields
    /// that agree.
    /// </summary>
    sealed class EntryMatcher
    {
        const int None = -1;

        readonly List<Definition> old;
        readonly List<Definition> fresh;
        readonly Predicate<Definition> isPaired;

        /// <summary>For each old entry the index of its new one, and the other way round.</summary>
        readonly int[] forward;
        readonly int[] backward;

        /// <summary>The entries that are left over on each side.</summary>
        internal readonly List<Definition> Removed = new List<Definition>();
        internal readonly List<Definition> Added = new List<Definition>();

        /// <summary>
        /// <paramref name="isPaired"/> says whether a new definition has its counterpart already.
        /// </summary>
        internal EntryMatcher(Definition oldTable, Definition freshTable, Predicate<Definition> isPaired)
        {
            old = EntriesOf(oldTable);
            fresh = EntriesOf(freshTable);
            this.isPaired = isPaired;
            forward = old.ConvertAll(_ => None).ToArray();
            backward = fresh.ConvertAll(_ => None).ToArray();
        }

        /// <summary>The items that have a definition, each only once.</summary>
        static List<Definition> EntriesOf(Definition table)
        {
            var entries = new List<Definition>();
            var seen = new HashSet<Definition>();
            for (int i = table.Layout.Names.Length; i < table.Parts.Length; i++)
            {
                Definition entry = table.Parts[i].Child;
                if (entry != null && seen.Add(entry))
                    entries.Add(entry);
            }
            return entries;
        }

        bool IsFreeOld(int index) => forward[index] == None && old[index].Counterpart == null;

        bool IsFreeNew(int index) => backward[index] == None && !isPaired(fresh[index]);

        void Join(int oldIndex, int newIndex)
        {
            forward[oldIndex] = newIndex;
            backward[newIndex] = oldIndex;
        }

        internal void Match(Action<Definition, Definition> found)
        {
            MatchKnown();
            MatchEnds();
            if (Array.IndexOf(forward, None) >= 0 && Array.IndexOf(backward, None) >= 0)
            {
                MatchEqual();
                MatchLabels();
                MatchGaps();
                MatchByFields();
                MatchGaps();
            }

            for (int i = 0; i < old.Count; i++)
            {
                if (forward[i] != None)
                    found(old[i], fresh[forward[i]]);
                else if (IsFreeOld(i))
                    Removed.Add(old[i]);
            }
            for (int i = 0; i < fresh.Count; i++)
            {
                if (IsFreeNew(i))
                    Added.Add(fresh[i]);
            }
        }

        /// <summary>An entry that has a static field of its own has been paired by that.</summary>
        void MatchKnown()
        {
            var indices = new Dictionary<Definition, int>();
            for (int i = 0; i < fresh.Count; i++)
                indices[fresh[i]] = i;
            for (int i = 0; i < old.Count; i++)
            {
                if (old[i].Counterpart != null && indices.TryGetValue(old[i].Counterpart, out int index))
                    Join(i, index);
            }
        }

        /// <summary>Matches what comes before the first difference and after the last.</summary>
        void MatchEnds()
        {
            int shorter = Math.Min(old.Count, fresh.Count);
            int start = 0;
            while (start < shorter && JoinIfEqual(start, start))
                start++;
            int fromEnd = 1;
            while (fromEnd <= shorter - start && JoinIfEqual(old.Count - fromEnd, fresh.Count - fromEnd))
                fromEnd++;
        }

        bool JoinIfEqual(int oldIndex, int newIndex)
        {
            if (IsFreeOld(oldIndex) && IsFreeNew(newIndex) && old[oldIndex].Hash == fresh[newIndex].Hash)
                Join(oldIndex, newIndex);
            return forward[oldIndex] == newIndex;
        }

        void MatchEqual()
        {
            var byHash = new Dictionary<long, Queue<int>>();
            for (int i = 0; i < fresh.Count; i++)
            {
                if (!IsFreeNew(i))
                    continue;
                if (!byHash.ContainsKey(fresh[i].Hash))
                    byHash[fresh[i].Hash] = new Queue<int>();
                byHash[fresh[i].Hash].Enqueue(i);
            }
            for (int i = 0; i < old.Count; i++)
            {
                if (IsFreeOld(i) && byHash.TryGetValue(old[i].Hash, out Queue<int> equal) && equal.Count > 0)
                    Join(i, equal.Dequeue());
            }
        }

        /// <summary>
        /// The name and value of a field as one number, which an edit to its object leaves as it is.
        /// </summary>
        static long Signature(Definition entry, int index)
        {
            Part part = entry.Parts[index];
            var signature = new Fingerprint();
            signature.Mix(index < entry.Layout.Names.Length ? entry.Layout.Names[index] : "");
            signature.Mix(part.Child?.Counterpart?.Hash ?? part.Hash);
            return signature.Hash;
        }

        /// <summary>Notes the index that has a signature, or <see cref="None"/> if several have.</summary>
        static void AddUnique(Dictionary<long, int> unique, long signature, int index) =>
            unique[signature] = unique.TryGetValue(signature, out int other) && other != index ? None : index;

        /// <summary>The signatures of the free old entries' fields.</summary>
        Dictionary<long, int> IndexOldFields()
        {
            var unique = new Dictionary<long, int>();
            for (int i = 0; i < old.Count; i++)
            {
                for (int part = 0; IsFreeOld(i) && part < old[i].Parts?.Length; part++)
                    AddUnique(unique, Signature(old[i], part), i);
            }
            return unique;
        }

        void MatchLabels()
        {
            for (int rank = 0; fresh.Exists(entry => entry.Layout.Labels.Length > rank); rank++)
            {
                var labels = new Dictionary<long, int>();
                for (int i = 0; i < fresh.Count; i++)
                {
                    if (IsFreeNew(i) && fresh[i].Parts != null && fresh[i].Layout.Labels.Length > rank)
                        AddUnique(labels, Signature(fresh[i], fresh[i].Layout.Labels[rank]), i);
                }

                Dictionary<long, int> oldFields = IndexOldFields();
                foreach (KeyValuePair<long, int> label in labels)
                {
                    bool isUnique =
                        oldFields.TryGetValue(label.Key, out int index)
                        && index != None
                        && label.Value != None;
                    if (isUnique && IsFreeOld(index))
                        Join(index, label.Value);
                }
            }
        }

        /// <summary>
        /// Where as many entries stand between two known ones as before, they have been edited in place.
        /// </summary>
        void MatchGaps()
        {
            // Each gap goes by the new index of the entry before it.
            var oldGaps = new Dictionary<int, List<int>>();
            int before = None;
            for (int i = 0; i < old.Count; i++)
            {
                if (forward[i] != None)
                    before = forward[i];
                else if (IsFreeOld(i) && oldGaps.ContainsKey(before))
                    oldGaps[before].Add(i);
                else if (IsFreeOld(i))
                    oldGaps[before] = new List<int> { i };
            }

            foreach (KeyValuePair<int, List<int>> gap in oldGaps)
            {
                var newGap = new List<int>();
                for (int i = gap.Key + 1; i < fresh.Count && backward[i] == None; i++)
                {
                    if (IsFreeNew(i))
                        newGap.Add(i);
                }
                for (int i = 0; newGap.Count == gap.Value.Count && i < newGap.Count; i++)
                {
                    if (MayBeSame(old[gap.Value[i]], fresh[newGap[i]]))
                        Join(gap.Value[i], newGap[i]);
                }
            }
        }

        /// <summary>
        /// An entry with another name is another entry, unless the name is all that differs.
        /// </summary>
        static bool MayBeSame(Definition before, Definition after)
        {
            DefinitionLayout layout = after.Layout;
            if (layout.Labels.Length == 0 || before.Parts == null || after.Parts == null)
                return true;
            if (Agree(before, after, layout.Labels[0]))
                return true;
            for (int i = 0; i < layout.Names.Length; i++)
            {
                if (Array.IndexOf(layout.Labels, i) < 0 && !layout.IsComputed[i] && !Agree(before, after, i))
                    return false;
            }
            return true;
        }

        /// <summary>Whether a field of a new entry has the same value in an old one, or is new.</summary>
        static bool Agree(Definition before, Definition after, int index)
        {
            int oldIndex = before.Layout.IndexOf(after.Layout.Names[index]);
            return oldIndex < 0 || Signature(before, oldIndex) == Signature(after, index);
        }

        /// <summary>Each value that only one old and one new entry have is a vote for that pair.</summary>
        void MatchByFields()
        {
            var newFields = new Dictionary<long, int>();
            for (int i = 0; i < fresh.Count; i++)
            {
                for (int part = 0; IsFreeNew(i) && part < fresh[i].Parts?.Length; part++)
                {
                    bool[] isComputed = fresh[i].Layout.IsComputed;
                    if (part >= isComputed.Length || !isComputed[part])
                        AddUnique(newFields, Signature(fresh[i], part), i);
                }
            }

            var votes = new Dictionary<long, int>();
            foreach (KeyValuePair<long, int> field in IndexOldFields())
            {
                if (field.Value == None || !newFields.TryGetValue(field.Key, out int index) || index == None)
                    continue;
                long pair = (long)field.Value * fresh.Count + index;
                votes.TryGetValue(pair, out int count);
                votes[pair] = count + 1;
            }

            var ranking = new List<long>(votes.Keys);
            ranking.Sort((a, b) => votes[a] != votes[b] ? votes[b] - votes[a] : a.CompareTo(b));
            foreach (long pair in ranking)
            {
                int oldIndex = (int)(pair / fresh.Count);
                int newIndex = (int)(pair % fresh.Count);
                if (IsFreeOld(oldIndex) && IsFreeNew(newIndex) && MayBeSame(old[oldIndex], fresh[newIndex]))
                    Join(oldIndex, newIndex);
            }
        }
    }
}
