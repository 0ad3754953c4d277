using System.Collections.Generic;
using System.Threading;
using Plait;

class Link
{
    public Link next;
    public long a,
        b,
        c,
        d,
        e,
        f,
        g,
        h;
}

class HoardsArrays : Entity
{
    void OnUpdate()
    {
        var hoard = new List<byte[]>();
        while (true) // here
        {
            try
            {
                hoard.Add(new byte[100000]); // here
            }
            catch { }
        }
    }
}

class HoardsObjects : Entity
{
    Link first;

    void OnUpdate()
    {
        while (true) // here
            first = new Link { next = first }; // here
    }
}

class DoublesText : Entity
{
    void OnUpdate()
    {
        for (string text = "x"; ; ) // here
            text += text; // here
    }
}

class OneHugeArray : Entity
{
    int count = 200000000;

    void OnUpdate()
    {
        new long[count].ToString(); // here
    }
}

class LeaksSlowly : Entity
{
    readonly List<byte[]> kept = new List<byte[]>();

    void OnUpdate()
    {
        kept.Add(new byte[60000]); // here
    }
}

class LeaksLinks : Entity
{
    Link first;

    void OnUpdate()
    {
        for (int i = 0; i < 2000; i++) // here
            first = new Link { next = first }; // here
    }
}

class HoardsOnThread : Entity
{
    void OnCreate() =>
        new Thread(() =>
        {
            Link first = null;
            while (true) // here
                first = new Link { next = first }; // here
        }).Start();
}

static class Cache
{
    public static readonly List<byte[]> Kept = new List<byte[]>();
}

class LeaksIntoStatic : Entity
{
    void OnUpdate()
    {
        Cache.Kept.Add(new byte[60000]); // here
    }
}

class MakesGarbage : Entity
{
    public int frames;
    public int size = 50000;
    byte[] last;

    void OnUpdate()
    {
        for (int i = 0; i < 4; i++)
            last = new byte[size];
        frames += last.Length / size;
    }
}
