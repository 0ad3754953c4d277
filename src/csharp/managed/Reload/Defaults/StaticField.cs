using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A static field that both the old code and the new have.</summary>
    sealed class StaticField
    {
        internal FieldInfo Field;

        /// <summary>The new code's initializer.</summary>
        internal Initializer Initializer;

        /// <summary>
        /// What it held when its class had been initialized, in the old code and in the new.
        /// </summary>
        internal Part Old;
        internal Part Fresh;

        /// <summary>Whether a difference between those is an edit.</summary>
        internal bool IsEdited;

        /// <summary>Whether it takes nothing from the old code, since it is a library's cache.</summary>
        internal bool StartsAfresh;

        /// <summary>Where its old value is in the snapshot.</summary>
        internal int ValueStart;

        /// <summary>That value, once it has been read.</summary>
        internal object Value;
    }
}
