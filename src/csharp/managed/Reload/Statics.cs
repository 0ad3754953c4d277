using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Knows which classes have static state, and what it was when their static constructors ended.</summary>
    static class Statics
    {
        static readonly Dictionary<Type, Fingerprint[]> defaults = new Dictionary<Type, Fingerprint[]>();
        static List<Type> unannounced = new List<Type>();

        /// <summary>A read-only number is a constant by another name: the new code's value always holds.</summary>
        internal static FieldInfo[] FieldsOf(Type type) =>
            Array.FindAll(
                type.GetFields(Members.Static),
                field =>
                    !field.IsLiteral
                    && !field.IsNotSerialized
                    && !(field.IsInitOnly && field.FieldType.IsPrimitive)
                    && (
                        field.Name[0] != '<'
                        || field.Name.EndsWith("k__BackingField", StringComparison.Ordinal)
                    )
            );

        internal static void Initialized(Type type)
        {
            Fingerprint[] prints = Array.ConvertAll(
                FieldsOf(type),
                field => Fingerprint.Of(field.GetValue(null))
            );
            lock (defaults)
                defaults[type] = prints;
        }

        /// <summary>The defaults of <see cref="FieldsOf"/>, or null if they were not seen.</summary>
        internal static Fingerprint[] DefaultsOf(Type type)
        {
            Fingerprint[] prints;
            lock (defaults)
                if (defaults.TryGetValue(type, out prints))
                    return prints;
            if (type.TypeInitializer != null)
                return null;
            return Array.ConvertAll(
                FieldsOf(type),
                field =>
                    Fingerprint.Of(
                        field.FieldType.IsValueType ? Activator.CreateInstance(field.FieldType) : null
                    )
            );
        }

        internal static void Index()
        {
            // Without rewritten code nothing reports a static constructor's end, so every class is read.
            unannounced = Assemblies.Types.FindAll(type =>
                !type.IsEnum
                && !type.ContainsGenericParameters
                && type.Name[0] != '<'
                && FieldsOf(type).Length > 0
                && (type.TypeInitializer == null || !Assemblies.Rewritten)
            );
        }

        /// <summary>The classes whose statics can be read without running a static constructor that had not run.</summary>
        internal static List<Type> InUse()
        {
            var types = new List<Type>(unannounced);
            lock (defaults)
                types.AddRange(defaults.Keys);
            return types;
        }
    }
}
