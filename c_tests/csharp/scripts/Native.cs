using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Plait;

namespace Old
{
    struct Ray
    {
        public Vector3 origin;
        public double length;
    }

    // What an engine that embedded Mono by hand already has.
    static class Native
    {
        [MethodImpl(MethodImplOptions.InternalCall)]
        internal static extern int Twice(int number);

        [MethodImpl(MethodImplOptions.InternalCall)]
        internal static extern double Twice(double number);

        [MethodImpl(MethodImplOptions.InternalCall)]
        internal static extern void Cast(ref Ray ray, Vector3 way, out Vector3 end);

        [MethodImpl(MethodImplOptions.InternalCall)]
        internal static extern string Shout(string text);

        [MethodImpl(MethodImplOptions.InternalCall)]
        internal static extern void Relocate();

        [MethodImpl(MethodImplOptions.InternalCall)]
        internal static extern void Unregistered();

        [DllImport("libc", EntryPoint = "strlen")]
        internal static extern IntPtr Length([MarshalAs(UnmanagedType.LPStr)] string text);

        internal static int Managed() => 1;
    }
}

public static class Externs
{
    static void Imports() => Expect.Equal(4, (int)Old.Native.Length("four") * Old.Native.Managed());

    static void Calls()
    {
        Expect.Equal((6, 0.5), (Old.Native.Twice(3), Old.Native.Twice(0.25)));
        var ray = new Old.Ray { origin = Vector3.One, length = 2 };
        Vector3 end;
        Old.Native.Cast(ref ray, new Vector3(0, 0, 3), out end);
        Expect.Equal((new Vector3(1, 1, 7), 0.0), (end, ray.length));
        Expect.Equal(("你好!", "!"), (Old.Native.Shout("你好"), Old.Native.Shout(null)));

        Body body = new Entity(1).GetComponent<Body>();
        body.I32 = 5;
        Old.Native.Relocate();
        Expect.Equal(5, body.I32);
    }

    static void Forgotten() => Old.Native.Unregistered();
}
