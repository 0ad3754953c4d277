using System;
using System.Collections;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// Elements in the engine's memory, which are read and written in place. Each use throws once the engine
    /// has withdrawn them.
    /// </summary>
    public sealed unsafe class EngineBuffer<T> : EngineObject, IReadOnlyList<T>
    {
        readonly Elements<T> elements;

        internal EngineBuffer(Elements<T> elements)
        {
            this.elements = elements;
        }

        public int Length => (int)Math.Min(ValidRecord()->Length, int.MaxValue);

        public bool IsReadOnly => ValidRecord()->IsReadOnly;

        int IReadOnlyCollection<T>.Count => Length;

        public T this[int index]
        {
            get => elements.Load(AddressOf(index, hold.Read()));
            set
            {
                ObjectRecord* record = hold.Read();
                IntPtr address = AddressOf(index, record);
                if (record->IsReadOnly)
                    throw Outgoing.Refusal("the " + hold.TypeName + " is read-only");
                elements.Store(address, value);
            }
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        IntPtr AddressOf(int index, ObjectRecord* record)
        {
            // A withdrawn buffer has no elements, and its Length throws.
            if ((ulong)index >= record->Length)
                throw Parts.OutOfRange(index, Length);
            return (IntPtr)((byte*)record->Address + (long)index * elements.Size);
        }

        ObjectRecord* ValidRecord()
        {
            ObjectRecord* record = hold.Read();
            if (record->Address == 0)
                throw Outgoing.Refusal("the engine has withdrawn this " + hold.TypeName);
            return record;
        }

        public ElementEnumerator<EngineBuffer<T>, T> GetEnumerator() =>
            new ElementEnumerator<EngineBuffer<T>, T>(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
