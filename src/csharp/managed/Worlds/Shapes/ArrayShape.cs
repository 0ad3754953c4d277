using System;

namespace Plait.Hosting
{
    /// <summary>
    /// An array's items are its elements, row by row. One of several dimensions has their <c>$lengths</c>.
    /// </summary>
    sealed class ArrayShape : Shape
    {
        readonly Type element;
        readonly int rank;

        ArrayShape(Type type)
            : base(type)
        {
            element = type.GetElementType();
            rank = type.GetArrayRank();
            Contents = rank == 1 ? Contents.Items : Contents.Other;
        }

        /// <summary>Null for one that cannot be saved.</summary>
        internal static ArrayShape For(Type type) =>
            CollectionShape.CanHold(type.GetElementType()) ? new ArrayShape(type) : null;

        internal override bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            var array = (Array)value;
            for (int dimension = 0; dimension < rank; dimension++)
            {
                if (array.GetLowerBound(dimension) != 0)
                {
                    item = writer.Graph.Lost("an array that does not start at 0");
                    return true;
                }
            }

            // The library shares one empty array of each type, so that has no identity.
            item = array.Length == 0 ? writer.NodeOf(this, value) : Items.Nil;
            return array.Length == 0;
        }

        internal override void Write(ValueWriter writer, object value)
        {
            var array = (Array)value;
            if (!CollectionShape.TryWriteNumbers(writer.Graph, value, element))
            {
                foreach (object item in array)
                    writer.Graph.AddItem(writer.ItemOf(item, element));
            }
            if (rank == 1)
                return;

            var lengths = new WorldItem[rank];
            for (int dimension = 0; dimension < rank; dimension++)
                lengths[dimension] = Items.Int(array.GetLength(dimension));
            writer.Graph.AddEntry("$lengths", writer.List(lengths));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            reader.Budget.SpendBytes((long)node.ItemCount * Storage.CachedSizeOf(element));
            if (rank == 1)
                return Array.CreateInstance(element, node.ItemCount);

            // With a length of 0, the others must still multiply with no overflow.
            WorldNode list = reader.Graph.NodeOf(node.Get("$lengths"), Kinds.List);
            var lengths = new int[rank];
            double product = 1;
            for (int dimension = 0; dimension < rank; dimension++)
            {
                lengths[dimension] = list.IndexAt(dimension, int.MaxValue);
                product *= Math.Max(lengths[dimension], 1);
            }
            bool isEmpty = Array.IndexOf(lengths, 0) >= 0;
            if ((isEmpty ? 0 : product) != node.ItemCount || product > int.MaxValue / 2)
                throw node.Damaged("has lengths that do not fit its items");
            return Array.CreateInstance(element, lengths);
        }

        internal override void Fill(ValueReader reader, WorldNode node, object value)
        {
            var array = (Array)value;
            var indices = new int[rank];
            for (int i = 0; i < node.ItemCount; i++)
            {
                int rest = i;
                for (int dimension = rank - 1; dimension >= 0; dimension--)
                    rest = Math.DivRem(rest, array.GetLength(dimension), out indices[dimension]);
                array.SetValue(reader.ReadOrZero(node.ItemAt(i), element, Type), indices);
            }
        }
    }

    /// <summary>An <c>[InlineArray]</c> or a <c>fixed</c> buffer. Its items are its elements.</summary>
    sealed class InlineArrayShape : Shape
    {
        readonly InlineArray inline;

        internal InlineArrayShape(Type type, InlineArray inline)
            : base(type)
        {
            this.inline = inline;
        }

        internal override long Bytes => Storage.CachedSizeOf(Type);

        internal override void Write(ValueWriter writer, object value)
        {
            for (int i = 0; i < inline.Length; i++)
                writer.Graph.AddItem(writer.ItemOf(inline.ElementAt(value, i), inline.ElementType));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared) =>
            Members.Allocate(Type);

        internal override void Fill(ValueReader reader, WorldNode node, object value)
        {
            for (int i = 0; i < Math.Min(node.ItemCount, inline.Length); i++)
                inline.SetElement(value, i, reader.ReadOrZero(node.ItemAt(i), inline.ElementType, Type));
            if (node.ItemCount > inline.Length)
                reader.Report.Note("the end of a " + Loss.NameOf(Type), new Loss("it has become shorter"));
        }
    }
}
