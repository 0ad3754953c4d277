using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

partial class Programs
{
    [Program]
    void ConstantSpans()
    {
        // The odd sizes leave whatever follows them out of line, unless it is aligned.
        ReadOnlySpan<byte> bytes = [1, 2, 3],
            text = "seven b"u8;
        ReadOnlySpan<short> shorts = [1, 2, 3];
        ReadOnlySpan<int> ints = [1, 2, 3, 4, 5];
        ReadOnlySpan<long> longs = [1, 2, 3],
            one = [9];
        ReadOnlySpan<float> floats = [0.5f, 2, 3];
        ReadOnlySpan<double> doubles = [0.25, 0.5, 1, 3];
        int at = Pass(2);
        Show(
            $"{bytes[at]} {text[at]} {shorts[at]} {ints[at]} {longs[at]} {one[0]} {floats[at]} {doubles[at]}"
        );
        Show(LastOf(0.5, 1.5, 3));
        Require(
            IsAligned(shorts)
                && IsAligned(ints)
                && IsAligned(longs)
                && IsAligned(floats)
                && IsAligned(doubles)
        );
    }

    static double LastOf(params ReadOnlySpan<double> parts) => parts[^1];

    static unsafe bool IsAligned<T>(ReadOnlySpan<T> span)
        where T : unmanaged
    {
        fixed (T* start = span)
            return (nint)start % sizeof(T) == 0;
    }

    [Program(NotIn = "catch filtered finally")]
    void Spans()
    {
        Span<int> cells = stackalloc int[Pass(6)];
        Span<int> given = stackalloc[] { 3, 1, 2 };
        given.Sort();
        given.CopyTo(cells[2..]);
        foreach (ref int cell in cells)
            cell *= 2;
        var window = new Window<int>(ref cells[^2]);
        window.Target++;
        ShowAll(cells.ToArray());
        Show(SizeOfAny<Span<int>>() + " " + "hello"[1..^1]);
    }

    ref struct Window<T>(ref T target)
    {
        internal ref T Target = ref target;
    }

    static int SizeOfAny<T>()
        where T : allows ref struct => Unsafe.SizeOf<T>();

    [Program]
    void CollectionsAndInlineArrays()
    {
        int[] some = [Pass(1), 2];
        List<long> more = [0, .. some, .. some.Select(n => n * 10), 7];
        var four = new Four<string>();
        for (int i = 0; i < 4; i++)
            four[i] = "cell" + i;
        foreach (string cell in four)
            Show(cell);
        ShowAll(more);
        Show(FirstAfterSorting([Pass(5), 4]));
    }

    [InlineArray(4)]
    struct Four<T>
    {
        T first;
    }

    static ref readonly int FirstAfterSorting(int[] numbers)
    {
        Array.Sort(numbers);
        return ref numbers[0];
    }

    [Program]
    void UnsafeAccessors()
    {
        Vault vault = NewVault(Pass(7));
        Func<Vault, int> read = CodeOf;
        Secret(vault)++;
        Show(read(vault) + " " + CodeOf(vault) + " " + Accessors<int>.Items([1, 2])[1]);
    }

    class Vault
    {
        int secret;

        Vault(int secret)
        {
            this.secret = secret;
        }

        int Code() => secret * 2;
    }

    [UnsafeAccessor(UnsafeAccessorKind.Constructor)]
    static extern Vault NewVault(int secret);

    [UnsafeAccessor(UnsafeAccessorKind.Method, Name = "Code")]
    static extern int CodeOf(Vault vault);

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "secret")]
    static extern ref int Secret(Vault vault);

    static class Accessors<T>
    {
        [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_items")]
        internal static extern ref T[] Items(List<T> list);
    }

    [Program]
    void FunctionPointers()
    {
        Show(ThroughPointers(Pass(6)));
    }

    [UnmanagedCallersOnly]
    static int Halve(int number) => number / 2;

    static unsafe int ThroughPointers(int number)
    {
        delegate* <int, int> managed = &Fibonacci;
        delegate* unmanaged<int, int> native = &Halve;
        return native(managed(number));
    }
}
