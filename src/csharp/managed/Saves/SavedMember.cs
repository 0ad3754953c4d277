using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A field or property that a saved entity keeps.</summary>
    sealed class SavedMember
    {
        static readonly Dictionary<Type, List<SavedMember>> byClass =
            new Dictionary<Type, List<SavedMember>>();

        internal readonly string Name;
        internal readonly Type Type;

        /// <summary>Whether it is a <c>ulong</c> that holds an entity.</summary>
        internal readonly bool HoldsId;

        // One of these is null.
        readonly FieldInfo field;
        readonly PropertyInfo property;

        /// <param name="declared">What gives the name and the attributes.</param>
        /// <param name="storage">What is read and written.</param>
        SavedMember(MemberInfo declared, MemberInfo storage)
        {
            field = storage as FieldInfo;
            property = storage as PropertyInfo;
            Name = EngineTypes.IsStruct(declared.DeclaringType)
                ? Structs.DeclaredName(declared)
                : declared.Name;
            Type = field?.FieldType ?? property.PropertyType;
            HoldsId = Type == typeof(ulong) && declared.IsDefined(typeof(EntityIdAttribute));
        }

        /// <summary>Whether reading and writing it runs the script's own code.</summary>
        internal bool HasAccessors => property != null;

        /// <summary>The name of the field behind it, if it has no accessors.</summary>
        internal string FieldName() => Members.SourceName(field);

        internal object Get(object owner) => field != null ? field.GetValue(owner) : property.GetValue(owner);

        internal void Set(object owner, object value)
        {
            if (field != null)
                field.SetValue(owner, value);
            else
                property.SetValue(owner, value);
        }

        /// <summary>
        /// The members of a script, or of a class or struct in its fields. Base classes' come first.
        /// </summary>
        internal static List<SavedMember> Of(Type type)
        {
            if (byClass.TryGetValue(type, out List<SavedMember> members))
                return members;
            members = typeof(Entity).IsAssignableFrom(type)
                ? ScriptFields.ExposedMembers(type).ConvertAll(member => new SavedMember(member, member))
                : OfData(type);
            return byClass[type] = members;
        }

        static List<SavedMember> OfData(Type type)
        {
            if (EngineTypes.IsStruct(type))
                return new List<MemberInfo>(Structs.MembersOf(type)).ConvertAll(member => new SavedMember(
                    member,
                    member
                ));

            var members = new List<SavedMember>();
            // Of the class library's types, only a plain struct has members that are saved.
            for (
                Type level = type;
                level != null && (level.IsValueType || !SavedClassNames.IsSystem(level));
                level = level.BaseType
            )
            {
                var own = new List<SavedMember>();
                foreach (FieldInfo field in level.GetFields(Members.Instance))
                {
                    if (ScriptFields.IsExposed(field))
                        own.Add(new SavedMember(field, field));
                }
                foreach (PropertyInfo property in level.GetProperties(Members.Instance))
                {
                    MemberInfo storage = StorageOf(property);
                    if (storage == null)
                        continue;
                    // The field behind it may have [SerializeField], and is not to be saved twice.
                    own.RemoveAll(member =>
                        member.field == storage as FieldInfo && member.Name == storage.Name
                    );
                    own.Add(new SavedMember(property, storage));
                }
                own.RemoveAll(member => members.Exists(hiding => hiding.Name == member.Name));
                members.InsertRange(0, own);
            }
            return members;
        }

        /// <summary>
        /// The field behind a public property, since a setter may be private, absent or fussy. With no such
        /// field it is the property itself, or null if that is only computed.
        /// </summary>
        static MemberInfo StorageOf(PropertyInfo property)
        {
            bool isMarked = ScriptFields.HasSerializeField(property);
            if (
                property.GetGetMethod(nonPublic: isMarked) == null
                || property.GetIndexParameters().Length > 0
            )
                return null;
            FieldInfo backing = Array.Find(
                property.DeclaringType.GetFields(Members.Instance),
                field =>
                    !field.IsPublic
                    && IsNamedFor(field, property)
                    && property.PropertyType.IsAssignableFrom(field.FieldType)
            );
            if (backing != null)
                return backing.IsNotSerialized ? null : backing;
            return property.GetSetMethod(nonPublic: isMarked) == null ? null : property;
        }

        static bool IsNamedFor(FieldInfo field, PropertyInfo property)
        {
            string name = Members.SourceName(field);
            if (name.StartsWith("m_", StringComparison.Ordinal))
                name = name.Substring(2);
            return name.TrimStart('_').Equals(property.Name, StringComparison.OrdinalIgnoreCase);
        }
    }
}
