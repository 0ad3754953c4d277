using System;

namespace Plait
{
    /// <summary>
    /// A view of a struct in the engine's storage. Its subclasses are generated from the declarations.
    /// </summary>
    public abstract class Component
    {
        internal ulong owner;

        // Where the struct was last seen, and the runtime's epoch then. The address is good until the epoch
        // changes.
        [NonSerialized]
        internal IntPtr address;

        [NonSerialized]
        internal long epoch;

        protected Component() { }

        /// <summary>The entity that has this component.</summary>
        public Entity Entity => Hosting.Instances.EntityOf(owner);
    }
}
