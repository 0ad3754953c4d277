using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Chooses each type's <see cref="Shape"/>. This is the list of what a saved world can make: the game's
    /// own classes, Plait's values, and the library's types that are named here. All else is lost.
    /// </summary>
    static class Shapes
    {
        static readonly List<Shape> all = new List<Shape>();
        static readonly IdentityTable indices = new IdentityTable();

        /// <summary>
        /// The types that are no more than their fields, and work whatever is in those. Their names are the
        /// same on both runtimes, but for a prefix.
        /// </summary>
        static readonly Type[] PlainTypes =
        {
            typeof(object),
            typeof(EventArgs),
            typeof(KeyValuePair<,>),
            typeof(StrongBox<>),
            typeof(Dictionary<,>.KeyCollection),
            typeof(Dictionary<,>.ValueCollection),
            typeof(System.Collections.ObjectModel.ReadOnlyCollection<>),
        };

        /// <summary>The same in an assembly that is loaded only if a script uses it.</summary>
        static readonly string[] PlainNumerics =
        {
            "Complex",
            "Matrix3x2",
            "Matrix4x4",
            "Plane",
            "Quaternion",
            "Vector2",
            "Vector3",
            "Vector4",
        };

        static readonly Type[] PlainCoreTypes =
        {
            typeof(WaitUntil),
            typeof(ElementEnumerator<,>),
            typeof(QueryRow<>),
            typeof(QueryRow<,>),
            typeof(QueryRow<,,>),
            typeof(QueryRow<,,,>),
        };

        static readonly HashSet<Type> plainTypes = ListPlainTypes();

        static HashSet<Type> ListPlainTypes()
        {
            const int MostTupleItems = 8;
            var types = new HashSet<Type>(PlainTypes);
            types.UnionWith(PlainCoreTypes);
            for (int count = 1; count <= MostTupleItems; count++)
            {
                types.Add(Type.GetType("System.Tuple`" + count));
                types.Add(Type.GetType("System.ValueTuple`" + count));
            }
            return types;
        }

        /// <summary>
        /// The types and generic definitions that have shapes, for <see cref="TypeCatalog"/>.
        /// </summary>
        internal static List<Type> LibraryTypes()
        {
            var types = new List<Type>(plainTypes) { typeof(Random) };
            types.AddRange(ScalarShape.LibraryTypes);
            types.AddRange(SimpleShapes.LibraryTypes);
            types.AddRange(SequenceShape.LibraryTypes);
            types.AddRange(KeyedShape.LibraryTypes);
            return types;
        }

        internal static Shape Of(Type type)
        {
            int index = indices.Find(type);
            if (index != IdentityTable.Absent)
                return all[index];

            Shape shape = Choose(type) ?? new LostShape(type);
            bool needsName = !(
                shape is LostShape || shape is EnumeratorShape || type == typeof(ForeignFunction)
            );
            if (needsName && !TypeCatalog.Knows(shape.Type))
                shape = new LostShape(type);
            indices.Add(type, all.Count);
            all.Add(shape);
            return shape;
        }

        /// <summary>That of an instance, which is saved whatever it is made of.</summary>
        internal static ObjectShape OfScript(ScriptClass script) =>
            Of(script.Type) as ObjectShape ?? new ObjectShape(script.Type, collection: null);

        static Shape Choose(Type type)
        {
            if (type.IsArray)
                return ArrayShape.For(type);
            Shape simple = ScalarShape.For(type) ?? EngineShapes.For(type) ?? SimpleShapes.For(type);
            if (simple != null)
                return simple;
            if (type.IsAbstract || type.IsPointer || typeof(IAsyncStateMachine).IsAssignableFrom(type))
                return null;
            if (typeof(Delegate).IsAssignableFrom(type))
                return new DelegateShape(type);
            if (Assemblies.IsScript(type.Assembly) || typeof(Component).IsAssignableFrom(type))
                return OfGameType(type);
            if (IsPlain(type))
                return new ObjectShape(type, collection: null);
            if (type == typeof(Random))
                return new RandomShape();
            return (Shape)CollectionShape.For(type) ?? EnumeratorShape.For(type);
        }

        static bool IsPlain(Type type) =>
            plainTypes.Contains(TypeCatalog.DefinitionOf(type))
            || (type.Namespace == "System.Numerics" && Array.IndexOf(PlainNumerics, type.Name) >= 0);

        static Shape OfGameType(Type type)
        {
            FieldInfo[] fields = type.GetFields(Members.Instance);
            InlineArray inline = fields.Length == 1 ? InlineArray.Of(type, fields[0]) : null;
            if (inline != null)
                return CollectionShape.CanHold(inline.ElementType)
                    ? new InlineArrayShape(type, inline)
                    : null;

            Type level = type;
            for (
                ;
                Assemblies.IsScript(level.Assembly) || level.Assembly == Assemblies.Bindings;
                level = level.BaseType
            )
            {
                if (MayOverlayPointer(level))
                    return null;
            }
            if (level == typeof(Entity) || level == typeof(Component) || HasNoState(level))
                return new ObjectShape(type, collection: null);
            CollectionShape collection = CollectionShape.For(level);
            return collection == null ? null : new ObjectShape(type, collection);
        }

        /// <summary>
        /// In a union, a number could be read as a pointer or as a reference of another type.
        /// </summary>
        static bool MayOverlayPointer(Type type) =>
            type.IsExplicitLayout
            && Array.Exists(type.GetFields(Members.Instance), field => HoldsAddress(field.FieldType));

        static bool HoldsAddress(Type declared)
        {
            Type type = Storage.TypeFor(declared);
            if (type == typeof(IntPtr) || type == typeof(UIntPtr) || !type.IsValueType)
                return true;
            return !type.IsPrimitive
                && Array.Exists(type.GetFields(Members.Instance), field => HoldsAddress(field.FieldType));
        }

        /// <summary>
        /// Whether a class of the library, such as <c>Comparer&lt;T&gt;</c>, is only methods.
        /// </summary>
        static bool HasNoState(Type type)
        {
            bool isOfLibrary = Assemblies.IsLibrary(type.Assembly);
            for (; type != typeof(object); type = type.BaseType)
            {
                if (type.GetFields(Members.Instance).Length > 0 || Members.DeclaresFinalizer(type))
                    return false;
            }
            return isOfLibrary;
        }
    }
}
