using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The contents of many objects at one time, in the order in which an <see cref="ObjectTracker"/> has
    /// them. It keeps those objects alive.
    /// </summary>
    sealed class StateCopy : IDisposable
    {
        /// <summary>The objects of one layout.</summary>
        internal sealed class Section
        {
            internal CopyLayout Layout;
            internal int Count;

            /// <summary>The unused ones are null.</summary>
            internal object[] References = new object[0];
            internal int ReferenceCount;

            /// <summary>It is native memory, so that no collection has to move it.</summary>
            internal IntPtr Data;
            long dataCapacity;

            internal void Reserve(long references, long dataBytes)
            {
                // The copying code's cursor ends one past the last reference, and must stay in the array.
                if (references >= References.Length)
                    Array.Resize(ref References, checked((int)WithRoomToGrow(references)));
                if (dataBytes <= dataCapacity)
                    return;

                var size = (IntPtr)WithRoomToGrow(dataBytes);
                Data = Data == IntPtr.Zero ? Marshal.AllocHGlobal(size) : Marshal.ReAllocHGlobal(Data, size);
                dataCapacity = (long)size;
            }

            static long WithRoomToGrow(long needed) => needed + needed / 2 + 1;
        }

        internal readonly List<Section> Sections = new List<Section>();

        /// <summary>The tracker's walk that its order is from, or 0 for none.</summary>
        internal long Walk;

        /// <summary>Forgets all its objects, and keeps its memory.</summary>
        internal void Clear()
        {
            foreach (Section section in Sections)
            {
                Array.Clear(section.References, 0, section.References.Length);
                section.ReferenceCount = 0;
                section.Count = 0;
            }
            Walk = 0;
        }

        /// <summary>
        /// Has the references of another, so that a take finds only what has changed since that.
        /// </summary>
        internal void AdoptReferences(StateCopy other)
        {
            Clear();
            for (int i = 0; i < other.Sections.Count; i++)
            {
                Section theirs = other.Sections[i];
                Section ours = SectionAt(i, theirs.Layout);
                ours.Reserve(theirs.ReferenceCount, dataBytes: 0);
                Array.Copy(theirs.References, ours.References, theirs.ReferenceCount);
            }
            Walk = other.Walk;
        }

        internal Section SectionAt(int index, CopyLayout layout)
        {
            while (Sections.Count <= index)
                Sections.Add(new Section());
            Sections[index].Layout = layout;
            return Sections[index];
        }

        internal void Restore()
        {
            foreach (Section section in Sections)
            {
                if (section.Count > 0)
                    section.Layout.CopyBack(section.Count, section.References, section.Data);
            }
        }

        public void Dispose()
        {
            foreach (Section section in Sections)
                Marshal.FreeHGlobal(section.Data);
            Sections.Clear();
            Walk = 0;
        }
    }
}
