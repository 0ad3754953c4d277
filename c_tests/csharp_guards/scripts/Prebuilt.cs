// A library that knows nothing of Plait, built unoptimized.
using System;
using System.Collections.Generic;

public static class Prebuilt {
    static void Spin() { while (true) { try { while (true) { } } catch { } } } // here
    static int Dive() { return Dive() + 1; } // here
    static IEnumerable<int> Steps() { foreach (int step in Steps()) yield return step; } // here
    static void Walk() { Steps().GetEnumerator().MoveNext(); }
    static void Hoard() { var hoard = new List<int[]>(); while (true) hoard.Add(new int[1000]); } // here
    static void Exit() { Environment.Exit(1); } // here
}
