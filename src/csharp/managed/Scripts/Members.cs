using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.Serialization;

namespace Plait.Hosting
{
    /// <summary>Small pieces of reflection.</summary>
    static class Members
    {
        const BindingFlags Declared =
            BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
        internal const BindingFlags Instance = Declared | BindingFlags.Instance;
        internal const BindingFlags Static = Declared | BindingFlags.Static;

        /// <summary>An object on which no constructor has run.</summary>
        internal static object Allocate(Type type) => FormatterServices.GetUninitializedObject(type);

        /// <summary>Inherited ones too, but not those that make an object an <see cref="Entity"/>.</summary>
        internal static FieldInfo[] InstanceFields(Type type)
        {
            var fields = new List<FieldInfo>();
            for (; type != null && type != typeof(Entity); type = type.BaseType)
                fields.AddRange(type.GetFields(Instance));
            return fields.ToArray();
        }

        /// <summary>Whether a variable of this type can keep an object alive.</summary>
        internal static bool HoldsReferences(Type type)
        {
            if (type.IsPrimitive || type.IsEnum || type.IsPointer)
                return false;
            if (!type.IsValueType)
                return true;
            return Array.Exists(type.GetFields(Instance), field => HoldsReferences(field.FieldType));
        }

        /// <summary>The compiler names what it generates <c>&lt;Origin&gt;suffix</c>.</summary>
        internal static string Origin(string name)
        {
            int end = name.IndexOf('>');
            return name[0] == '<' && end > 1
                ? name.Substring(0, end).TrimStart('<')
                : name.Replace("$Handler", "");
        }

        internal static string SourceName(FieldInfo field) => Origin(field.Name);

        internal static string SourceName(MethodBase method) =>
            method.Name == "MoveNext" && method.DeclaringType.Name[0] == '<'
                ? SourceName(method.DeclaringType)
                : Written(method.DeclaringType).FullName + "." + Origin(method.Name);

        /// <summary>For an iterator, the name of the method that it was made from.</summary>
        internal static string SourceName(Type type) =>
            type.Name[0] == '<' ? Written(type).FullName + "." + Origin(type.Name) : type.Name;

        static Type Written(Type type) =>
            type.Name[0] == '<' && type.IsNested ? Written(type.DeclaringType) : type;
    }
}
