using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>How to make one of the library's dictionaries or sets again.</summary>
    sealed class KeyedCollectionType
    {
        /// <summary>The types of a key and, in a dictionary, of a value.</summary>
        internal readonly Type[] ItemTypes;

        /// <summary>A set's <c>Add</c>; null for a dictionary.</summary>
        internal readonly MethodInfo Add;

        readonly ConstructorInfo create;
        readonly ConstructorInfo createWithComparer;
        readonly MethodInfo getComparer;
        readonly object defaultComparer;

        internal KeyedCollectionType(Type type)
        {
            ItemTypes = type.IsGenericType
                ? type.GetGenericArguments()
                : new[] { typeof(object), typeof(object) };
            Add = ItemTypes.Length == 1 ? type.GetMethod("Add") : null;
            create = type.GetConstructor(Type.EmptyTypes);
            getComparer = type.GetMethod("get_Comparer");
            if (getComparer == null)
                return;

            createWithComparer = type.GetConstructor(new[] { getComparer.ReturnType });
            object empty = create.Invoke(null);
            defaultComparer = getComparer.Invoke(empty, null);
        }

        /// <summary>A collection's comparer, or null if that is the default one.</summary>
        internal object ComparerOf(object collection)
        {
            object comparer = getComparer?.Invoke(collection, null);
            return comparer == defaultComparer ? null : comparer;
        }

        /// <summary>Runs a constructor on a collection that has only been allocated.</summary>
        internal void Construct(object collection, object comparer)
        {
            if (comparer == null || createWithComparer == null)
                create.Invoke(collection, null);
            else
                createWithComparer.Invoke(collection, new[] { comparer });
        }
    }
}
