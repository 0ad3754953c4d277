using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Lets an enumerator go on although its collection is filled again. Most need no help: they count
    /// entries, or bring the nodes that they have yet to visit along.
    /// </summary>
    static class Enumerators
    {
        /// <summary>What to write in an enumerator's place. It may be the enumerator itself.</summary>
        internal static object Portable(object enumerator)
        {
            Type owner = enumerator.GetType().DeclaringType;
            if (owner == null || !Assemblies.IsLibrary(owner.Assembly))
                return enumerator;
            // Those of a dictionary's keys and values are nested one level deeper.
            string collection = (owner.DeclaringType ?? owner).Name;
            try
            {
                if (collection == "Dictionary`2")
                    return WithoutGaps(enumerator, Internals.Get(enumerator, "dictionary"));
                if (collection == "HashSet`1")
                    return WithoutGaps(enumerator, SetOf(enumerator));
                if (owner == typeof(Hashtable))
                    return new Remainder((IEnumerator)((ICloneable)enumerator).Clone());
            }
            catch (InvalidOperationException)
            {
                // Its collection has changed under it, so it throws after the reload as it would have before.
            }
            return enumerator;
        }

        static object SetOf(object enumerator)
        {
            Type type = enumerator.GetType();
            return (Internals.Field(type, "hashSet") ?? Internals.Field(type, "set")).GetValue(enumerator);
        }

        /// <summary>
        /// Such an enumerator has an index into an array in which each removal has left a gap. The new array
        /// has none.
        /// </summary>
        static object WithoutGaps(object enumerator, object collection)
        {
            if (collection == null)
                return enumerator;

            int visited = (int)collection.GetType().GetProperty("Count").GetValue(collection);
            // This copies a struct in a box.
            var scout = (IEnumerator)RuntimeHelpers.GetObjectValue(enumerator);
            while (scout.MoveNext())
                visited--;

            object copy = RuntimeHelpers.GetObjectValue(enumerator);
            Internals.Field(copy.GetType(), "index").SetValue(copy, visited);
            return copy;
        }

        /// <summary>
        /// Whether a field of an enumerator or an iterator holds what a loop is in the middle of.
        /// </summary>
        internal static bool Walks(TypeSchema enumerator, FieldInfo field)
        {
            if (enumerator.FromLibrary)
            {
                bool isItem = field.Name.IndexOf("current", StringComparison.OrdinalIgnoreCase) >= 0;
                return !isItem && !typeof(IEnumerable).IsAssignableFrom(enumerator.Type);
            }
            // For an array, a compiler keeps the array and an index: Roslyn as the first two, mcs as the
            // last.
            string name = field.Name;
            return field.FieldType.IsArray
                && (name.Contains("<>7__wrap") || name.Contains("<>s__") || name.Contains("$locvar"));
        }

        /// <summary>
        /// The items that an enumerator had yet to give, for a table whose order cannot be kept.
        /// </summary>
        sealed class Remainder : IDictionaryEnumerator
        {
            /// <summary>The first is the current one.</summary>
            readonly List<object> items = new List<object>();
            int position;

            internal Remainder(IEnumerator enumerator)
            {
                bool hasStarted = (bool)Internals.Get(enumerator, "current");
                items.Add(hasStarted ? enumerator.Current : null);
                while (enumerator.MoveNext())
                    items.Add(enumerator.Current);
            }

            public object Current => items[position];
            public DictionaryEntry Entry => (DictionaryEntry)Current;
            public object Key => Entry.Key;
            public object Value => Entry.Value;

            public bool MoveNext()
            {
                if (position + 1 == items.Count)
                    return false;
                position++;
                return true;
            }

            public void Reset() => throw new NotSupportedException("this enumerator is from before a reload");
        }
    }
}
