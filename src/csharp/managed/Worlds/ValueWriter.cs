using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Turns values into the items of a graph. A value that needs a node gets its number at once, and its
    /// contents from <see cref="WritePending"/>, so nothing recurses. It changes no object.
    /// </summary>
    sealed class ValueWriter
    {
        struct Pending
        {
            internal WorldItem Node;

            /// <summary>Null if the value is an action that writes the node by itself.</summary>
            internal Shape Shape;
            internal object Value;
        }

        internal readonly GraphBuilder Graph;

        readonly Constants constants;
        readonly IdentityTable nodes = new IdentityTable();
        readonly Queue<Pending> pending = new Queue<Pending>();

        internal ValueWriter(GraphBuilder graph, Constants constants)
        {
            Graph = graph;
            this.constants = constants;
        }

        /// <summary><paramref name="declared"/> is the type of the variable that has the value.</summary>
        internal WorldItem ItemOf(object value, Type declared)
        {
            if (value == null)
                return Items.Nil;
            Shape shape = Shapes.Of(value.GetType());
            bool isExact =
                ReferenceEquals(declared, shape.Type)
                || (!shape.AdmitsNil && IsNullableOf(declared, shape.Type));

            // A struct in a box can be shared, as any object can.
            bool hasIdentity = shape.HasIdentity || (shape.HasIdentityInBox && !isExact);
            if (!hasIdentity)
                return shape.TryInline(this, value, isExact, out WorldItem item)
                    ? item
                    : NodeOf(shape, value);

            int known = nodes.Find(value);
            if (known != IdentityTable.Absent)
                return Items.Of(WorldItemKind.Node, known);
            if (constants.PathOf(value) is string[] path)
                return Remember(value, List(Array.ConvertAll(path, Graph.Text), Kinds.Constant));
            if (shape.TryInline(this, value, isExact, out WorldItem lost))
                return lost;
            return Remember(value, NodeOf(shape, value));
        }

        static bool IsNullableOf(Type declared, Type type) =>
            type.IsValueType && declared.IsValueType && Nullable.GetUnderlyingType(declared) == type;

        /// <summary>Has every later reference to an object lead to this node.</summary>
        internal WorldItem Remember(object value, WorldItem node)
        {
            nodes.Add(value, (int)node.Low);
            return node;
        }

        /// <summary>A new node, which a shape will fill.</summary>
        internal WorldItem NodeOf(Shape shape, object value)
        {
            WorldItem node = Graph.Reserve();
            pending.Enqueue(
                new Pending
                {
                    Node = node,
                    Shape = shape,
                    Value = value,
                }
            );
            return node;
        }

        /// <summary>A node of some items, which may be asked for in the middle of another.</summary>
        internal WorldItem List(WorldItem[] items, string kind = Kinds.List)
        {
            WorldItem node = Graph.Reserve();
            Action write = () =>
            {
                Array.ForEach(items, Graph.AddItem);
                Graph.End(node, kind);
            };
            pending.Enqueue(new Pending { Value = write });
            return node;
        }

        internal void WritePending()
        {
            while (pending.Count > 0)
                Write(pending.Dequeue());
        }

        void Write(Pending next)
        {
            if (next.Shape == null)
            {
                ((Action)next.Value)();
                return;
            }
            next.Shape.Write(this, next.Value);
            Graph.End(next.Node, next.Shape.Kind);
        }

        /// <summary>Whether all that a value reaches can be saved.</summary>
        internal static bool CanWriteWhole(object value, Type declared)
        {
            using (var graph = new GraphBuilder())
            {
                var trial = new ValueWriter(graph, new Constants());
                trial.ItemOf(value, declared);
                while (trial.pending.Count > 0 && graph.LostCount == 0)
                    trial.Write(trial.pending.Dequeue());
                return graph.LostCount == 0;
            }
        }
    }
}
