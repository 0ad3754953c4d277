using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The comparer of a saved set or dictionary. One that is not the default is named after the collection's
    /// class: <c>... using OrdinalIgnoreCase</c>.
    /// </summary>
    static class SavedComparers
    {
        internal const string Separator = " using ";

        /// <summary>The name of one that cannot be made again, such as a lambda's.</summary>
        const string Unnamed = "its own comparer";

        static readonly string[] OfStrings =
        {
            nameof(StringComparer.Ordinal),
            nameof(StringComparer.OrdinalIgnoreCase),
            nameof(StringComparer.InvariantCulture),
            nameof(StringComparer.InvariantCultureIgnoreCase),
            nameof(StringComparer.CurrentCulture),
            nameof(StringComparer.CurrentCultureIgnoreCase),
        };

        /// <summary>Null if the collection has none, or has the default one for its keys.</summary>
        internal static object Of(object collection)
        {
            Type type = collection.GetType();
            const BindingFlags Public = BindingFlags.Public | BindingFlags.Instance;
            PropertyInfo property =
                type.GetProperty("Comparer", Public) ?? type.GetProperty("KeyComparer", Public);
            // Mono's ConcurrentDictionary has no such property.
            FieldInfo field = property == null ? type.GetField("_comparer", Members.Instance) : null;
            Type declared = property?.PropertyType ?? field?.FieldType;
            if (declared?.GenericTypeArguments.Length != 1)
                return null;

            object comparer = property != null ? property.GetValue(collection) : field.GetValue(collection);
            bool isForOrder = declared.GetGenericTypeDefinition() == typeof(IComparer<>);
            Type defaults = isForOrder ? typeof(Comparer<>) : typeof(EqualityComparer<>);
            object usual = defaults
                .MakeGenericType(declared.GenericTypeArguments)
                .GetProperty("Default")
                .GetValue(null);
            return usual.Equals(comparer) ? null : comparer;
        }

        internal static string NameOf(object comparer)
        {
            return NameForStrings(comparer)
                ?? (CanBeMade(comparer.GetType()) ? SavedClassNames.NameOf(comparer.GetType()) : Unnamed);
        }

        /// <summary>Null if it cannot be made.</summary>
        internal static object Make(string name)
        {
            if (Array.IndexOf(OfStrings, name) >= 0)
                return ForStrings(name);
            Type type = SavedClassNames.Find(name);
            return type != null && CanBeMade(type) ? Activator.CreateInstance(type, nonPublic: true) : null;
        }

        /// <summary>The name of one of <c>StringComparer</c>'s own, or null.</summary>
        internal static string NameForStrings(object comparer) =>
            Array.Find(OfStrings, name => ForStrings(name).Equals(comparer));

        /// <summary>The one that has such a name, or null.</summary>
        internal static object FindForStrings(string name) =>
            Array.IndexOf(OfStrings, name) >= 0 ? ForStrings(name) : null;

        static object ForStrings(string name) => typeof(StringComparer).GetProperty(name).GetValue(null);

        /// <summary>
        /// Whether a type is a script's comparer, of which any one does as well as another.
        /// </summary>
        static bool CanBeMade(Type type) =>
            Assemblies.IsScript(type.Assembly)
            && !type.IsAbstract
            && Members.InstanceFields(type).Length == 0
            && Array.Exists(type.GetInterfaces(), each => each.Name.Contains("Comparer"))
            && (
                type.IsValueType || type.GetConstructor(Members.Instance, null, Type.EmptyTypes, null) != null
            );
    }
}
