using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Something that keeps memory alive: a field in all instances of one script, a static field, or all
    /// coroutines of one method.
    /// </summary>
    sealed class Holder
    {
        /// <summary>For the error's message.</summary>
        internal string Name;

        /// <summary>The same in every profile, so that two can be compared.</summary>
        internal string Key;

        /// <summary>Null unless this is a static field.</summary>
        internal FieldInfo StaticField;
        internal bool IsInstanceField;
        internal readonly List<Share> Shares = new List<Share>();

        /// <summary>The sum over its parts.</summary>
        internal long Bytes;

        internal void Add(object root, Entity instance = null)
        {
            if (root != null)
                Shares.Add(new Share { Root = root, Instance = instance });
        }
    }

    /// <summary>What a <see cref="Holder"/> keeps alive through one instance or one coroutine.</summary>
    sealed class Share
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
        internal HeapWalk.Trail Trail;
    }
}
