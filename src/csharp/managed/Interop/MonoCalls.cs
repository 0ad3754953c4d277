using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Internal calls that work round faults of Mono's class library; src/csharp/clr/mono/core_calls.rs is
    /// the other side. .NET cannot load a class that has an internal call, so nothing here may be
    /// inlined.
    /// </summary>
    static unsafe class MonoCalls
    {
        [MethodImpl(MethodImplOptions.InternalCall)]
        static extern int LineBehindEpilogue(IntPtr method, int nativeOffset);

        [MethodImpl(MethodImplOptions.InternalCall)]
        static extern Assembly LoadAssembly(byte* image, int imageLength, byte* symbols, int symbolsLength);

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static int LineOf(StackFrame frame)
        {
            int line = LineBehindEpilogue(frame.GetMethod().MethodHandle.Value, frame.GetNativeOffset());
            return line > 0 ? line : frame.GetFileLineNumber();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        internal static Assembly Load(byte[] image, byte[] symbols)
        {
            fixed (byte* code = image)
            {
                fixed (byte* lines = symbols)
                {
                    Assembly assembly = LoadAssembly(code, image.Length, lines, symbols?.Length ?? 0);
                    if (assembly == null)
                        throw new BadImageFormatException("Mono cannot load this file as an assembly");
                    return assembly;
                }
            }
        }
    }
}
