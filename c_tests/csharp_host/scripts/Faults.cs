using System;
using System.Threading;

static class Faults
{
    public static int[] none;
    public static int zero;

    static int Null() => none.Length;

    static int Divide() => 1 / zero;

    static bool CatchesNullOnOwnThread()
    {
        bool caught = false;
        var thread = new Thread(() =>
        {
            try
            {
                Null();
            }
            catch (NullReferenceException)
            {
                caught = true;
            }
        });
        thread.Start();
        thread.Join();
        return caught;
    }
}
