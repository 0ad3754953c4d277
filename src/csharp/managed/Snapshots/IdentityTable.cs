using System;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Gives objects numbers, by reference. It is several times as fast as a dictionary with an
    /// <see cref="IdentityComparer"/>, which matters to a walk that is made in every frame.
    /// </summary>
    sealed class IdentityTable
    {
        internal const int Absent = -1;

        struct Entry
        {
            internal object Key;
            internal int Hash;
            internal int Number;
        }

        /// <summary>Its length is a power of two, and it is at most half full.</summary>
        Entry[] entries = new Entry[64];

        internal int Count { get; private set; }

        /// <summary>About what it takes of the heap.</summary>
        internal long Bytes => entries.LongLength * (IntPtr.Size + 2 * sizeof(int));

        internal int Find(object key)
        {
            int place = PlaceOf(key, RuntimeHelpers.GetHashCode(key));
            return entries[place].Key == null ? Absent : entries[place].Number;
        }

        /// <summary>Returns false, and changes nothing, if the object has a number already.</summary>
        internal bool Add(object key, int number = 0)
        {
            int hash = RuntimeHelpers.GetHashCode(key);
            int place = PlaceOf(key, hash);
            if (entries[place].Key != null)
                return false;

            entries[place].Key = key;
            entries[place].Hash = hash;
            entries[place].Number = number;
            Count++;
            if (Count > entries.Length / 2)
                Grow();
            return true;
        }

        internal void Clear()
        {
            Array.Clear(entries, 0, entries.Length);
            Count = 0;
        }

        /// <summary>Where a key is, or else where it would go.</summary>
        int PlaceOf(object key, int hash)
        {
            // Mono makes its hashes from addresses, so their low bits are much alike.
            const uint GoldenRatio = 0x9e3779b9;
            Entry[] table = entries;
            int place = (int)(((ulong)((uint)hash * GoldenRatio) * (uint)table.Length) >> 32);
            while (table[place].Key != null && table[place].Key != key)
                place = (place + 1) & (table.Length - 1);
            return place;
        }

        void Grow()
        {
            Entry[] old = entries;
            entries = new Entry[2 * old.Length];
            foreach (Entry entry in old)
            {
                if (entry.Key != null)
                    entries[PlaceOf(entry.Key, entry.Hash)] = entry;
            }
        }
    }
}
