using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// A list, a map or an object in a saved entity. Each of its items is another of these, a
    /// <see cref="NamedItem"/>, a <see cref="LostItem"/>, or a value that the engine knows.
    /// </summary>
    sealed class SavedObject
    {
        /// <summary>Null where the declared type says all.</summary>
        internal string Class;
        internal SavedContentKind Kind;

        /// <summary>For a map, keys and values alternate.</summary>
        internal readonly List<object> Items = new List<object>();

        /// <summary>What it has been restored as, once it has.</summary>
        internal object Restored;

        /// <summary>Fills in <see cref="Restored"/>. Null once that has begun.</summary>
        internal Action Fill;

        internal SavedObject(string className, SavedContentKind kind)
        {
            Class = className;
            Kind = kind;
        }

        internal static SavedObject Single(string className, object item)
        {
            var single = new SavedObject(className, SavedContentKind.Single);
            single.Items.Add(item);
            return single;
        }

        internal void AddEntry(object key, object value)
        {
            Items.Add(key);
            Items.Add(value);
        }

        /// <summary>A map's value under a name, or null.</summary>
        internal object Member(string name)
        {
            for (int i = 0; Kind == SavedContentKind.Map && i < Items.Count; i += 2)
            {
                if (name.Equals(Items[i]))
                    return Items[i + 1];
            }
            return null;
        }
    }

    /// <summary>One of the components of the saved entity itself, whichever entity that becomes.</summary>
    sealed class NamedItem
    {
        internal const string ComponentPrefix = "component ";

        internal string Name;
    }

    /// <summary>What cannot be saved, or could not be read.</summary>
    sealed class LostItem
    {
        /// <summary>It follows "it is".</summary>
        internal string What;

        internal LostItem(string what)
        {
            What = what;
        }
    }
}
