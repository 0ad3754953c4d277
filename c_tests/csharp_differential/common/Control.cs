using System;
using System.Collections.Generic;

partial class Programs
{
    [Program]
    void Arithmetic()
    {
        int a = Pass(int.MaxValue),
            b = Pass(-7);
        Show(
            unchecked(a + 1)
                + " "
                + b / 2
                + " "
                + b % 3
                + " "
                + (b >> 1)
                + " "
                + ((uint)b >> 1)
                + " "
                + (long)a * b
        );
        Show(1.5m * b + " " + (byte)b + " " + (char)('a' - b) + " " + b / 0.0 + " " + (float)b / 4);
        try
        {
            Show(checked(a + Pass(1)));
        }
        catch (OverflowException)
        {
            Show("overflow");
        }
        try
        {
            Show(a / Pass(0));
        }
        catch (DivideByZeroException)
        {
            Show("zero");
        }
        int? some = Pass(3),
            none = null;
        Show((some + none ?? -1) + " " + (some * 2) + " " + (none < some));
    }

    [Program]
    void CountedLoops()
    {
        int end = Pass(100003),
            step = Pass(7);
        long sum = 0;
        for (int i = 0; i < end; i++)
            sum += i;
        for (int i = -5; i <= end; i += step)
            sum ^= i;
        for (int i = end; i > 0; i -= 3)
            sum += i & 5;
        for (int i = int.MaxValue - 70000; i < int.MaxValue; i++)
            sum++;
        for (int i = 0; i < end && sum % 1000 != 1; i++)
            sum += 3;
        for (int i = end; i < 3; i++)
            sum = 0;
        int last;
        for (last = 0; last < end; last += 2)
        {
            if (last % 3 == 0)
                continue;
            if (last > 90000)
                break;
            sum += last;
        }
        Show(sum + " " + last);
    }

    [Program]
    void LoopsThatChangeTheirBounds()
    {
        int end = Pass(10),
            turns = 0;
        for (int i = 0; i < end; i++)
        {
            if (end < 90000)
                end += 2;
            turns++;
        }
        var items = new int[Pass(3)];
        for (int i = 0; i < items.Length; i++)
        {
            if (i == 2)
                items = new int[9];
            turns++;
        }
        for (int i = 0; i < 100; i++)
            Triple(ref i);
        int at = 0;
        try
        {
            for (at = 0; at < end; at++)
                turns += items[at];
        }
        catch (IndexOutOfRangeException)
        {
            Show(at);
        }
        Show(turns);
    }

    static void Triple(ref int number) => number *= 3;

    [Program]
    void FloatsInLoops()
    {
        double x = Pass(1),
            y = 0;
        float z = 0.5f;
        var place = new Plait.Vector3(0, 1, 2);
        while (x < 5000)
        {
            x += 0.25;
            y = y * 0.5 + Math.Sqrt(x);
            z = -z;
            place += new Plait.Vector3(z, 1, 0);
        }
        do x /= 2;
        while (x > 1);
        Show(x + " " + y.ToString("F6") + " " + z + " " + place.Y);
    }

    [Program]
    void Jumps()
    {
        int state = Pass(0),
            turns = 0;
        again:
        switch (state)
        {
            case 0:
                state = 2;
                goto again;
            case 1:
                turns += 10;
                goto case 3;
            case 2:
                state = ++turns < 5 ? 0 : 1;
                goto again;
            case 3:
                break;
            default:
                goto again;
        }
        for (int row = 0; row < 9; row++)
        for (int column = 0; column < 9; column++)
            if (row * column == Pass(42))
                goto found;
            else
                turns++;
        found:
        foreach (
            string word in new[] { "one", "two", "three", "four", "five", "six", "seven", "eight", null }
        )
        {
            switch (word)
            {
                case "one":
                case "three":
                case "five":
                case "seven":
                    turns += 1;
                    break;
                case "two":
                case "four":
                case "six":
                    turns *= 2;
                    continue;
                case null:
                    turns = -turns;
                    break;
            }
        }
        Show(turns);
    }

    [Program]
    void Recursion()
    {
        Func<int, int> triangle = null;
        triangle = n => n == 0 ? 0 : n + triangle(n - 1);
        Show(Fibonacci(Pass(15)) + " " + IsEven(Pass(2001)) + " " + triangle(Pass(1000)));
    }

    static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    static bool IsEven(int n) => n == 0 || IsOdd(n - 1);

    static bool IsOdd(int n) => n != 0 && IsEven(n - 1);

    [Program]
    void OrderOfEvaluation()
    {
        var log = new List<int>();
        Func<int, int> note = n =>
        {
            log.Add(n);
            return n;
        };
        var cells = new int[4];
        cells[note(1)] +=
            note(2) * (note(0) > 0 ? note(8) : Pass(note(3))) + Math.Max(val2: note(4), val1: note(5));
        Show(note(6) > 6 && note(7) > 0 || note(9) == 9);
        ShowAll(log);
        ShowAll(cells);
    }
}
