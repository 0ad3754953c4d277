using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Plait.Weaving
{
    /// <summary>
    /// The way in from Rust; src/csharp/weaver.rs is the other side. Any number of threads may be inside.
    /// </summary>
    static unsafe class Entry
    {
        struct Bytes
        {
            internal IntPtr Start;
            internal long Length;
        }

        struct Request
        {
            internal Bytes Image,
                Symbols;
            internal Bytes* References;
            internal long ReferenceCount;
            internal Bytes* Folders;
            internal long FolderCount;
            internal Bytes* Documents;
            internal long DocumentCount;
            internal long Link,
                Alarm;
            internal IntPtr Give,
                Output;
        }

        enum Part
        {
            Image,
            Symbols,
            Error,
        }

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate int Crossing(IntPtr unused, IntPtr request);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate void Giver(IntPtr output, int part, IntPtr start, long length);

        static readonly Crossing crossing = Cross;

        /// <summary>The host finds this by name. It stores the entry's address.</summary>
        public static int Address(IntPtr result, int size)
        {
            *(IntPtr*)result = Marshal.GetFunctionPointerForDelegate(crossing);
            return 0;
        }

        static int Cross(IntPtr unused, IntPtr address)
        {
            var request = (Request*)address;
            try
            {
                var job = new WeaveJob
                {
                    Image = Copy(request->Image),
                    Symbols = Copy(request->Symbols),
                    References = CopyAll(request->References, request->ReferenceCount),
                    Folders = CopyTexts(request->Folders, request->FolderCount),
                    Documents = CopyTexts(request->Documents, request->DocumentCount),
                    Link = request->Link,
                    Alarm = request->Alarm,
                };
                Weaver.Rewrite(job);
                Give(request, Part.Image, job.Image);
                Give(request, Part.Symbols, job.Symbols);
                return 0;
            }
            catch (Exception failure)
            {
                Give(request, Part.Error, Encoding.UTF8.GetBytes(MessageFor(failure)));
                return 1;
            }
        }

        static string MessageFor(Exception failure)
        {
            if (failure is MissingReferenceException)
                return failure.Message;
            return "cannot add guards to the assembly: " + failure.GetType().Name + ": " + failure.Message;
        }

        static byte[] Copy(Bytes bytes)
        {
            var copy = new byte[bytes.Length];
            if (bytes.Length > 0)
                Marshal.Copy(bytes.Start, copy, 0, copy.Length);
            return copy;
        }

        static byte[][] CopyAll(Bytes* list, long count)
        {
            var copies = new byte[count][];
            for (int i = 0; i < count; i++)
                copies[i] = Copy(list[i]);
            return copies;
        }

        static string[] CopyTexts(Bytes* list, long count) =>
            Array.ConvertAll(CopyAll(list, count), Encoding.UTF8.GetString);

        /// <summary>Hands one result to Rust, which copies it.</summary>
        static void Give(Request* request, Part part, byte[] bytes)
        {
            var give = (Giver)Marshal.GetDelegateForFunctionPointer(request->Give, typeof(Giver));
            fixed (byte* start = bytes)
                give(request->Output, (int)part, (IntPtr)start, bytes.Length);
        }
    }
}
