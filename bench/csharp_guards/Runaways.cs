static class Runaways
{
    static void Harmless() { }

    static void Loop()
    {
        while (true) { }
    }

    static void Catching()
    {
        while (true)
        {
            try
            {
                Loop();
            }
            catch { }
        }
    }

    static void Finally()
    {
        try
        {
            Loop();
        }
        finally
        {
            Loop();
        }
    }

    static long Recursing(int n = 100) => n < 2 ? n : Recursing(n - 1) + Recursing(n - 2);

    static void Allocating()
    {
        for (int i = 0; ; i++)
            i.ToString();
    }

    static double Counting()
    {
        double total = 1;
        for (int i = 0; i < int.MaxValue; i++)
            total = System.Math.Sqrt(total + i);
        return total;
    }
}
