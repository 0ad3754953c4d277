using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Makes values of the items of a graph that may have any shape. An object is made only for a variable
    /// that can hold it, and gets its contents later, so nothing recurses far. What no longer fits comes as a
    /// <see cref="Loss"/>, and what Plait cannot have written is refused by an exception.
    /// </summary>
    sealed unsafe class ValueReader
    {
        /// <summary>How deep structs and delegates may be inside each other.</summary>
        const int MaxDepth = 64;

        /// <summary>
        /// How many nodes a tuple or a struct in a box may be made of, counting each as often as it is
        /// shared. The library hashes and prints those by recursion, which no guard can stop.
        /// </summary>
        const long MaxWeight = 1000;

        static readonly Loss TooDeep = new Loss("it is nested too deeply");

        /// <summary>What the saving has warned of already.</summary>
        internal static readonly Loss NotSaved = new Loss("it could not be saved");

        /// <summary>In place of a node's value while that is being made, and once a struct is used.</summary>
        static readonly object Taken = new object();

        internal readonly LoadedGraph Graph;
        internal readonly LoadBudget Budget;
        internal readonly LoadReport Report;
        internal readonly ConstantPaths Constants = new ConstantPaths();

        /// <summary>By node.</summary>
        readonly object[] made;
        readonly long[] weights;
        readonly Dictionary<string, Type> types = new Dictionary<string, Type>();
        readonly Queue<Action> fills = new Queue<Action>();
        readonly Stack<Action> insertions = new Stack<Action>();
        readonly Queue<Action> lateFills = new Queue<Action>();
        int depth;

        /// <summary>That of the node which is being made, so far.</summary>
        long weight;

        internal ValueReader(LoadedGraph graph, LoadReport report)
        {
            Graph = graph;
            Report = report;
            Budget = new LoadBudget(graph.Records.Items.Length);
            made = new object[graph.Records.Nodes.Length];
            weights = new long[made.Length];
        }

        /// <summary>Whether the work of <see cref="FillLate"/> is running.</summary>
        internal bool IsLate { get; private set; }

        /// <summary>Null if there is none that a saved world may have.</summary>
        internal Type TypeNamed(string name)
        {
            if (!types.TryGetValue(name, out Type type))
                types[name] = type = TypeCatalog.Find(name);
            return type;
        }

        /// <summary>Gives a value that a variable of the type can hold, or a <see cref="Loss"/>.</summary>
        internal object Read(WorldItem item, Type declared)
        {
            Budget.SpendStep();
            Type type = Nullable.GetUnderlyingType(declared) ?? declared;
            object value;
            switch (item.Kind)
            {
                case WorldItemKind.Nil:
                    bool admitsNil = !declared.IsValueType || type != declared || Shapes.Of(type).AdmitsNil;
                    return admitsNil ? FieldDefaults.ZeroOf(declared) : Loss.OfFit(null, type);
                case WorldItemKind.Lost:
                    return NotSaved;
                case WorldItemKind.Node:
                    value = ReadNode(Graph.NodeOf(item), type);
                    break;
                case WorldItemKind.Value:
                    value = EngineShapes.FromValue(Graph.Records.Values.Start + item.Low);
                    break;
                default:
                    value = ScalarShape.Read(Graph, item, type);
                    break;
            }
            return value is Loss || type.IsInstanceOfType(value) ? value : Loss.OfFit(value, type);
        }

        /// <summary>The same, but a loss is noted under a name, and gives the type's zero.</summary>
        internal object ReadOrZero(WorldItem item, Type declared, Type holder)
        {
            object value = Read(item, declared);
            if (!(value is Loss loss))
                return value;
            Report.Note("a part of a " + Loss.NameOf(holder), loss);
            return FieldDefaults.ZeroOf(declared);
        }

        object ReadNode(WorldNode node, Type declared)
        {
            if (made[node.Index] == Taken)
                return new Loss("it is part of itself, or of two others");
            if (made[node.Index] != null)
            {
                weight += weights[node.Index];
                return made[node.Index];
            }
            if (node.Kind == Kinds.Constant)
                return made[node.Index] = Constants.Find(Graph, node);
            if (depth == MaxDepth)
                return TooDeep;

            object shapeOrLoss = ShapeFor(node, declared);
            if (!(shapeOrLoss is Shape shape))
                return shapeOrLoss;

            long outerWeight = weight;
            weight = 1;
            depth++;
            made[node.Index] = Taken;
            object value = Make(shape, node, declared);
            depth--;
            weights[node.Index] = Math.Min(weight, MaxWeight + 1);
            weight = outerWeight + weights[node.Index];
            return value;
        }

        object Make(Shape shape, WorldNode node, Type declared)
        {
            Budget.SpendBytes(shape.Bytes);
            object value = shape.Make(this, node, declared);
            if (value is Loss)
                return made[node.Index] = value;
            if (!declared.IsValueType && !shape.IsMadeAtOnce)
            {
                Adopt(node, shape, value);
                return value;
            }

            // A struct that is not in a box is copied from here, so its node stays taken.
            shape.Fill(this, node, value);
            return declared.IsValueType ? value : made[node.Index] = weight > MaxWeight ? TooDeep : value;
        }

        /// <summary>Has an object stand for a node, and be filled from it.</summary>
        internal void Adopt(WorldNode node, Shape shape, object value)
        {
            if (made[node.Index] != null && made[node.Index] != Taken)
                throw node.Damaged("is used twice");
            made[node.Index] = value;
            fills.Enqueue(() => shape.Fill(this, node, value));
        }

        /// <summary>For a node that is part of another, and so may be read only once.</summary>
        internal WorldNode Claim(WorldItem item)
        {
            WorldNode node = Graph.NodeOf(item);
            if (made[node.Index] != null)
                throw node.Damaged("is used twice");
            made[node.Index] = Taken;
            return node;
        }

        object ShapeFor(WorldNode node, Type declared)
        {
            if (node.Kind == Kinds.Enumerator)
                return EnumeratorShape.ForLoading;
            string name = node.Kind.Substring(Kinds.Prefix.Length);
            Type type = TypeNamed(name);
            if (type == null)
                return new Loss(name.Contains("$") ? ObjectShape.CodeHasChanged : name + " is gone");

            Shape shape = Shapes.Of(type);
            if (shape is LostShape || shape.Type != type)
                return new Loss("a " + name + " cannot be loaded");
            if (declared.IsAssignableFrom(type))
                return shape;

            // An edit may have made a list of an array, or changed the type of its items.
            Shape wanted = Shapes.Of(declared);
            bool converts = shape.Contents != Contents.Other && shape.Contents == wanted.Contents;
            return converts
                ? wanted
                : (object)
                    new Loss("its " + Loss.NameOf(type) + " does not convert to " + Loss.NameOf(declared));
        }

        /// <summary>
        /// For putting keys in a collection, which must wait until they have the fields that their hashes and
        /// their order depend on.
        /// </summary>
        internal void InsertLater(Action insert) => insertions.Push(insert);

        /// <summary>For making an enumerator, which must wait until its collection is complete.</summary>
        internal void FillLate(Action fill) => lateFills.Enqueue(fill);

        /// <summary>Completes all objects so far, but for their enumerators.</summary>
        internal void CompleteCollections()
        {
            bool wasLate = IsLate;
            int outerDepth = depth;
            long outerWeight = weight;
            IsLate = false;
            depth = 0;
            while (fills.Count > 0 || insertions.Count > 0)
                (fills.Count > 0 ? fills.Dequeue() : insertions.Pop())();
            IsLate = wasLate;
            depth = outerDepth;
            weight = outerWeight;
        }

        internal void CompleteAll()
        {
            CompleteCollections();
            while (lateFills.Count > 0)
            {
                IsLate = true;
                lateFills.Dequeue()();
                IsLate = false;
                CompleteCollections();
            }
        }
    }
}
