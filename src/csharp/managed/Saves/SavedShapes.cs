using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>How the values of a type are saved.</summary>
    enum SavedShape
    {
        /// <summary>They cannot be.</summary>
        None,
        Scalar,
        Entity,
        Component,

        /// <summary>A list of its items. A <c>KeyValuePair</c> is one too.</summary>
        Tuple,

        /// <summary>A list; or with several dimensions, a map of its lengths and its items.</summary>
        Array,
        Collection,

        /// <summary>A list of the elements of an array in one of the engine's structs.</summary>
        FixedArray,

        /// <summary>
        /// A map of its members. A class that extends a collection has the items among them.
        /// </summary>
        Record,
    }

    /// <summary>What saving and restoring must agree on.</summary>
    static class SavedShapes
    {
        // No member can have these names.
        internal const string ItemsKey = "[items]";
        internal const string LengthsKey = "[lengths]";
        internal const string IdentityKey = "[identity]";

        static readonly Dictionary<Type, SavedShape> byType = new Dictionary<Type, SavedShape>();

        internal static SavedShape Of(Type type)
        {
            if (!byType.TryGetValue(type, out SavedShape shape))
                byType[type] = shape = WorkOut(type);
            return shape;
        }

        static SavedShape WorkOut(Type type)
        {
            if (SavedScalars.Includes(type))
                return SavedShape.Scalar;
            if (typeof(Entity).IsAssignableFrom(type))
                return SavedShape.Entity;
            if (typeof(Component).IsAssignableFrom(type))
                return SavedShape.Component;
            if (type.IsArray)
                return SavedShape.Array;
            if (IsTuple(type))
                return SavedShape.Tuple;
            if (EngineTypes.IsStruct(type))
                return SavedShape.Record;
            if (EngineTypes.IsFixedArray(type))
                return SavedShape.FixedArray;

            bool isCollection = SavedCollection.Of(type) != null;
            if (SavedClassNames.IsSystem(type))
            {
                FieldInfo[] fields = type.GetFields(Members.Instance);
                bool isPlainStruct =
                    type.IsValueType
                    && fields.Length > 0
                    && Array.TrueForAll(fields, field => field.IsPublic);
                return isCollection ? SavedShape.Collection
                    : isPlainStruct ? SavedShape.Record
                    : SavedShape.None;
            }

            bool isData =
                Assemblies.IsScript(type.Assembly) && !type.IsAbstract && !Members.IsGenerated(type);
            if (!isData || (SystemBaseOf(type) != null && !isCollection))
                return SavedShape.None;
            if (SavedMember.Of(type).Count > 0)
                return SavedShape.Record;
            if (isCollection)
                return SavedShape.Collection;
            // Saving it as empty would lose all that it has without a word.
            bool hasOnlyPrivateData = Array.Exists(
                Members.InstanceFields(type),
                field => !field.IsNotSerialized
            );
            return hasOnlyPrivateData ? SavedShape.None : SavedShape.Record;
        }

        /// <summary>
        /// The nearest of the class library's classes that a type extends, unless it has no data.
        /// </summary>
        internal static Type SystemBaseOf(Type type)
        {
            Type level = type.BaseType;
            while (level != null && !SavedClassNames.IsSystem(level))
                level = level.BaseType;
            bool hasData = level != null && Members.InstanceFields(level).Length > 0;
            return hasData ? level : null;
        }

        static bool IsTuple(Type type) =>
            type.IsGenericType
            && SavedClassNames.IsSystem(type)
            && (
                Conversion.IsTuple(type)
                || type.Name.StartsWith("Tuple`", StringComparison.Ordinal)
                || type.Name == "KeyValuePair`2"
            );

        /// <summary>
        /// Whether a tuple's item is the nested tuple that holds its items past the seventh.
        /// </summary>
        internal static bool IsRestOfTuple(int position) => position == 7;

        /// <summary>The class that the class library shows for an object whose own class it hides.</summary>
        internal static Type VisibleClassOf(object value)
        {
            Type type = value.GetType();
            Type visible = type;
            while (
                SavedClassNames.IsSystem(visible)
                && !visible.IsArray
                && !visible.IsPublic
                && !visible.IsNestedPublic
            )
                visible = visible.BaseType;
            return Of(visible) == SavedShape.None ? type : visible;
        }

        /// <summary>The class that a list or a map is restored as where it has no name.</summary>
        internal static Type ImpliedClass(Type declared, SavedContentKind kind)
        {
            if (declared == typeof(object))
                return kind == SavedContentKind.List
                    ? typeof(List<object>)
                    : typeof(Dictionary<object, object>);
            return declared.IsInterface ? SavedCollection.UsualClassFor(declared) ?? declared : declared;
        }

        /// <summary>
        /// Whether an exception concerns only the value in hand. A limit that has been reached ends the whole
        /// call.
        /// </summary>
        internal static bool IsLocal(Exception failure) =>
            HaltException.FindIn(failure) == null && !(Unwrap(failure) is OutOfMemoryException);

        internal static string Describe(Exception failure)
        {
            failure = Unwrap(failure);
            return failure is EngineException
                ? failure.Message
                : failure.GetType().Name + ": " + failure.Message;
        }

        static Exception Unwrap(Exception failure)
        {
            while (failure is TargetInvocationException && failure.InnerException != null)
                failure = failure.InnerException;
            return failure;
        }
    }
}
