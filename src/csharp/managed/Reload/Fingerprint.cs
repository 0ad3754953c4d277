using System;
using System.Collections;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A hash of a value's contents that is the same in old and new code. It tells whether a field still holds
    /// its default, and whether the default was edited.
    /// </summary>
    struct Fingerprint
    {
        /// <summary>A default larger or deeper than this counts as state, and edits to it do not reach live objects.</summary>
        const int MaxParts = 100000,
            MaxDepth = 24;

        /// <summary>Zero when the value was too large.</summary>
        internal long Hash;
        int parts,
            budget;

        internal static Fingerprint Of(object value) => Of(value, MaxParts);

        /// <summary>Looks at no more of <paramref name="value"/> than this fingerprint's own size.</summary>
        internal bool Matches(object value) => Hash != 0 && Of(value, parts).Hash == Hash;

        static Fingerprint Of(object value, int budget)
        {
            var print = new Fingerprint { Hash = 1, budget = budget };
            print.Hash = print.Add(value, 0) ? print.Hash | 1 : 0;
            return print;
        }

        void Mix(long bits)
        {
            Hash = (Hash ^ bits) * 0x100000001b3;
            Hash ^= Hash >> 29;
        }

        void Mix(string text)
        {
            foreach (char unit in text)
                Mix(unit);
            Mix(-text.Length);
        }

        bool Add(object value, int depth)
        {
            if (++parts > budget || depth > MaxDepth)
                return false;
            if (value == null || value is Entity)
            {
                Mix(value == null ? -1 : (long)((Entity)value).ID);
                return true;
            }
            Shape shape = Shape.Of(value.GetType());
            Mix(shape.Name);
            switch (shape.Kind)
            {
                case ShapeKind.Primitive:
                    Mix(Primitives.ToBits(value));
                    return true;
                case ShapeKind.String:
                case ShapeKind.Enum:
                case ShapeKind.Type:
                    Mix(value.ToString());
                    return true;
                case ShapeKind.Delegate:
                    foreach (Delegate part in ((Delegate)value).GetInvocationList())
                        Mix(part.Method.Name);
                    return true;
                case ShapeKind.Array:
                case ShapeKind.Keyed:
                    if (value is Array && ((Array)value).LongLength > budget)
                        return false;
                    foreach (object item in (IEnumerable)value)
                        if (!Add(item, depth + 1))
                            return false;
                    break;
            }
            foreach (FieldInfo field in shape.Fields)
                if (!Add(field.GetValue(value), depth + 1))
                    return false;
            return true;
        }
    }
}
