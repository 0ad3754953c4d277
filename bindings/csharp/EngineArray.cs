using System;
using System.Collections;
using System.Collections.Generic;
using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// An array in a component, whose elements are read and written in the engine's memory.
    /// </summary>
    public abstract class EngineArray<T> : IReadOnlyList<T>
    {
        internal EngineArray(int length)
        {
            Length = length;
        }

        public int Length { get; }

        int IReadOnlyCollection<T>.Count => Length;

        public T this[int index]
        {
            get => Get(Parts.CheckIndex(index, Length));
            set => Set(Parts.CheckIndex(index, Length), value);
        }

        /// <summary>Sets all the elements. There must be just as many items.</summary>
        public void CopyFrom(IEnumerable<T> items)
        {
            T[] copy = new List<T>(items).ToArray();
            Parts.CheckLength(copy, Length);
            for (int i = 0; i < Length; i++)
                Set(i, copy[i]);
        }

        internal abstract T Get(int index);

        internal abstract void Set(int index, T value);

        /// <summary>A view of some of the elements.</summary>
        internal abstract EngineArray<T> Slice(int start, int length);

        public ElementEnumerator<EngineArray<T>, T> GetEnumerator() =>
            new ElementEnumerator<EngineArray<T>, T>(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public override string ToString() => Structs.Describe(this);
    }

    /// <summary>
    /// What <c>foreach</c> uses for a fixed array or a buffer, so that it makes no garbage.
    /// </summary>
    public struct ElementEnumerator<TList, T> : IEnumerator<T>
        where TList : IReadOnlyList<T>
    {
        TList list;
        int index;

        internal ElementEnumerator(TList list)
        {
            this.list = list;
            index = -1;
        }

        public T Current => list[index];

        object IEnumerator.Current => Current;

        public bool MoveNext() => ++index < list.Count;

        void IEnumerator.Reset() => index = -1;

        void IDisposable.Dispose() { }
    }
}
