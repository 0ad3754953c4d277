using System;

namespace Plait.Hosting
{
    /// <summary>Arrays of any rank, element by element.</summary>
    static class Arrays
    {
        internal static int[] LengthsOf(Array array)
        {
            var lengths = new int[array.Rank];
            for (int dimension = 0; dimension < lengths.Length; dimension++)
                lengths[dimension] = array.GetLength(dimension);
            return lengths;
        }

        internal static bool HasLengths(Array array, int[] lengths)
        {
            for (int dimension = 0; dimension < lengths.Length; dimension++)
            {
                if (array.GetLength(dimension) != lengths[dimension])
                    return false;
            }
            return true;
        }

        /// <summary>
        /// <paramref name="rawSize"/> is that of an element if they were written as bytes, else 0.
        /// </summary>
        internal static void Read(GraphReader graph, Array array, int rawSize)
        {
            if (rawSize > 0)
            {
                Primitives.ReadArray(graph.In.BaseStream, array, rawSize);
                return;
            }

            Type element = array.GetType().GetElementType();
            var position = new int[array.Rank];
            for (long left = array.LongLength; left > 0; left--)
            {
                array.SetValue(graph.ReadItem(element), position);
                MoveToNextElement(position, array);
            }
        }

        /// <summary>The last dimension goes up first, and carries into the one before it.</summary>
        internal static void MoveToNextElement(int[] position, Array array)
        {
            for (int dimension = position.Length - 1; dimension >= 0; dimension--)
            {
                position[dimension]++;
                if (position[dimension] < array.GetLength(dimension))
                    return;
                position[dimension] = 0;
            }
        }
    }
}
