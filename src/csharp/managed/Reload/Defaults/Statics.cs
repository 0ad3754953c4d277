using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Knows which classes have static state, and what it was when their static constructors ended.
    /// </summary>
    static class Statics
    {
        static readonly Dictionary<Type, Part[]> defaults = new Dictionary<Type, Part[]>();

        /// <summary>The keys of that, in the order in which their static constructors ended.</summary>
        static readonly List<Type> initialized = new List<Type>();

        /// <summary>
        /// The classes with static fields for which nothing will call <see cref="Initialized"/>.
        /// </summary>
        static List<Type> unannounced = new List<Type>();

        /// <summary>Changes whenever another class has been initialized.</summary>
        internal static volatile int Version;

        /// <summary>The static fields of a class that a reload carries.</summary>
        internal static FieldInfo[] FieldsOf(Type type) =>
            Array.FindAll(type.GetFields(Members.Static), IsCarried);

        /// <summary>
        /// The same with those that are <c>[NonSerialized]</c>, which are state all the same.
        /// </summary>
        internal static FieldInfo[] AllFieldsOf(Type type) =>
            Array.FindAll(
                type.GetFields(Members.Static),
                field => IsState(field) && Members.HasLoadableType(field)
            );

        static bool IsCarried(FieldInfo field) => !field.IsNotSerialized && IsState(field);

        static bool IsState(FieldInfo field)
        {
            // A read-only number is a constant by another name, so the new code's value always holds. One
            // that is computed is no longer read-only once it has been through the weaver.
            bool isConstant = field.IsLiteral || (field.IsInitOnly && field.FieldType.IsPrimitive);
            if (isConstant)
                return false;

            // Of the compiler's own fields, only those behind properties hold state.
            return !Members.IsGenerated(field)
                || field.Name.EndsWith("k__BackingField", StringComparison.Ordinal);
        }

        /// <summary>Records a class's defaults, at the end of its static constructor.</summary>
        internal static void Initialized(Type type)
        {
            if (type == Rehearsal.RepeatedClass)
                return;
            Part[] parts = Array.ConvertAll(
                FieldsOf(type),
                field => DefinitionRecorder.Record(field.GetValue(null))
            );
            lock (defaults)
            {
                defaults[type] = parts;
                initialized.Add(type);
                Version++;
            }
            if (Snapshots.AreInUse)
                LateStatics.OnInitialized(type);
        }

        /// <summary>Records a field's default anew, since its initializer has run again.</summary>
        internal static void Redefine(FieldInfo field)
        {
            int index = Array.IndexOf(FieldsOf(field.DeclaringType), field);
            Part[] parts = DefaultsOf(field.DeclaringType);
            if (index >= 0 && parts != null)
                parts[index] = DefinitionRecorder.Record(field.GetValue(null));
        }

        internal static void Forget(Type type)
        {
            lock (defaults)
            {
                defaults.Remove(type);
                initialized.Remove(type);
            }
        }

        /// <summary>
        /// The values of <see cref="FieldsOf"/>, or null if the static constructor has failed.
        /// </summary>
        internal static object[] ValuesOf(Type type)
        {
            try
            {
                return Array.ConvertAll(FieldsOf(type), field => field.GetValue(null));
            }
            catch (Exception)
            {
                return null;
            }
        }

        /// <summary>The defaults of <see cref="FieldsOf"/>, or null if they were not seen.</summary>
        internal static Part[] DefaultsOf(Type type)
        {
            lock (defaults)
            {
                if (defaults.TryGetValue(type, out Part[] recorded))
                    return recorded;
            }
            if (type.TypeInitializer != null)
                return null;

            // With no static constructor, every field starts as zero.
            return Array.ConvertAll(
                FieldsOf(type),
                field => DefinitionRecorder.Record(Members.ZeroOf(field.FieldType))
            );
        }

        internal static void Index() => unannounced = Assemblies.Types.FindAll(HasUnannouncedStatics);

        static bool HasUnannouncedStatics(Type type)
        {
            if (type.IsEnum || type.ContainsGenericParameters || Members.IsGenerated(type))
                return false;
            // Without rewritten code nothing reports a static constructor's end, so every class is read.
            return AllFieldsOf(type).Length > 0 && (type.TypeInitializer == null || !Assemblies.Rewritten);
        }

        /// <summary>
        /// The classes whose statics can be read without running a static constructor that had not run.
        /// </summary>
        internal static List<Type> InUse()
        {
            var types = new List<Type>(unannounced);
            lock (defaults)
                types.AddRange(initialized);
            return types;
        }

        /// <summary>Those of them that have static fields which can be read.</summary>
        internal static List<Type> WithState() =>
            InUse()
                .FindAll(type =>
                    AllFieldsOf(type).Length > 0 && (Assemblies.Rewritten || ValuesOf(type) != null)
                );
    }
}
