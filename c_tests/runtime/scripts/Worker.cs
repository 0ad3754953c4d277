using System.Collections;
using System.Collections.Generic;
using Plait;

// Work for the profiler to find. Worker.lua and Worker.snk do the same.
public class Worker : Entity
{
    public string mode = "";
    public long total;
    List<long> kept = new List<long>();
    object last;

    static long heavy()
    {
        long sum = 0;
        for (int i = 0; i < 190000; i++)
            sum += i % 7; // the hot line
        return sum;
    }

    static long light()
    {
        long sum = 0;
        for (int i = 0; i < 10000; i++)
            sum += i % 7;
        return sum;
    }

    static long descend(int depth)
    {
        if (depth == 0)
            return heavy();
        return descend(depth - 1) + 1;
    }

    void churn()
    {
        for (int i = 0; i < 50000; i++)
            last = new object[] { i, new int[20], i % 100 == 0 ? null : last };
    }

    IEnumerator patrol()
    {
        while (true)
        {
            total = heavy();
            yield return null;
        }
    }

    void OnUpdate(float dt)
    {
        if (mode == "loops")
            total = heavy() + light();
        else if (mode == "host")
            Game.Slow();
        else if (mode == "deep")
            total = descend(600); // .NET inlines a small recursion into itself
        else if (mode == "garbage")
            churn();
        else if (mode == "nested")
            Game.Call(2, "Toil");
        else if (mode == "fault")
        {
            total = heavy();
            Game.Call(99, "Toil");
        }
    }

    void Toil()
    {
        total = heavy();
    }

    void Patrol()
    {
        StartCoroutine(patrol());
    }

    void Hoard()
    {
        kept = new List<long>();
        for (int i = 0; i < 100000; i++)
            kept.Add(i);
    }

    void OnReload()
    {
        total = 0;
    }

    void Drop()
    {
        kept = new List<long>();
    }
}
