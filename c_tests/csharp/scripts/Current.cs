using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using Plait;

record Item(int Price)
{
    public required string Name { get; init; }
}

file class Till
{
    internal int Sales;
}

/// <summary>Uses what Roslyn needs of a class library, and Mono's lacks.</summary>
class Current : Entity
{
    readonly Lock gate = new();
    readonly object till = new Till();
    Item item = new(0) { Name = "gem" };

    static string TextOf(bool value, [CallerArgumentExpression(nameof(value))] string text = "") => text;

    string Buy()
    {
        int price = item.Price + 1;
        lock (gate)
            item = item with { Price = price };

        int[] digits = [1, 2, 3];
        ReadOnlySpan<char> word = "abc";
        string letters = "" + word[0];
        foreach (char letter in word[1..^1])
            letters += letter;
        int sales = ++((Till)till).Sales;
        return $"{item} {string.Concat(digits.Reverse())} {letters} {TextOf(price > 0)} {sales}";
    }

    static void Main() => Log.Info(new Current().Buy());
}
