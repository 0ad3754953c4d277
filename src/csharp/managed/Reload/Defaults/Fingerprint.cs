using System;
using System.Collections;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A hash of a value's contents that is the same in old and new code. It tells whether a field still
    /// holds its default, and whether the default was edited.
    /// </summary>
    struct Fingerprint
    {
        // A default that is larger or deeper than these counts as state, and edits to it do not reach live
        // objects.
        internal const int MaxParts = 100000;
        internal const int MaxDepth = 24;

        /// <summary>The multiplier of the 64-bit FNV hash.</summary>
        const long FnvPrime = 0x100000001b3;

        /// <summary>Folds the high bits of a product back into the low ones.</summary>
        const int FoldShift = 29;

        /// <summary>
        /// An odd number, or zero if the value was too large. A snapshot uses an even one as a marker.
        /// </summary>
        internal long Hash;

        /// <summary>How many values have been hashed.</summary>
        int parts;

        /// <summary>How many may be.</summary>
        int budget;

        internal static Fingerprint Of(object value) => Of(value, MaxParts);

        /// <summary>
        /// Whether a value has this fingerprint. It looks at no more of the value than the original had.
        /// </summary>
        internal bool Matches(object value) => Hash != 0 && Of(value, parts).Hash == Hash;

        internal int Size => parts;

        internal static Fingerprint Of(object value, int budget)
        {
            var fingerprint = new Fingerprint { Hash = 1, budget = budget };
            bool isComplete = fingerprint.Add(value, depth: 0);
            fingerprint.Hash = isComplete ? fingerprint.Hash | 1 : 0;
            return fingerprint;
        }

        internal void Mix(long bits)
        {
            Hash = (Hash ^ bits) * FnvPrime;
            Hash ^= Hash >> FoldShift;
        }

        internal void Mix(string text)
        {
            foreach (char unit in text)
                Mix(unit);
            Mix(-text.Length);
        }

        /// <summary>Mixes in a value and all that it reaches. Returns false if that is too much.</summary>
        bool Add(object value, int depth)
        {
            parts++;
            if (parts > budget || depth > MaxDepth)
                return false;
            if (value == null || value is Entity)
            {
                Mix(value == null ? -1 : (long)((Entity)value).ID);
                return true;
            }

            TypeSchema schema = TypeSchema.Of(value.GetType());
            Mix(schema.Name);
            switch (schema.Kind)
            {
                case SchemaKind.Primitive:
                    Mix(Primitives.ToBits(value));
                    return true;
                case SchemaKind.String:
                case SchemaKind.Enum:
                case SchemaKind.Type:
                    Mix(value.ToString());
                    return true;
                case SchemaKind.Replica:
                    return AddReplica(value, schema.Replica, depth);
                case SchemaKind.Array:
                case SchemaKind.Keyed:
                    if (value is Array && ((Array)value).LongLength > budget)
                        return false;
                    if (!AddAll((IEnumerable)value, depth))
                        return false;
                    break;
            }

            if (schema.Bytes != null)
                Mix(Convert.ToBase64String(Structs.ToBytes(value, schema.Bytes)));
            for (int i = 0; i < schema.Inline?.Length; i++)
            {
                if (!Add(schema.Inline.ElementAt(value, i), depth + 1))
                    return false;
            }
            foreach (FieldInfo field in schema.Fields)
            {
                if (!Add(field.GetValue(value), depth + 1))
                    return false;
            }
            return true;
        }

        bool AddReplica(object value, Replica replica, int depth)
        {
            if (replica is ImmutableReplica || replica is FrozenReplica)
                return AddAll((IEnumerable)value, depth);
            if (value is EngineObject engineObject)
            {
                Mix((long)(engineObject.hold?.Id ?? 0));
                return true;
            }
            if (replica is LazyReplica lazy)
                return !lazy.HasValue(value) && Add(LazyReplica.FactoryOf(value), depth + 1);
            if (replica is MemberReplica || replica is RegexReplica)
            {
                Mix(replica is RegexReplica ? RegexReplica.Describe(value) : value.ToString());
                return true;
            }
            // What a task, a weak reference or a blocking collection holds is state.
            if (!(value is Delegate function))
                return false;

            foreach (Delegate part in function.GetInvocationList())
            {
                Mix(part.Method.Name);
                // The same method of each instance is the same default.
                if (!(part.Target is Entity) && !Add(part.Target, depth + 1))
                    return false;
            }
            return true;
        }

        bool AddAll(IEnumerable items, int depth)
        {
            foreach (object item in items)
            {
                if (!Add(item, depth + 1))
                    return false;
            }
            return true;
        }
    }
}
