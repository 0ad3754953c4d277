using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Estimates how much memory an object keeps alive, from a sample of each array. What an earlier walk of
    /// the same <see cref="HeapWalk"/> has reached does not count again.
    /// </summary>
    sealed class HeapWalk
    {
        /// <summary>About what the runtimes add to each object.</summary>
        const int HeaderBytes = 16;

        /// <summary>How many elements are sampled of an array that is itself one of a sample.</summary>
        const int NestedSamples = 4;
        const int MaxContainers = 8;

        /// <summary>The prime of Knuth's multiplicative hash, which scatters consecutive numbers.</summary>
        const long ScatterMultiplier = 2654435761;

        /// <summary>An object that a walk has reached.</summary>
        internal sealed class ReachedObject
        {
            internal object Value;

            /// <summary>The number of objects that it stands for.</summary>
            internal double Weight;
        }

        /// <summary>The state of the walk from one root, which can be taken further.</summary>
        internal sealed class Traversal
        {
            internal readonly Queue<ReachedObject> Waiting = new Queue<ReachedObject>();

            /// <summary>The first collections on the way, if they are wanted.</summary>
            internal List<object> Containers;
            internal double Bytes;

            /// <summary>Whether part of an array has stood for the whole.</summary>
            internal bool IsSampled;

            internal bool IsFinished => Waiting.Count == 0;
        }

        sealed class TypeLayout
        {
            /// <summary>The bytes that it takes in a field or an array.</summary>
            internal long InlineBytes;
            internal long FieldBytes;

            /// <summary>The fields that lead to other objects.</summary>
            internal FieldInfo[] References;
        }

        readonly Dictionary<object, ReachedObject> seen = new Dictionary<object, ReachedObject>(
            new IdentityComparer()
        );
        readonly Dictionary<Type, TypeLayout> layouts = new Dictionary<Type, TypeLayout>();
        readonly int samplesPerArray;

        internal int Visits;

        internal HeapWalk(int samplesPerArray)
        {
            this.samplesPerArray = samplesPerArray;
        }

        internal FieldInfo[] ReferencesOf(Type type) => LayoutOf(type).References;

        internal void Start(Traversal traversal, object root) => Follow(traversal, root, 1);

        /// <summary>No walk enters an instance unless it begins there.</summary>
        internal void StartAtInstance(Traversal traversal, Entity instance) =>
            traversal.Waiting.Enqueue(new ReachedObject { Value = instance, Weight = 1 });

        /// <summary>Visits up to this many more objects.</summary>
        internal void Advance(Traversal traversal, int objects)
        {
            for (int i = 0; i < objects && !traversal.IsFinished; i++)
            {
                ReachedObject node = traversal.Waiting.Dequeue();
                // The weight is read first, since the visit resets it if the object refers to itself.
                double weight = node.Weight;
                long bytes = Visit(traversal, node);
                traversal.Bytes += weight * bytes;
                Visits++;
            }
        }

        TypeLayout LayoutOf(Type type)
        {
            if (layouts.TryGetValue(type, out TypeLayout layout))
                return layout;

            FieldInfo[] fields = type.IsPrimitive ? new FieldInfo[0] : Members.InstanceFields(type);
            layout = new TypeLayout();
            layout.References = Array.FindAll(fields, field => Members.HoldsReferences(field.FieldType));
            foreach (FieldInfo field in fields)
                layout.FieldBytes += InlineBytesOf(field.FieldType);
            if (type.IsPrimitive)
                layout.FieldBytes = Buffer.ByteLength(Array.CreateInstance(type, 1));
            layout.InlineBytes = Math.Max(layout.FieldBytes, 1);

            layouts[type] = layout;
            return layout;
        }

        long InlineBytesOf(Type type) => type.IsValueType ? LayoutOf(type).InlineBytes : IntPtr.Size;

        /// <summary>
        /// Queues an object. An instance is left out, since its fields are retainers of their own.
        /// </summary>
        void Follow(Traversal traversal, object value, double weight)
        {
            if (value == null || value is MemberInfo || (value as Entity)?.Attached == true)
                return;
            if (seen.TryGetValue(value, out ReachedObject node))
            {
                // What two samples share, the others are likely to share too.
                node.Weight = 1;
                return;
            }

            node = new ReachedObject { Value = value, Weight = weight };
            seen[value] = node;
            traversal.Waiting.Enqueue(node);
        }

        /// <summary>A struct is part of what holds it, so only its references count.</summary>
        void FollowStored(Traversal traversal, Type type, object value, double weight)
        {
            if (type.IsValueType && value != null)
                FollowFields(traversal, value, weight);
            else
                Follow(traversal, value, weight);
        }

        void FollowFields(Traversal traversal, object holder, double weight)
        {
            foreach (FieldInfo field in ReferencesOf(holder.GetType()))
                FollowStored(traversal, field.FieldType, Read(field, holder), weight);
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
        long Visit(Traversal traversal, ReachedObject node)
        {
            object value = node.Value;
            if (value is string)
                return HeaderBytes + sizeof(char) * (long)((string)value).Length;
            if (value is Array)
                return VisitArray(traversal, (Array)value, node.Weight);

            bool wantsContainers = traversal.Containers != null && traversal.Containers.Count < MaxContainers;
            if (wantsContainers && GrowthTracker.CanMeasure(value))
                traversal.Containers.Add(value);
            FollowFields(traversal, value, node.Weight);
            return HeaderBytes + LayoutOf(value.GetType()).FieldBytes;
        }

        long VisitArray(Traversal traversal, Array array, double weight)
        {
            Type element = array.GetType().GetElementType();
            if (Members.HoldsReferences(element))
                FollowSamples(traversal, array, element, weight);
            return HeaderBytes + array.LongLength * InlineBytesOf(element);
        }

        /// <summary>
        /// Cuts an array into equal ranges, and follows one element of each, which stands for its range.
        /// </summary>
        void FollowSamples(Traversal traversal, Array array, Type element, double weight)
        {
            long length = array.LongLength;
            long samples = Math.Min(length, samplesPerArray);
            if (weight > 1)
                samples = Math.Min(samples, NestedSamples);
            if (samples < length)
                traversal.IsSampled = true;

            for (long sample = 0; sample < samples; sample++)
            {
                long rangeStart = sample * length / samples;
                long rangeLength = (sample + 1) * length / samples - rangeStart;
                // Scattered within its range, so that the samples do not follow a pattern in the contents.
                long position = rangeStart + sample * ScatterMultiplier % rangeLength;
                FollowStored(traversal, element, ElementAt(array, position), weight * rangeLength);
            }
        }

        /// <summary>An element of an array of any rank, by its position in memory.</summary>
        static object ElementAt(Array array, long position)
        {
            var indices = new int[array.Rank];
            for (int dimension = array.Rank - 1; dimension >= 0; dimension--)
            {
                int length = array.GetLength(dimension);
                indices[dimension] = array.GetLowerBound(dimension) + (int)(position % length);
                position /= length;
            }
            return array.GetValue(indices);
        }
    }
}
