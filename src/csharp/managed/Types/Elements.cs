using System;

namespace Plait.Hosting
{
    /// <summary>
    /// Reads and writes the values of one layout in native memory. The bindings have a subclass for each.
    /// </summary>
    abstract class Elements
    {
        internal readonly int Size;

        protected Elements(int size)
        {
            Size = size;
        }

        internal abstract Type Type { get; }

        internal abstract object LoadBoxed(IntPtr at);

        internal abstract void CopyBoxed(IntPtr at, object value);

        internal abstract EngineObject NewBuffer();
    }

    abstract class Elements<T> : Elements
    {
        protected Elements(int size)
            : base(size) { }

        internal override Type Type => typeof(T);

        public abstract T Load(IntPtr at);

        /// <summary>For the engine's memory, where a struct's undeclared members stay as they are.</summary>
        public abstract void Store(IntPtr at, T value);

        /// <summary>Writes all the bytes.</summary>
        public virtual void Copy(IntPtr at, T value) => Store(at, value);

        internal override object LoadBoxed(IntPtr at) => Load(at);

        internal override void CopyBoxed(IntPtr at, object value) => Copy(at, (T)value);

        internal override EngineObject NewBuffer() => new EngineBuffer<T>(this);
    }
}
