using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Estimates how much memory an object keeps alive, from a sample of each array. What an earlier walk of the same
    /// <see cref="HeapWalk"/> has reached does not count again.
    /// </summary>
    sealed class HeapWalk
    {
        const int HeaderBytes = 16;

        /// <summary>For an array that is itself one of a sample.</summary>
        const int NestedSamples = 4;
        const int MaxContainers = 8;

        internal sealed class Node
        {
            internal object Value;

            /// <summary>The number of objects that it stands for.</summary>
            internal double Weight;
        }

        /// <summary>One object's walk, which can be taken further.</summary>
        internal sealed class Trail
        {
            internal readonly Queue<Node> Waiting = new Queue<Node>();

            /// <summary>The first collections on the way, if they are wanted.</summary>
            internal List<object> Containers;
            internal double Bytes;

            /// <summary>Whether part of an array has stood for the whole.</summary>
            internal bool IsSampled;

            internal bool IsFinished => Waiting.Count == 0;
        }

        sealed class Layout
        {
            /// <summary>The bytes that it takes in a field or an array.</summary>
            internal long InlineBytes;
            internal long FieldBytes;

            /// <summary>The fields that lead to other objects.</summary>
            internal FieldInfo[] References;
        }

        readonly Dictionary<object, Node> seen = new Dictionary<object, Node>(new GraphWriter.ByIdentity());
        readonly Dictionary<Type, Layout> layouts = new Dictionary<Type, Layout>();
        readonly int samplesPerArray;

        internal int Visits;

        internal HeapWalk(int samplesPerArray)
        {
            this.samplesPerArray = samplesPerArray;
        }

        internal FieldInfo[] ReferencesOf(Type type) => LayoutOf(type).References;

        internal void Start(Trail trail, object root) => Follow(trail, root, 1);

        internal void Advance(Trail trail, int objects)
        {
            for (; objects > 0 && !trail.IsFinished; objects--, Visits++)
            {
                Node node = trail.Waiting.Dequeue();
                trail.Bytes += node.Weight * Visit(trail, node);
            }
        }

        Layout LayoutOf(Type type)
        {
            Layout layout;
            if (layouts.TryGetValue(type, out layout))
                return layout;
            FieldInfo[] fields = type.IsPrimitive ? new FieldInfo[0] : Members.InstanceFields(type);
            layout = new Layout();
            layout.References = Array.FindAll(fields, field => Members.HoldsReferences(field.FieldType));
            foreach (FieldInfo field in fields)
                layout.FieldBytes += InlineBytesOf(field.FieldType);
            if (type.IsPrimitive)
                layout.FieldBytes = Buffer.ByteLength(Array.CreateInstance(type, 1));
            layout.InlineBytes = Math.Max(layout.FieldBytes, 1);
            return layouts[type] = layout;
        }

        long InlineBytesOf(Type type) => type.IsValueType ? LayoutOf(type).InlineBytes : IntPtr.Size;

        void Follow(Trail trail, object value, double weight)
        {
            if (value == null || value is MemberInfo || (value as Entity)?.Attached == true)
                return;
            Node node;
            if (seen.TryGetValue(value, out node))
            {
                // What two samples share, the others are likely to share too.
                node.Weight = 1;
                return;
            }
            seen[value] = node = new Node { Value = value, Weight = weight };
            trail.Waiting.Enqueue(node);
        }

        /// <summary>A struct is part of what holds it, so only its references count.</summary>
        void FollowStored(Trail trail, Type type, object value, double weight)
        {
            if (type.IsValueType && value != null)
                FollowFields(trail, value, weight);
            else
                Follow(trail, value, weight);
        }

        void FollowFields(Trail trail, object holder, double weight)
        {
            foreach (FieldInfo field in ReferencesOf(holder.GetType()))
                FollowStored(trail, field.FieldType, Read(field, holder), weight);
        }

        internal static object Read(FieldInfo field, object holder)
        {
            try
            {
                return field.GetValue(holder);
            }
            catch (Exception)
            {
                // Reading a field runs its class's static constructor, which may have failed.
                return null;
            }
        }

        /// <summary>Gives an object's own size, and queues what it refers to.</summary>
        long Visit(Trail trail, Node node)
        {
            object value = node.Value;
            if (value is string)
                return HeaderBytes + sizeof(char) * (long)((string)value).Length;
            if (value is Array)
                return VisitArray(trail, (Array)value, node.Weight);
            if (trail.Containers?.Count < MaxContainers && GrowthWatch.CanMeasure(value))
                trail.Containers.Add(value);
            FollowFields(trail, value, node.Weight);
            return HeaderBytes + LayoutOf(value.GetType()).FieldBytes;
        }

        long VisitArray(Trail trail, Array array, double weight)
        {
            Type element = array.GetType().GetElementType();
            if (Members.HoldsReferences(element))
            {
                long length = array.LongLength;
                long samples = Math.Min(length, samplesPerArray);
                if (weight > 1)
                    samples = Math.Min(samples, NestedSamples);
                trail.IsSampled |= samples < length;
                for (long sample = 0; sample < samples; sample++)
                {
                    // Scattered within its stretch, so that the samples do not fall in step with the contents.
                    long first = sample * length / samples,
                        stretch = (sample + 1) * length / samples - first;
                    long position = first + sample * 2654435761 % stretch;
                    FollowStored(trail, element, ElementAt(array, position), weight * stretch);
                }
            }
            return HeaderBytes + array.LongLength * InlineBytesOf(element);
        }

        static object ElementAt(Array array, long position)
        {
            var indices = new int[array.Rank];
            for (int dimension = array.Rank - 1; dimension >= 0; dimension--)
            {
                indices[dimension] =
                    array.GetLowerBound(dimension) + (int)(position % array.GetLength(dimension));
                position /= array.GetLength(dimension);
            }
            return array.GetValue(indices);
        }
    }
}
