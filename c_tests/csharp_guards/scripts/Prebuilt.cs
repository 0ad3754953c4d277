// A library that knows nothing of Plait, built unoptimized.
using System;
using System.Collections.Generic;

public static class Prebuilt
{
    static void Spin()
    {
        while (true) // here
        {
            try
            {
                while (true) { } // here
            }
            catch { }
        }
    }

    static int Dive()
    {
        return Dive() + 1; // here
    }

    static IEnumerable<int> Steps()
    { // here
        foreach (int step in Steps()) // here
            yield return step; // here
    }

    static void Walk()
    {
        Steps().GetEnumerator().MoveNext();
    }

    static void Hoard()
    {
        var hoard = new List<int[]>(); // here
        while (true) // here
            hoard.Add(new int[1000]); // here
    }

    static void Exit()
    {
        Environment.Exit(1); // here
    }
}
