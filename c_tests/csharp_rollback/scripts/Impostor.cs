using System;
using Plait;

// A world that is saved with these classes names the library's own, once they are gone.
#if IMPOSTORS
#pragma warning disable CS0436
namespace System.IO
{
    public class FileStream { }
}

namespace System
{
    public static class Console
    {
        public static void WriteLine(int number) { }
    }
}
#endif

public class Secret
{
    public Secret()
    {
        Log.Info("constructed");
    }

    public int Code { get; set; }
}

public class Impostor : Entity
{
    object anything;
    Action<int> act;
    System.IO.FileStream stream;
#if IMPOSTORS
    object narrowed;
    long handle;

    void Fill()
    {
        anything = stream = new System.IO.FileStream();
        act = Console.WriteLine;
        narrowed = new Secret();
        handle = 1234;
    }
#else
    IDisposable narrowed;
    IntPtr handle;

    string Show() => $"{anything == null} {act == null} {stream == null} {narrowed == null} {handle}";
#endif
}
