using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A field of the old code, and the one that takes its value.</summary>
    sealed class SavedField
    {
        readonly string owner;
        readonly string name;

        /// <summary>
        /// The name of a hand-written property that only returned the field, or else empty.
        /// </summary>
        readonly string property;

        /// <summary>Null if the new code has no such type.</summary>
        readonly Type type;

        /// <summary>Null if the field is gone. Its type may be another than before.</summary>
        internal FieldInfo Target;

        /// <summary>
        /// For a field that is gone although its author may not have meant to lose it, its name and the
        /// reason, for the warning.
        /// </summary>
        internal string Dropped;

        internal SavedField(BinaryReader input, SavedTypes types)
        {
            owner = input.ReadString();
            name = input.ReadString();
            property = input.ReadString();
            type = types.ReadName();
        }

        /// <summary>The field's name, or that of the automatic property which it is behind.</summary>
        internal string SourceName => Members.Origin(name);

        /// <summary>
        /// Sets each <see cref="Target"/>. A field may have moved to or from a base class, and may have
        /// become a property or have been one.
        /// </summary>
        internal static void Match(SavedField[] fields, Type owner, FieldInfo[] candidates)
        {
            var free = new HashSet<FieldInfo>(candidates);
            MatchBy(
                fields,
                field => field.owner + "." + field.name,
                candidates,
                each => each.DeclaringType.Name + "." + each.Name,
                free
            );
            MatchBy(fields, field => field.SourceName, candidates, Members.SourceName, free);
            if (Array.TrueForAll(fields, field => field.Target != null))
                return;

            Dictionary<string, string> properties = PropertiesOver(candidates);
            Func<FieldInfo, string> outerName = each =>
                properties.TryGetValue(each.Name, out string property) ? property : Members.SourceName(each);
            MatchBy(
                fields,
                field => field.property != "" ? field.property : field.SourceName,
                candidates,
                outerName,
                free
            );
            MatchBy(fields, field => Stem(field.name), candidates, each => Stem(each.Name), free);

            foreach (SavedField field in Array.FindAll(fields, field => field.Target == null))
                field.Dropped = field.DescribeDrop(owner, free);
        }

        static void MatchBy(
            SavedField[] fields,
            Func<SavedField, string> oldKey,
            FieldInfo[] candidates,
            Func<FieldInfo, string> newKey,
            HashSet<FieldInfo> free
        )
        {
            if (free.Count == 0)
                return;
            // Of several with one key, the most derived is first.
            var byKey = new Dictionary<string, FieldInfo>();
            for (int i = candidates.Length - 1; i >= 0; i--)
            {
                if (free.Contains(candidates[i]))
                    byKey[newKey(candidates[i])] = candidates[i];
            }

            foreach (SavedField field in fields)
            {
                if (
                    field.Target == null
                    && byKey.TryGetValue(oldKey(field), out FieldInfo found)
                    && free.Remove(found)
                )
                    field.Target = found;
            }
        }

        /// <summary>
        /// By a field's name, that of a hand-written property which only returns the field.
        /// </summary>
        internal static Dictionary<string, string> PropertiesOver(FieldInfo[] fields)
        {
            var properties = new Dictionary<string, string>();
            var classes = new HashSet<Type>();
            foreach (FieldInfo field in fields)
            {
                // A property would be pointless over a public field, and one of the compiler's has its name.
                Type type = field.DeclaringType;
                if (
                    field.IsPublic
                    || Members.IsGenerated(field)
                    || !Assemblies.IsScript(type.Assembly)
                    || !classes.Add(type)
                )
                    continue;
                foreach (PropertyInfo property in type.GetProperties(Members.Instance | Members.Static))
                {
                    MethodInfo getter = property.GetGetMethod(nonPublic: true);
                    FieldInfo returned = getter == null ? null : IlScanner.FieldReturnedBy(getter);
                    if (returned != null)
                        properties[returned.Name] = property.Name;
                }
            }
            return properties;
        }

        /// <summary>
        /// What <c>speed</c>, <c>Speed</c>, <c>_speed</c> and <c>m_speed</c> have in common.
        /// </summary>
        internal static string Stem(string name)
        {
            name = Members.Origin(name);
            bool hasPrefix = name.Length > 2 && name[1] == '_' && (name[0] == 'm' || name[0] == 's');
            return name.Substring(hasPrefix ? 2 : 0).Trim('_').ToLowerInvariant();
        }

        static bool HasProperty(Type type, string name)
        {
            for (; type != null; type = type.BaseType)
            {
                if (
                    Array.Exists(
                        type.GetProperties(Members.Instance | Members.Static),
                        each => each.Name == name
                    )
                )
                    return true;
            }
            return false;
        }

        /// <summary>Null for a field that has simply been deleted.</summary>
        string DescribeDrop(Type newOwner, HashSet<FieldInfo> added)
        {
            string fullName = Members.SourceName(newOwner) + "." + SourceName;
            if (HasProperty(newOwner, SourceName))
                return fullName + " (it has become a property with no field of its own)";
            foreach (FieldInfo field in added)
            {
                if (field.FieldType == type)
                    return fullName + " (it is gone, or has been renamed)";
            }
            return null;
        }
    }
}
