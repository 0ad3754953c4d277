using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>The static fields of a class that is in use, sorted by name.</summary>
    sealed class StaticClass
    {
        static readonly Dictionary<Type, StaticClass> known = new Dictionary<Type, StaticClass>();

        // As they were at one Statics.Version.
        static List<StaticClass> inUse;
        static int inUseVersion;

        internal readonly Type Type;

        /// <summary>Null if a saved world cannot name it, as with a class from a console.</summary>
        internal readonly string Name;
        internal readonly FieldInfo[] Fields;
        internal readonly string[] FieldNames;

        /// <summary>For each field, its place among the class's recorded defaults, or -1.</summary>
        readonly int[] defaultIndices;

        /// <summary>The defaults of a class that has no static constructor, or else null.</summary>
        readonly Part[] zeros;
        readonly bool[] isComputed;

        StaticClass(Type type)
        {
            Type = type;
            Name = TypeCatalog.Knows(type) ? TypeCatalog.NameOf(type) : null;
            Fields = Array.FindAll(
                Statics.AllFieldsOf(type),
                field => Storage.TypeFor(field.FieldType) == field.FieldType
            );
            FieldNames = Array.ConvertAll(Fields, Members.SourceName);
            Array.Sort(FieldNames, Fields, StringComparer.Ordinal);

            FieldInfo[] recorded = Statics.FieldsOf(type);
            defaultIndices = Array.ConvertAll(Fields, field => Array.IndexOf(recorded, field));
            if (type.TypeInitializer == null)
                zeros = Array.ConvertAll(
                    Fields,
                    field => DefinitionRecorder.Record(FieldDefaults.ZeroOf(field.FieldType))
                );
            isComputed = new bool[Fields.Length];
            for (int i = 0; i < Fields.Length; i++)
                isComputed[i] = FindWhetherComputed(i);
        }

        internal static StaticClass Of(Type type)
        {
            if (!known.TryGetValue(type, out StaticClass statics))
                known[type] = statics = new StaticClass(type);
            return statics;
        }

        /// <summary>Those that have names, in the order in which they were initialized.</summary>
        internal static List<StaticClass> InUse()
        {
            if (inUse == null || inUseVersion != Statics.Version)
            {
                inUseVersion = Statics.Version;
                inUse = Statics.WithState().ConvertAll(Of).FindAll(statics => statics.Name != null);
            }
            return inUse;
        }

        internal static List<StaticClass> SortedByName(List<StaticClass> classes)
        {
            var sorted = new List<StaticClass>(classes);
            sorted.Sort((a, b) => string.CompareOrdinal(a.Name, b.Name));
            return sorted;
        }

        /// <summary>What a field held when the class had been initialized, if that is known.</summary>
        internal Part? DefaultOf(int index)
        {
            if (zeros != null)
                return zeros[index];
            return defaultIndices[index] < 0 ? null : Statics.DefaultsOf(Type)?[defaultIndices[index]];
        }

        /// <summary>Whether a field still holds that. If so, <paramref name="constants"/> has it.</summary>
        internal bool HoldsDefault(int index, object value, Constants constants)
        {
            Part? recorded = DefaultOf(index);
            return recorded != null && constants.TryAdd(Fields[index], recorded.Value, value);
        }

        /// <summary>Whether a field's initializer may give another value in another process.</summary>
        internal bool IsComputed(int index) => isComputed[index];

        bool FindWhetherComputed(int index)
        {
            FieldInfo field = Fields[index];
            Initializer initializer = Initializers.Find(Type, field);
            if (initializer == null || field.FieldType.IsSubclassOf(typeof(ScriptEventBase)))
                return false;
            // A table may be made of the objects of others, but a number that is taken from one is a sample.
            bool samplesObject = initializer.ReadsObjects && DefaultOf(index)?.Child == null;
            return initializer.ReadsWorld || initializer.ReadsVariables || samplesObject;
        }

        /// <summary>
        /// Whether a field is a third party's, and has anything that cannot be saved. It is taken for a
        /// cache, which half a copy would break, and is left alone. So is a flag which says that it has been
        /// filled.
        /// </summary>
        internal bool IsCache(int index)
        {
            if (!Initializers.IsThirdParty(Type.Assembly))
                return false;
            FieldInfo field = Fields[index];
            if (!field.IsPrivate || field.FieldType != typeof(bool))
                return CannotBeSaved(field);
            List<FieldInfo> caches = new List<FieldInfo>(Fields).FindAll(CannotBeSaved);
            return caches.Count > 0 && CacheFlags.IsOnlyUsedWith(field, caches);
        }

        static bool CannotBeSaved(FieldInfo field) =>
            !ValueWriter.CanWriteWhole(field.GetValue(null), field.FieldType);
    }
}
