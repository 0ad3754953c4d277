using System.Collections;
using Plait;

// Three copies of each kind of work. Split.lua and Split.snk do the same.
public class Split : Entity
{
    public string kind = "";
    public long total;
    public long[] last;

    static long LoopFirst(int turns)
    {
        long sum = 0;
        for (int i = 0; i < turns; i++)
            sum += i % 7;
        return sum;
    }

    static long LoopSecond(int turns)
    {
        long sum = 0;
        for (int i = 0; i < turns; i++)
            sum += i % 7;
        return sum;
    }

    static long LoopThird(int turns)
    {
        long sum = 0;
        for (int i = 0; i < turns; i++)
            sum += i % 7;
        return sum;
    }

    static long ShortFirst(long x) => ((x * 31 + 7) % 1009 * 17 + 3) % 2003;

    static long ShortSecond(long x) => ((x * 31 + 7) % 1009 * 17 + 3) % 2003;

    static long ShortThird(long x) => ((x * 31 + 7) % 1009 * 17 + 3) % 2003;

    static long TreeFirst(int depth) => depth == 0 ? 1 : TreeFirst(depth - 1) + TreeFirst(depth - 1);

    static long TreeSecond(int depth) => depth == 0 ? 1 : TreeSecond(depth - 1) + TreeSecond(depth - 1);

    static long TreeThird(int depth) => depth == 0 ? 1 : TreeThird(depth - 1) + TreeThird(depth - 1);

    IEnumerator TaskFirst()
    {
        while (true)
        {
            for (int i = 0; i < 200; i++)
                last = new long[] { i, i + 1 };
            yield return null;
        }
    }

    IEnumerator TaskSecond()
    {
        while (true)
        {
            for (int i = 0; i < 200; i++)
                last = new long[] { i, i + 1 };
            yield return null;
        }
    }

    IEnumerator TaskThird()
    {
        while (true)
        {
            for (int i = 0; i < 200; i++)
                last = new long[] { i, i + 1 };
            yield return null;
        }
    }

    void StartTasks()
    {
        for (int i = 0; i < 7; i++)
            StartCoroutine(TaskFirst());
        for (int i = 0; i < 2; i++)
            StartCoroutine(TaskSecond());
        StartCoroutine(TaskThird());
    }

    void OnUpdate(float dt)
    {
        if (kind == "Loop")
        {
            total = LoopFirst(70000) + LoopSecond(20000) + LoopThird(10000);
        }
        else if (kind == "Short")
        {
            long x = total;
            for (int i = 0; i < 2000; i++)
            {
                x = ShortFirst(ShortFirst(ShortFirst(ShortFirst(ShortFirst(ShortFirst(ShortFirst(x)))))));
                x = ShortThird(ShortSecond(ShortSecond(x)));
            }
            total = x;
        }
        else if (kind == "Tree")
        {
            for (int i = 0; i < 7; i++)
                total = TreeFirst(10);
            for (int i = 0; i < 2; i++)
                total = TreeSecond(10);
            total = TreeThird(10);
        }
        else if (kind == "Host")
        {
            for (int i = 0; i < 7; i++)
                Engine.HostFirst();
            for (int i = 0; i < 2; i++)
                Engine.HostSecond();
            Engine.HostThird();
        }
    }
}
