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
        const int MaxParts = 100000;
        const int MaxDepth = 24;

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

        static Fingerprint Of(object value, int budget)
        {
            var fingerprint = new Fingerprint { Hash = 1, budget = budget };
            bool isComplete = fingerprint.Add(value, depth: 0);
            fingerprint.Hash = isComplete ? fingerprint.Hash | 1 : 0;
            return fingerprint;
        }

        void Mix(long bits)
        {
            Hash = (Hash ^ bits) * FnvPrime;
            Hash ^= Hash >> FoldShift;
        }

        void Mix(string text)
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
                case SchemaKind.Delegate:
                    foreach (Delegate part in ((Delegate)value).GetInvocationList())
                        Mix(part.Method.Name);
                    return true;
                case SchemaKind.Array:
                case SchemaKind.Keyed:
                    if (value is Array && ((Array)value).LongLength > budget)
                        return false;
                    foreach (object item in (IEnumerable)value)
                    {
                        if (!Add(item, depth + 1))
                            return false;
                    }
                    break;
            }

            foreach (FieldInfo field in schema.Fields)
            {
                if (!Add(field.GetValue(value), depth + 1))
                    return false;
            }
            return true;
        }
    }
}
