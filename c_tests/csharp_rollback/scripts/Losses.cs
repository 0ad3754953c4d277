using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;
using Plait;

public class Losses : Entity
{
    readonly CancellationTokenSource source = new CancellationTokenSource();
    readonly List<object> bag = new List<object>();
    CancellationToken unset;
    int sum;

    void OnCreate()
    {
        bag.Add(4);
        bag.Add(new MemoryStream());
        StartCoroutine(Count());
    }

    IEnumerator Count()
    {
        foreach (int number in new[] { 1, 2, 3, 4 }.Where(each => each > 0))
        {
            sum += number;
            yield return null;
        }
    }

    string Show() => $"{source != null} {bag[0]} {bag[1] == null} {sum}";
}
