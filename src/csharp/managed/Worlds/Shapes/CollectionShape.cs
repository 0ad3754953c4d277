using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// One of the library's collections, which is saved by its contents. The object may be of a script's
    /// class that extends it, and then none of that class's code runs.
    /// </summary>
    abstract class CollectionShape : Shape
    {
        readonly MethodInfo getEnumerator;

        protected CollectionShape(Type type)
            : base(type)
        {
            getEnumerator = type.GetMethod("GetEnumerator", Type.EmptyTypes);
        }

        /// <summary>Null for any other type.</summary>
        internal static CollectionShape For(Type type) =>
            Array.TrueForAll(type.GenericTypeArguments, CanHold)
                ? (CollectionShape)SequenceShape.ForSequence(type) ?? KeyedShape.ForKeyed(type)
                : null;

        /// <summary>A collection is filled before any enumerator is made, so it cannot have those.</summary>
        internal static bool CanHold(Type element) =>
            Storage.TypeFor(element) == element && !(element.IsValueType && Shapes.Of(element).IsLate);

        /// <summary>Adds the items of an array or a list of the commonest numbers, with no boxing.</summary>
        internal static bool TryWriteNumbers(GraphBuilder graph, object collection, Type element)
        {
            if (ReferenceEquals(element, typeof(int)) && collection is IList<int> ints)
            {
                for (int i = 0, count = ints.Count; i < count; i++)
                    graph.AddItem(Items.Int(ints[i]));
                return true;
            }
            if (ReferenceEquals(element, typeof(float)) && collection is IList<float> floats)
            {
                for (int i = 0, count = floats.Count; i < count; i++)
                    graph.AddItem(Items.Float(floats[i]));
                return true;
            }
            if (ReferenceEquals(element, typeof(byte)) && collection is IList<byte> bytes)
            {
                for (int i = 0, count = bytes.Count; i < count; i++)
                    graph.AddItem(Items.Int(bytes[i]));
                return true;
            }
            return false;
        }

        protected IEnumerator Enumerate(object collection) =>
            ReferenceEquals(collection.GetType(), Type) && collection is IEnumerable plain
                ? plain.GetEnumerator()
                : (IEnumerator)getEnumerator.Invoke(collection, null);

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            object made = Members.Allocate(Type);
            Construct(reader, node, made);
            return made;
        }

        /// <summary>Makes an allocated object an empty collection.</summary>
        internal virtual void Construct(ValueReader reader, WorldNode node, object value) =>
            Type.GetConstructor(Type.EmptyTypes).Invoke(value, null);
    }
}
