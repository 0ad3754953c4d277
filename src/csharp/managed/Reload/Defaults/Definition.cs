using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>What a field or an item held when a static constructor ended.</summary>
    struct Part
    {
        /// <summary>Set for an object, and for a struct that holds some.</summary>
        internal Definition Child;

        /// <summary>Set for any other value.</summary>
        internal Fingerprint Value;

        /// <summary>In a snapshot, whether it still held that at the reload.</summary>
        internal bool IsIntact;

        internal long Hash => Child?.Hash ?? Value.Hash;
    }

    /// <summary>
    /// An object that a static constructor has made, as it was when that ended: a weapon, say, or the list of
    /// all weapons. By these a reload finds each one's counterpart in the new code, and tells the fields that
    /// the game has changed from those that the edit has.
    /// </summary>
    sealed class Definition
    {
        internal DefinitionLayout Layout;

        /// <summary>Null if there were too many to record.</summary>
        internal Part[] Parts;

        /// <summary>A hash of its contents a few levels deep, without those that are computed.</summary>
        internal long Hash;

        /// <summary>Null for a struct. It is weak, since the game may let go of the object.</summary>
        WeakReference reference;

        internal object Object
        {
            get => reference?.Target;
            set => reference = new WeakReference(value);
        }

        /// <summary>
        /// For <see cref="DefinitionRecorder"/>: another whose object has the same hash code.
        /// </summary>
        internal Definition NextWithHashCode;

        // The rest is for a definition of the old code, which has been read from a snapshot.

        /// <summary>The object's number in the snapshot, or null if the game no longer has it.</summary>
        internal int? Number;

        /// <summary>
        /// Whether the game has changed nothing that would be lost if the object were replaced.
        /// </summary>
        internal bool IsIntact;

        /// <summary>The same thing in the new code, or null.</summary>
        internal Definition Counterpart;

        /// <summary>Whether a variable still holds what a part has recorded.</summary>
        internal static bool Holds(Part part, object value)
        {
            Definition child = part.Child;
            if (child == null)
                return part.Value.Matches(value);
            if (!child.Layout.IsStruct)
                return value != null && child.Object == value;
            return DefinitionLayout.Of(value) == child.Layout && child.Describes(value);
        }

        /// <summary>Whether each part of a value still holds what has been recorded.</summary>
        internal bool Describes(object value)
        {
            if (Parts == null)
                return false;
            if (Layout.Kind == DefinitionKind.Opaque)
                return Parts[0].Value.Matches(value);

            List<object> values = Layout.ValuesOf(value, Parts.Length);
            if (values?.Count != Parts.Length)
                return false;
            for (int i = 0; i < Parts.Length; i++)
            {
                if (!Holds(Parts[i], values[i]))
                    return false;
            }
            return true;
        }
    }
}
