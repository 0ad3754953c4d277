using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// An object of which the class library has only one, such as <c>Encoding.UTF8</c> or
    /// <c>EqualityComparer&lt;T&gt;.Default</c>. It is carried as the name of the static member that has it.
    /// </summary>
    sealed class SharedValue
    {
        internal MemberInfo Member;
        object value;

        /// <summary>
        /// The member of an object's own class or a base class that has the object, or null.
        /// </summary>
        internal static SharedValue Find(object value, TypeSchema schema)
        {
            if (schema.SharedValues == null)
                schema.SharedValues = AllOf(schema.Type);
            foreach (SharedValue shared in schema.SharedValues)
            {
                if (shared.value == value)
                    return shared;
            }
            return null;
        }

        static SharedValue[] AllOf(Type type)
        {
            var found = new List<SharedValue>();
            for (Type level = type; level != typeof(object) && !type.IsValueType; level = level.BaseType)
            {
                foreach (MemberInfo member in level.GetMembers(Members.Static))
                {
                    Type held = TypeHeldBy(member);
                    if (held != null && held != typeof(object) && held.IsAssignableFrom(type))
                        found.Add(new SharedValue { Member = member, value = ValueOf(member) });
                }
            }
            return found.ToArray();
        }

        /// <summary>Null for a member that may give another object in the new code.</summary>
        static Type TypeHeldBy(MemberInfo member)
        {
            if (member is FieldInfo field)
                return field.IsInitOnly ? field.FieldType : null;
            var property = member as PropertyInfo;
            bool isFixed = property?.GetGetMethod() != null && !property.CanWrite;
            return isFixed && !member.Name.StartsWith("Current", StringComparison.Ordinal)
                ? property.PropertyType
                : null;
        }

        static object ValueOf(MemberInfo member)
        {
            try
            {
                return member is FieldInfo field
                    ? field.GetValue(null)
                    : ((PropertyInfo)member).GetValue(null);
            }
            catch (TargetInvocationException)
            {
                // This platform has no such thing.
                return null;
            }
        }

        internal static object Get(Type owner, string name) =>
            owner == null ? new Loss("its type is gone") : ValueOf(owner.GetMember(name, Members.Static)[0]);
    }
}
