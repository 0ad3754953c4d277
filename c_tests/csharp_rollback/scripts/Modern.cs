using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public record Item(string Name, int Count);

#if NET
[System.Runtime.CompilerServices.InlineArray(3)]
public struct Three
{
    string first;
}
#endif

public class Modern : Entity
{
    Item item = new("apple", 0);
    IReadOnlyList<int> numbers = [1, 2];
    (int Count, string Name) pair;
    object anonymous;
    Func<int> next;
    readonly Random unseeded = new();
#if NET
    unsafe delegate* <int> pointer;
    Three three;
    readonly PriorityQueue<int, int> queue = new();
#endif

    void OnCreate()
    {
        int count = 0;
        int Next() => ++count;
        IEnumerator Count(int from)
        {
            for (; ; from++)
            {
                Game.Note($"{from} {Next()}");
                yield return null;
            }
        }
        next = Next;
        StartCoroutine(Count(10));
        Coroutine.Start(Ticks);
    }

    static IEnumerator Ticks
    {
        get
        {
            for (int tick = 0; ; tick++)
            {
                Game.Note("tick " + tick);
                yield return null;
            }
        }
    }

    void OnUpdate()
    {
        Game.Note($"{item} {numbers[1]} {pair} {anonymous} {next()} {unseeded.Next()}");
        item = item with { Count = item.Count + 1 };
        numbers = [numbers[1], numbers[0] + numbers[1]];
        pair = (pair.Count + 1, item.Name);
        anonymous = new { item.Count, Twice = 2 * item.Count };
#if NET
        three[item.Count % 3] += item.Count;
        queue.Enqueue(item.Count, item.Count % 2);
        queue.Enqueue(-item.Count, 1);
        Game.Note($"{three[0]} {three[1]} {three[2]} {queue.Dequeue()}");
#endif
    }
}
