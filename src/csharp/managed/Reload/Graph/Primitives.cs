using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>The built-in value types as bits, and arrays of plain data as bytes.</summary>
    static unsafe class Primitives
    {
        internal static int SizeOf(Type type)
        {
            switch (Type.GetTypeCode(type))
            {
                case TypeCode.Boolean:
                case TypeCode.SByte:
                case TypeCode.Byte:
                    return 1;
                case TypeCode.Char:
                case TypeCode.Int16:
                case TypeCode.UInt16:
                    return 2;
                case TypeCode.Int32:
                case TypeCode.UInt32:
                case TypeCode.Single:
                    return 4;
                // IntPtr and UIntPtr have no code of their own.
                case TypeCode.Object:
                    return IntPtr.Size;
                default:
                    return 8;
            }
        }

        internal static long ToBits(object value)
        {
            if (value is int)
                return (int)value;
            if (value is float)
            {
                float single = (float)value;
                return *(int*)&single;
            }
            if (value is double)
                return BitConverter.DoubleToInt64Bits((double)value);
            if (value is ulong)
                return (long)(ulong)value;
            if (value is IntPtr)
                return (long)(IntPtr)value;
            if (value is UIntPtr)
                return (long)(ulong)(UIntPtr)value;
            return ((IConvertible)value).ToInt64(null);
        }

        internal static object FromBits(Type type, long bits)
        {
            if (type == typeof(int))
                return (int)bits;
            if (type == typeof(float))
            {
                int word = (int)bits;
                return *(float*)&word;
            }
            if (type == typeof(double))
                return BitConverter.Int64BitsToDouble(bits);
            if (type == typeof(ulong))
                return (ulong)bits;
            if (type == typeof(IntPtr))
                return (IntPtr)bits;
            if (type == typeof(UIntPtr))
                return (UIntPtr)(ulong)bits;
            return Convert.ChangeType(bits, type, null);
        }

        /// <summary>Copies an array's memory to a stream.</summary>
        internal static void WriteArray(Stream stream, Array array, int elementSize) =>
            Transfer(array, elementSize, stream, toStream: true);

        /// <summary>Fills an array's memory from a stream.</summary>
        internal static void ReadArray(Stream stream, Array array, int elementSize) =>
            Transfer(array, elementSize, stream, toStream: false);

        static void Transfer(Array array, int elementSize, Stream stream, bool toStream)
        {
            const int ChunkBytes = 32 << 10;
            long size = array.LongLength * elementSize;
            var chunk = new byte[Math.Min(size, ChunkBytes)];
            GCHandle pin = GCHandle.Alloc(array, GCHandleType.Pinned);
            try
            {
                for (long done = 0; done < size; done += chunk.Length)
                {
                    int count = (int)Math.Min(chunk.Length, size - done);
                    var memory = (IntPtr)((byte*)pin.AddrOfPinnedObject() + done);
                    if (toStream)
                    {
                        Marshal.Copy(memory, chunk, 0, count);
                        stream.Write(chunk, 0, count);
                    }
                    else
                    {
                        int read = stream.Read(chunk, 0, count);
                        Marshal.Copy(chunk, 0, memory, read);
                    }
                }
            }
            finally
            {
                pin.Free();
            }
        }
    }
}
