using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

partial class Programs
{
    [Program]
    void LinesBesideConstants()
    {
        const List<int>[] lists = null;
        const (int, string)[] pairs = null;
        const Dictionary<string, int> map = null;
        const dynamic anything = null;
        const nint word = 5;
        const Registry<int>.Kind kind = Registry<int>.Kind.Late;
        Show($"{lists}{pairs}{map}{(object)anything}{word}{kind}{Pass(1)}");
        Require(new StackFrame(0, true).GetFileLineNumber() > 0);
    }

    [Program(NotIn = "catch filtered finally")]
    void SpansAndRanges()
    {
        Span<int> cells = stackalloc int[Pass(6)];
        ReadOnlySpan<int> given = [3, 1, 2];
        given.CopyTo(cells[2..]);
        foreach (ref int cell in cells)
            cell *= given[^1];
        ShowAll(cells.ToArray());
        Show("seven b"u8[Pass(2)] + " " + "hello"[1..^1] + " " + ("abc".AsSpan() is ['a', .., 'c']));
        Show(CountOf(0.5, Pass(1)));
    }

    static int CountOf(params ReadOnlySpan<double> parts) => parts.Length;

    [Program]
    void CollectionExpressions()
    {
        int[] some = [Pass(1), 2];
        List<long> more = [0, .. some, .. some.Select(n => n * 10), 7];
        IReadOnlyList<string> names = ["a", "b" + some.Contains(2)];
        ShowAll(more);
        ShowAll(names);
        ShowAll(some.Reverse());
    }

    [Program]
    void ManagedFunctionPointers()
    {
        Show(ThroughPointer(Pass(6)));
    }

    static unsafe int ThroughPointer(int number)
    {
        delegate* <int, int> function = &Fibonacci;
        return function(number);
    }
}
