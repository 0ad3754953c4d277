using System;

namespace Plait.Hosting
{
    /// <summary>Makes and reads the items that need nothing of a graph.</summary>
    static unsafe class Items
    {
        internal static WorldItem Nil => default(WorldItem);

        internal static WorldItem Of(WorldItemKind kind, long number) =>
            new WorldItem { Kind = kind, Low = number };

        internal static WorldItem Bool(bool value) => Of(WorldItemKind.Bool, value ? 1 : 0);

        internal static WorldItem Int(long value) => Of(WorldItemKind.Int, value);

        internal static WorldItem Float(double value) =>
            Of(WorldItemKind.Float, BitConverter.DoubleToInt64Bits(value));

        internal static WorldItem Entity(ulong id) => Of(WorldItemKind.Entity, (long)id);

        internal static WorldItem Vector(WorldItemKind kind, float x, float y, float z = 0, float w = 0) =>
            new WorldItem
            {
                Kind = kind,
                Low = Pack(x, y),
                High = Pack(z, w),
            };

        internal static bool AreSame(WorldItem a, WorldItem b) =>
            a.Kind == b.Kind && a.Low == b.Low && a.High == b.High;

        internal static double FloatOf(WorldItem item) => BitConverter.Int64BitsToDouble(item.Low);

        internal static Vector4 PartsOf(WorldItem item) =>
            new Vector4(Unpack(item.Low), Unpack(item.Low >> 32), Unpack(item.High), Unpack(item.High >> 32));

        static long Pack(float low, float high) => *(uint*)&low | (long)*(uint*)&high << 32;

        static float Unpack(long bits)
        {
            int word = (int)bits;
            return *(float*)&word;
        }
    }
}
