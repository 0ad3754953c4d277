// Each script holds a known number of megabytes, in another way.
using System.Collections;
using System.Collections.Generic;
using Plait;

public class InFields : Entity
{
    readonly List<byte[]> blocks = new List<byte[]>();

    void OnCreate()
    {
        for (int i = 0; i < 1000; i++)
            blocks.Add(new byte[1000]);
    }
}

public class InStatics : Entity
{
    static byte[] block;

    void OnCreate() => block = new byte[3000000];
}

public class InCoroutine : Entity
{
    void OnCreate() => StartCoroutine(Hold());

    IEnumerator Hold()
    {
        var block = new byte[4000000];
        while (block.Length > 0)
            yield return null;
    }
}

public class Sharing : Entity
{
    static readonly byte[] common = new byte[5000000];
    readonly byte[] mine = common;
}
