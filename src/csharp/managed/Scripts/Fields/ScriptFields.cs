using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The fields and properties of an instance, or of an object in one, as the engine reads and writes them.
    /// </summary>
    static class ScriptFields
    {
        static readonly Dictionary<Type, FieldInfo[]> dataFields = new Dictionary<Type, FieldInfo[]>();

        static bool HasOwnMembers(Type level) => level != null && level != typeof(Entity);

        /// <summary>A field or a readable property of any access, or null.</summary>
        internal static MemberInfo Find(Type type, string name)
        {
            for (Type level = type; HasOwnMembers(level); level = level.BaseType)
            {
                FieldInfo field = level.GetField(name, Members.Instance);
                if (field != null)
                    return field;

                foreach (PropertyInfo property in level.GetProperties(Members.Instance))
                {
                    if (property.Name == name && IsReadable(property))
                        return property;
                }
            }
            return null;
        }

        internal static MemberInfo Require(Entity instance, string name) =>
            Find(instance.GetType(), name)
            ?? throw new EngineException(
                Status.NotFound,
                instance.GetType().FullName + " has no field '" + name + "'"
            );

        static bool IsReadable(PropertyInfo property) =>
            property.CanRead && property.GetIndexParameters().Length == 0;

        internal static bool IsReadOnly(MemberInfo member) =>
            member is FieldInfo field ? field.IsInitOnly : !((PropertyInfo)member).CanWrite;

        internal static Type TypeOf(MemberInfo member) =>
            (member as FieldInfo)?.FieldType ?? ((PropertyInfo)member).PropertyType;

        internal static bool HoldsId(MemberInfo member) =>
            TypeOf(member) == typeof(ulong) && member.IsDefined(typeof(EntityIdAttribute));

        /// <summary>
        /// A property also has those that <c>[field: ...]</c> has put on the field behind it.
        /// </summary>
        internal static List<T> AttributesOf<T>(MemberInfo member)
            where T : Attribute
        {
            var attributes = new List<T>(Members.AttributesOf<T>(member));
            FieldInfo backing =
                member is PropertyInfo
                    ? member.DeclaringType.GetField("<" + member.Name + ">k__BackingField", Members.Instance)
                    : null;
            if (backing != null)
                attributes.AddRange(Members.AttributesOf<T>(backing));
            return attributes;
        }

        internal static T AttributeOf<T>(MemberInfo member)
            where T : Attribute => AttributesOf<T>(member).Find(_ => true);

        internal static bool HasSerializeField(MemberInfo member) =>
            Assemblies.IsScript(member.DeclaringType.Assembly)
            && !Members.IsGenerated(member)
            && AttributeOf<SerializeFieldAttribute>(member) != null;

        /// <summary>Whether a field is part of its object's data, for the inspector and for saves.</summary>
        internal static bool IsExposed(FieldInfo field) =>
            !field.IsNotSerialized && (field.IsPublic || HasSerializeField(field));

        /// <summary>The exposed fields of a class or struct, with those that it inherits.</summary>
        internal static FieldInfo[] DataFields(Type type)
        {
            lock (dataFields)
            {
                if (!dataFields.TryGetValue(type, out FieldInfo[] fields))
                    dataFields[type] = fields = Array.FindAll(Members.InstanceFields(type), IsExposed);
                return fields;
            }
        }

        internal static object Read(object owner, MemberInfo member)
        {
            object value = member is FieldInfo field
                ? field.GetValue(owner)
                : ((PropertyInfo)member).GetValue(owner);
            if (value == null && typeof(Entity).IsAssignableFrom(TypeOf(member)))
                return new Entity(Entity.NoID);
            return HoldsId(member) ? new Entity((ulong)value) : value;
        }

        internal static void Write(object owner, MemberInfo member, object value)
        {
            if (member is FieldInfo field)
                field.SetValue(owner, value);
            else
                ((PropertyInfo)member).SetValue(owner, value);
        }

        internal static object Get(Entity instance, string name) => Read(instance, Require(instance, name));

        internal static void Set(Entity instance, string name, object value)
        {
            MemberInfo member = Require(instance, name);
            try
            {
                if (IsReadOnly(member))
                    throw Conversion.Refusal("it is read-only");
                value = Conversion.To(TypeOf(member), value);
            }
            catch (EngineException refusal)
            {
                throw Conversion.Refusal(instance.GetType().FullName + "." + name + ": " + refusal.Message);
            }
            Write(instance, member, value);
        }

        /// <summary>
        /// The fields and properties that can be read and written, and are public or have
        /// <c>[SerializeField]</c>. Those of base classes come first.
        /// </summary>
        internal static List<MemberInfo> ExposedMembers(Type type)
        {
            var members = new List<MemberInfo>();
            for (Type level = type; HasOwnMembers(level); level = level.BaseType)
            {
                var own = new List<MemberInfo>();
                own.AddRange(Array.FindAll(level.GetFields(Members.Instance), IsExposed));
                own.AddRange(Array.FindAll(level.GetProperties(Members.Instance), IsExposed));
                own.RemoveAll(member =>
                    IsReadOnly(member) || members.Exists(hiding => hiding.Name == member.Name)
                );
                members.InsertRange(0, own);
            }
            return members;
        }

        static bool IsExposed(PropertyInfo property) =>
            IsReadable(property)
            && (
                (property.GetGetMethod() != null && property.GetSetMethod() != null)
                || HasSerializeField(property)
            );
    }
}
