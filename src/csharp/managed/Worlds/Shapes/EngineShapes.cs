using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The shapes of what belongs to the engine or to another language. Only the runtime can vouch for an
    /// object or a function, so those are its own nodes, and so is a struct.
    /// </summary>
    static unsafe class EngineShapes
    {
        /// <summary>Null for any other type.</summary>
        internal static Shape For(Type type)
        {
            if (
                type == typeof(ForeignFunction)
                || type.IsSubclassOf(typeof(EngineObject))
                || EngineTypes.IsStruct(type)
            )
                return new RuntimeValueShape(type);
            if (EngineTypes.IsFixedArray(type))
                return new FixedArrayShape(type);

            // Queries hand the same component out again, or do not, as their caches have it.
            if (type.IsSubclassOf(typeof(Component)) && type.Assembly == Assemblies.Bindings)
                return new ObjectShape(type, collection: null) { HasIdentity = false };

            Type definition = TypeCatalog.DefinitionOf(type);
            if (definition != typeof(Query<>) && definition != typeof(Query<>.Enumerator))
                return null;
            Type row = type.GenericTypeArguments[0];
            FieldInfo kind =
                row.Assembly == typeof(Entity).Assembly ? row.GetField("Kind", Members.Static) : null;
            return kind == null ? null : new QueryShape(type, kind);
        }

        /// <summary>Gives what one of the runtime's nodes stands for, or a <see cref="Loss"/>.</summary>
        internal static object FromValue(Value* value)
        {
            try
            {
                if (value->Kind == ValueKind.Nil)
                    return new Loss("it is gone, or its struct has changed");
                object made = Incoming.ToObject(value);
                if (made is Delegate function)
                    return function.Target as ForeignFunction ?? (object)new Loss("its function is gone");
                return made is EngineObject || made is ValueType ? made : new Loss("it is a pending result");
            }
            catch (EngineException refusal)
            {
                return new Loss(refusal.Message);
            }
        }

        sealed class RuntimeValueShape : Shape
        {
            internal RuntimeValueShape(Type type)
                : base(type)
            {
                HasIdentity = false;
                HasIdentityInBox = false;
            }

            internal override bool TryInline(
                ValueWriter writer,
                object value,
                bool isExact,
                out WorldItem item
            )
            {
                if (value is ForeignFunction function)
                    item = Items.Of(WorldItemKind.Function, function.Handle);
                else if (value is EngineObject held)
                    item = Items.Of(WorldItemKind.Object, (long)(held.hold?.Id ?? 0));
                else
                    item = writer.Graph.EngineStruct(value);
                return true;
            }

            internal override void Write(ValueWriter writer, object value) =>
                throw new InvalidOperationException("the runtime writes the node of a " + Type.Name);

            internal override object Make(ValueReader reader, WorldNode node, Type declared) =>
                throw node.Damaged("is not the runtime's");
        }

        /// <summary>Its items are its elements.</summary>
        sealed class FixedArrayShape : Shape
        {
            readonly Type element;

            internal FixedArrayShape(Type type)
                : base(type)
            {
                element = Structs.ItemTypeOf(type);
            }

            internal override long Bytes => EngineTypes.ElementsOf(Type).Size;

            internal override void Write(ValueWriter writer, object value)
            {
                foreach (object item in (IEnumerable)value)
                    writer.Graph.AddItem(writer.ItemOf(item, element));
            }

            internal override object Make(ValueReader reader, WorldNode node, Type declared)
            {
                var items = new List<object>();
                for (int i = 0; i < node.ItemCount; i++)
                    items.Add(reader.ReadOrZero(node.ItemAt(i), element, Type));
                try
                {
                    return Structs.FromItems(Type, items);
                }
                catch (EngineException refusal)
                {
                    return new Loss(refusal.Message);
                }
            }
        }

        /// <summary>
        /// A query has nothing in its node. A loop over one has the entities that it has yet to visit as its
        /// items, and the current one in <c>$entity</c>. One that has never been set is nil.
        /// </summary>
        sealed class QueryShape : Shape
        {
            readonly FieldInfo kindOfRow;
            readonly FieldInfo kind;

            /// <summary>Null for the query itself.</summary>
            readonly FieldInfo cursor;

            internal QueryShape(Type type, FieldInfo kindOfRow)
                : base(type)
            {
                this.kindOfRow = kindOfRow;
                kind = Internals.Field(type, "kind");
                cursor = Internals.Field(type, "cursor");
                AdmitsNil = true;
            }

            internal override bool TryInline(
                ValueWriter writer,
                object value,
                bool isExact,
                out WorldItem item
            )
            {
                item = Items.Nil;
                return isExact && kind.GetValue(value) == null;
            }

            internal override void Write(ValueWriter writer, object value)
            {
                if (cursor == null)
                    return;
                var loop = (QueryCursor)cursor.GetValue(value);
                foreach (ulong entity in loop.Remaining())
                    writer.Graph.AddItem(Items.Entity(entity));
                writer.Graph.AddEntry("$entity", Items.Entity(loop.Entity));
            }

            internal override object Make(ValueReader reader, WorldNode node, Type declared)
            {
                object made = Members.Allocate(Type);
                kind.SetValue(made, kindOfRow.GetValue(null));
                var remaining = new ulong[node.ItemCount];
                for (int i = 0; i < remaining.Length; i++)
                    remaining[i] = (ulong)node.Require(node.ItemAt(i), WorldItemKind.Entity).Low;
                cursor?.SetValue(made, new QueryCursor(remaining, node.Entity("$entity")));
                return made;
            }
        }
    }
}
