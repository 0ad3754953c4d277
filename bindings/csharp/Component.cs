using System;

namespace Plait
{
    /// <summary>
    /// A view of a struct in the engine's storage. Its subclasses are generated from the declarations.
    /// </summary>
    public abstract class Component
    {
        internal ulong owner;

        // Where the struct was last seen, and the runtime's host epoch then. The address is good until that
        // changes.
        [NonSerialized]
        internal IntPtr address;

        [NonSerialized]
        internal long hostEpoch;

        protected Component() { }

        /// <summary>The entity that has this component.</summary>
        public Entity Entity => Hosting.Instances.EntityOf(owner);
    }
}
