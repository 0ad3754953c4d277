using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Something that keeps memory alive: a field in all instances of one script, a static field, or all
    /// coroutines of one method.
    /// </summary>
    sealed class Retainer
    {
        /// <summary>For the error's message.</summary>
        internal string Name;

        /// <summary>The same in every profile, so that two can be compared.</summary>
        internal string Key;

        /// <summary>Null unless this is a static field.</summary>
        internal FieldInfo StaticField;
        internal bool IsInstanceField;
        internal readonly List<RetainedPart> Parts = new List<RetainedPart>();

        /// <summary>The sum over its parts.</summary>
        internal long Bytes;

        internal void Add(object root, Entity instance = null)
        {
            if (root != null)
                Parts.Add(new RetainedPart { Root = root, Instance = instance });
        }
    }

    /// <summary>What a <see cref="Retainer"/> keeps alive through one instance or one coroutine.</summary>
    sealed class RetainedPart
    {
        /// <summary>Null unless the retainer is a field of instances.</summary>
        internal Entity Instance;
        internal object Root;
        internal long Bytes;

        /// <summary>Whether there was too much to walk, as in a long linked list.</summary>
        internal bool IsUnfinished;

        /// <summary>The result of a quick walk, if that is only a rough figure; else 0.</summary>
        internal long RoughBytes;

        /// <summary>Null if it has had no thorough walk.</summary>
        internal HeapWalk.Traversal Traversal;
    }
}
