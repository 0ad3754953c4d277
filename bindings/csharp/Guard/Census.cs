using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting {
    /// <summary>Estimates how much memory each field of the scripts keeps alive, by walking a sample of it.</summary>
    sealed class Census : IEqualityComparer<object> {
        const int SamplesPerArray = 32, ObjectsPerField = 4000, HeaderBytes = 16;

        internal sealed class Holding {
            internal FieldInfo Field;
            /// <summary>Null for a static field.</summary>
            internal Entity Instance;
            internal long Bytes;
            /// <summary>Whether there was too much to walk, as in a long linked list.</summary>
            internal bool IsUnfinished;

            internal string Name => Field.DeclaringType.Name + "." + Members.SourceName(Field);

            /// <summary>The instance, or for a static field those of its class.</summary>
            internal Entity[] Suspects() => (object)Instance != null
                ? new[] { Instance }
                : Array.FindAll(Instances.Slots, instance => Field.DeclaringType.IsInstanceOfType(instance));
        }

        readonly HashSet<object> seen;
        /// <summary>Each object still to weigh, with the number of objects that it stands for.</summary>
        readonly Queue<KeyValuePair<object, double>> waiting = new Queue<KeyValuePair<object, double>>();
        readonly Dictionary<Type, FieldInfo[]> fields = new Dictionary<Type, FieldInfo[]>();
        readonly List<Holding> holdings = new List<Holding>();

        Census() { seen = new HashSet<object>(this); }

        bool IEqualityComparer<object>.Equals(object a, object b) => ReferenceEquals(a, b);
        int IEqualityComparer<object>.GetHashCode(object value) => RuntimeHelpers.GetHashCode(value);

        /// <summary>The largest first. Fields that were too large to walk share what is left of <paramref name="live"/>.</summary>
        internal static List<Holding> Take(long live) {
            var census = new Census();
            foreach (Type type in Statics.InUse())
                foreach (FieldInfo field in Statics.FieldsOf(type)) census.Weigh(field, null);
            foreach (Entity instance in Instances.Slots)
                if ((object)instance != null)
                    foreach (FieldInfo field in census.FieldsOf(instance.GetType())) census.Weigh(field, instance);

            census.holdings.ForEach(holding => live -= holding.Bytes);
            List<Holding> unfinished = census.holdings.FindAll(holding => holding.IsUnfinished);
            unfinished.ForEach(holding => holding.Bytes += Math.Max(live, 0) / unfinished.Count);
            census.holdings.Sort((a, b) => b.Bytes.CompareTo(a.Bytes));
            return census.holdings;
        }

        FieldInfo[] FieldsOf(Type type) {
            FieldInfo[] found;
            if (fields.TryGetValue(type, out found)) return found;
            var all = new List<FieldInfo>();
            for (Type level = type; level != null && level != typeof(Entity); level = level.BaseType) all.AddRange(level.GetFields(Members.Instance));
            return fields[type] = all.ToArray();
        }

        void Weigh(FieldInfo field, Entity instance) {
            Follow(field, instance, 1);
            double bytes = 0;
            for (int count = 0; count < ObjectsPerField && waiting.Count > 0; count++) {
                KeyValuePair<object, double> next = waiting.Dequeue();
                bytes += next.Value * Visit(next.Key, next.Value);
            }
            if (bytes > 0) holdings.Add(new Holding { Field = field, Instance = instance, Bytes = (long)bytes, IsUnfinished = waiting.Count > 0 });
            waiting.Clear();
        }

        void Follow(FieldInfo field, object holder, double weight) {
            if (field.FieldType.IsPrimitive || field.FieldType.IsPointer) return;
            try {
                Follow(field.GetValue(holder), weight);
            } catch (Exception) {
                // Reading a field runs its class's static constructor, which may have failed.
            }
        }

        void Follow(object value, double weight) {
            if (value == null || value is MemberInfo || (value as Entity)?.Attached == true || !seen.Add(value)) return;
            waiting.Enqueue(new KeyValuePair<object, double>(value, weight));
        }

        /// <summary>Gives an object's own size, and queues what it refers to.</summary>
        long Visit(object value, double weight) {
            if (value is string) return HeaderBytes + 2L * ((string)value).Length;
            var array = value as Array;
            if (array == null) {
                FieldInfo[] own = FieldsOf(value.GetType());
                foreach (FieldInfo field in own) Follow(field, value, weight);
                return value is ValueType ? sizeof(int) * own.Length : HeaderBytes + IntPtr.Size * own.Length;
            }
            Type element = array.GetType().GetElementType();
            if (element.IsPrimitive) return HeaderBytes + array.LongLength * Buffer.ByteLength(Array.CreateInstance(element, 1));
            long samples = array.Rank == 1 && array.GetLowerBound(0) == 0 && !element.IsPointer ? Math.Min(array.Length, SamplesPerArray) : 0;
            for (long i = 0; i < samples; i++) Follow(array.GetValue(i * array.Length / samples), weight * array.Length / samples);
            return HeaderBytes + (element.IsValueType && samples > 0 ? 0 : array.LongLength * IntPtr.Size);
        }
    }
}
