using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Plait.Weaving
{
    /// <summary>
    /// The way in from Rust. Any number of threads may be inside. The request is described in
    /// src/csharp/protocol/description/weaver.rs, from which the build generates its types.
    /// </summary>
    static unsafe class WeaverEntryPoint
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate void WeaverEntryFn(IntPtr request);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate void ReceiveWovenFn(IntPtr destination, IntPtr reply);

        /// <summary>This keeps the delegate alive while Rust has its address.</summary>
        static readonly WeaverEntryFn entry = Receive;

        /// <summary>The host finds this by name. It stores the entry point's address.</summary>
        public static int Address(IntPtr result, int size)
        {
            *(IntPtr*)result = Marshal.GetFunctionPointerForDelegate(entry);
            return 0;
        }

        static void Receive(IntPtr address)
        {
            var request = (WeaveRequest*)address;
            try
            {
                WeaveJob job = JobFor(request);
                Weaver.Rewrite(job);
                Reply(request, job, error: "");
            }
            catch (Exception failure)
            {
                Reply(request, new WeaveJob { Image = new byte[0] }, MessageFor(failure));
            }
        }

        static WeaveJob JobFor(WeaveRequest* request) =>
            new WeaveJob
            {
                Image = Copy(request->Code),
                Symbols = Copy(request->Symbols),
                References = CopyAll(request->References),
                Folders = Array.ConvertAll(CopyAll(request->Folders), Encoding.UTF8.GetString),
                Documents = Array.ConvertAll(CopyAll(request->Documents), Encoding.UTF8.GetString),
                DocumentTexts = Array.ConvertAll(CopyAll(request->DocumentTexts), Encoding.UTF8.GetString),
                DocumentChecksums = CopyAll(request->DocumentChecksums),
                IsForDebugging = request->IsForDebugging,
                AddsGuards = request->AddsGuards,
                MakesPublicCopy = request->MakesPublicCopy,
                IsConsoleCode = request->IsConsoleCode,
                ChecksDeterminism = request->ChecksDeterminism,
                IsDeterministic = request->IsDeterministic,
                GuardAddresses = request->GuardAddresses,
            };

        static string Join(List<DeterminismWarning> warnings) =>
            string.Concat(
                warnings.ConvertAll(each => each.Path + "\0" + each.Line + "\0" + each.Message + "\0")
            );

        static string MessageFor(Exception failure)
        {
            if (failure is MissingReferenceException)
                return failure.Message;
            return "cannot add guards to the assembly: " + failure.GetType().Name + ": " + failure.Message;
        }

        static byte[] Copy(ByteSlice bytes)
        {
            var copy = new byte[bytes.Length];
            if (bytes.Length > 0)
                Marshal.Copy((IntPtr)bytes.Start, copy, 0, copy.Length);
            return copy;
        }

        static byte[][] CopyAll(ByteSliceSlice list)
        {
            var copies = new byte[list.Length][];
            for (int i = 0; i < list.Length; i++)
                copies[i] = Copy(list.Start[i]);
            return copies;
        }

        /// <summary>Hands the results to Rust, which copies them while they are pinned.</summary>
        static void Reply(WeaveRequest* request, WeaveJob job, string error)
        {
            var receive = Marshal.GetDelegateForFunctionPointer<ReceiveWovenFn>(request->Receive);
            byte[] code = job.Image;
            byte[] symbols = job.Symbols ?? new byte[0];
            byte[] methodBytes = Encoding.UTF8.GetBytes(job.Methods);
            byte[] warningBytes = Encoding.UTF8.GetBytes(Join(job.Warnings));
            byte[] errorBytes = Encoding.UTF8.GetBytes(error);

            fixed (byte* codeStart = code)
            fixed (byte* symbolsStart = symbols)
            fixed (byte* methodStart = methodBytes)
            fixed (byte* warningStart = warningBytes)
            fixed (byte* errorStart = errorBytes)
            {
                var reply = new WeaveReply
                {
                    Code = new ByteSlice(codeStart, code.Length),
                    Symbols = new ByteSlice(symbolsStart, symbols.Length),
                    Methods = new SharedText(methodStart, methodBytes.Length),
                    Warnings = new SharedText(warningStart, warningBytes.Length),
                    Error = new SharedText(errorStart, errorBytes.Length),
                };
                receive((IntPtr)request->Destination, (IntPtr)(&reply));
            }
        }
    }
}
