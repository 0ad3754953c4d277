using System;

namespace Plait.Hosting
{
    /// <summary>
    /// Elements of a component's field. Each use finds the component again if it may have moved.
    /// </summary>
    sealed class ComponentArray<T> : EngineArray<T>
    {
        readonly Component component;

        /// <summary>The field's full name.</summary>
        readonly string name;
        readonly Elements<T> elements;
        readonly int offset;
        readonly bool isReadOnly;

        [NonSerialized]
        ComponentSource source;

        public ComponentArray(
            Component component,
            string name,
            Elements<T> elements,
            int offset,
            int length,
            bool isReadOnly
        )
            : base(length)
        {
            this.component = component;
            this.name = name;
            this.elements = elements;
            this.offset = offset;
            this.isReadOnly = isReadOnly;
        }

        internal override T Get(int index) => elements.Load(AddressOf(index));

        internal override void Set(int index, T value)
        {
            if (isReadOnly)
                throw Outgoing.Refusal(name + " is read-only");
            elements.Store(AddressOf(index), value);
        }

        internal override EngineArray<T> Slice(int start, int length) =>
            new ComponentArray<T>(
                component,
                name,
                elements,
                offset + start * elements.Size,
                length,
                isReadOnly
            );

        /// <summary>As a generated component finds its own address.</summary>
        unsafe IntPtr AddressOf(int index)
        {
            Engine.CheckGameThread();
            if (component.hostEpoch != (long)*Engine.Shared->HostEpoch)
            {
                source = source ?? ComponentSource.Of(component.GetType());
                IntPtr address = source.Locate(component.owner);
                if (address == IntPtr.Zero)
                    throw Engine.ThrowMissing(component);
                component.address = address;
                component.hostEpoch = (long)*Engine.Shared->HostEpoch;
            }
            return component.address + offset + index * elements.Size;
        }
    }

    /// <summary>
    /// An array of arrays in a component. Each row is a view too, so <c>a[1][2] = 3</c> writes through.
    /// </summary>
    sealed class ComponentRows<T> : EngineArray<EngineArray<T>>
    {
        readonly EngineArray<T> items;
        readonly int rowLength;

        /// <summary>Null for each that has not been asked for.</summary>
        readonly EngineArray<T>[] rows;

        public ComponentRows(EngineArray<T> items, int rowLength)
            : base(items.Length / rowLength)
        {
            this.items = items;
            this.rowLength = rowLength;
            rows = new EngineArray<T>[Length];
        }

        internal override EngineArray<T> Get(int index) =>
            rows[index] ?? (rows[index] = items.Slice(index * rowLength, rowLength));

        internal override void Set(int index, EngineArray<T> value) => Get(index).CopyFrom(value);

        internal override EngineArray<EngineArray<T>> Slice(int start, int length) =>
            new ComponentRows<T>(items.Slice(start * rowLength, length * rowLength), rowLength);
    }
}
