using System;
using System.Collections.Generic;
using System.IO;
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

        /// <summary>The value of <c>default(T)</c>, boxed.</summary>
        internal static object ZeroOf(Type type) => type.IsValueType ? Activator.CreateInstance(type) : null;

        /// <summary>A member's attributes of a type, with those that it inherits.</summary>
        internal static T[] AttributesOf<T>(MemberInfo member)
            where T : Attribute
        {
            try
            {
                return Array.ConvertAll(Attribute.GetCustomAttributes(member, typeof(T)), found => (T)found);
            }
            catch (Exception failure) when (failure is IOException || failure is TypeLoadException)
            {
                // Another of its attributes is from an assembly that is missing.
                return new T[0];
            }
        }

        /// <summary>The first of those, or null.</summary>
        internal static T AttributeOf<T>(MemberInfo member)
            where T : Attribute => Array.Find(AttributesOf<T>(member), _ => true);

        /// <summary>
        /// Whether the compiler has made up a type or a member, as for a lambda or an iterator.
        /// </summary>
        internal static bool IsGenerated(MemberInfo member) => member.Name[0] == '<';

        /// <summary>
        /// A type's instance fields, with inherited ones but without those of <see cref="Entity"/> itself.
        /// </summary>
        internal static FieldInfo[] InstanceFields(Type type)
        {
            var fields = new List<FieldInfo>();
            for (; type != null && type != typeof(Entity); type = type.BaseType)
                fields.AddRange(type.GetFields(Instance));
            return fields.ToArray();
        }

        internal static bool DeclaresFinalizer(Type type) =>
            type.GetMethod("Finalize", Instance, null, Type.EmptyTypes, null) != null;

        /// <summary>False if a field's type is from an assembly that is missing.</summary>
        internal static bool HasLoadableType(FieldInfo field)
        {
            try
            {
                return field.FieldType != null;
            }
            catch (Exception failure) when (failure is IOException || failure is TypeLoadException)
            {
                return false;
            }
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

        /// <summary>
        /// The name in the source that a member comes from. The compiler names what it generates
        /// <c>&lt;Origin&gt;suffix</c>, and the weaver names a handler's wrapper <c>Origin$Handler</c>.
        /// </summary>
        internal static string Origin(string name)
        {
            int end = name.IndexOf('>');
            if (name[0] == '<' && end > 1)
                return name.Substring(0, end).TrimStart('<');
            return name.Replace("$Handler", "");
        }

        /// <summary>The name of the method in which a lambda or an async method was written.</summary>
        internal static string OriginOf(MethodBase method)
        {
            bool isNameless =
                method.Name == "MoveNext" || method.Name.StartsWith("<>", StringComparison.Ordinal);
            return Origin(
                isNameless && IsGenerated(method.DeclaringType) ? method.DeclaringType.Name : method.Name
            );
        }

        internal static string SourceName(FieldInfo field) => Origin(field.Name);

        /// <summary>
        /// A method's full name as its author wrote it, also for a lambda or a state machine's method.
        /// </summary>
        internal static string SourceName(MethodBase method)
        {
            if (method.Name == "MoveNext" && IsGenerated(method.DeclaringType))
                return SourceName(method.DeclaringType);
            // The full name of a generic class has its arguments' assemblies, which differ between runtimes.
            Type owner = SourceClassOf(method.DeclaringType);
            return (owner.IsGenericType ? owner.GetGenericTypeDefinition() : owner).FullName
                + "."
                + Origin(method.Name);
        }

        /// <summary>For an iterator, the name of the method that it was made from.</summary>
        internal static string SourceName(Type type) =>
            IsGenerated(type) ? SourceClassOf(type).FullName + "." + Origin(type.Name) : type.Name;

        /// <summary>The nearest class around a type that is not generated, or the type itself.</summary>
        internal static Type SourceClassOf(Type type) =>
            IsGenerated(type) && type.IsNested ? SourceClassOf(type.DeclaringType) : type;
    }
}
