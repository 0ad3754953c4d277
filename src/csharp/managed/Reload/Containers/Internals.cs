using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The private fields of the class library's collections, which Mono and .NET name differently.
    /// </summary>
    static class Internals
    {
        /// <summary>A field that is called <c>name</c>, <c>_name</c> or <c>m_name</c>, or null.</summary>
        internal static FieldInfo Field(Type type, string name)
        {
            for (; type != null; type = type.BaseType)
            {
                FieldInfo field =
                    type.GetField("_" + name, Members.Instance)
                    ?? type.GetField(name, Members.Instance)
                    ?? type.GetField("m_" + name, Members.Instance);
                if (field != null)
                    return field;
            }
            return null;
        }

        internal static object Get(object owner, string name) => Field(owner.GetType(), name).GetValue(owner);

        /// <summary>
        /// Gives an object, which others already refer to, the contents of another of its class.
        /// </summary>
        internal static void Transplant(object from, object to)
        {
            foreach (FieldInfo field in Members.InstanceFields(to.GetType()))
                field.SetValue(to, field.GetValue(from));
        }
    }
}
