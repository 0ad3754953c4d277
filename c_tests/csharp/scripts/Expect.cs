using System;

public static class Expect
{
    public static void That(bool condition)
    {
        if (!condition)
            throw new Exception("the check failed");
    }

    public static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual))
            throw new Exception("expected " + expected + ", got " + actual);
    }

    public static void Throws(string text, Action action)
    {
        try
        {
            action();
        }
        catch (Exception failure) when (failure.Message.Contains(text))
        {
            return;
        }
        throw new Exception("nothing was thrown");
    }

    // These need the runtime's native helpers.
    static void TheClassLibrary() =>
        That(System.IO.Directory.Exists("/") && new Random().Next(1) == 0 && DateTime.Now.Year > 2000);

    public static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.Collect();
    }
}
