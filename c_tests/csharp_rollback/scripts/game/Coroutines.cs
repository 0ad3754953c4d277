using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public class Coroutines : Entity
{
    readonly ScriptEvent rang = new ScriptEvent("Rang");
    readonly Dictionary<string, int> table = new Dictionary<string, int>();
    readonly List<int> changing = new List<int> { 1, 2, 3 };
    IEnumerable<int> squares;
    IEnumerator<int> stale;
    Coroutine other;
    int frames;

    void OnCreate()
    {
        for (int i = 0; i < 5; i++)
            table["key" + i] = i;
        table.Remove("key1");
        squares = Squares(3);
        StartCoroutine(Waits());
        StartCoroutine(Loops());
        StartCoroutine(Repeat("twice", 2));
    }

    void OnUpdate()
    {
        frames++;
        if (frames % 3 == 0)
            rang.Emit();
        Notes.Add(other?.State);

        try
        {
            Notes.Add(stale?.MoveNext());
        }
        catch (InvalidOperationException)
        {
            Notes.Add("the list has changed");
        }
        stale = changing.GetEnumerator();
        if (frames % 2 == 0)
            changing.Add(frames);
    }

    IEnumerator Waits()
    {
        for (int round = 0; ; round++)
        {
            // The two runtimes' compilers make different code of this.
            Notes.Add($"round {round} of {ID}");
            yield return new WaitForSeconds(0.6);
            int goal = frames + 2;
            yield return new WaitUntil(() => frames >= goal);
            Notes.Add("reached", goal);
            yield return rang;
            other = StartCoroutine(Repeat(round, 2));
            yield return other;
            try
            {
                yield return Repeat(Mood.Angry, 2);
            }
            finally
            {
                Notes.Add("finally", frames);
            }
            yield return new WaitForUnscaledSeconds(0.3);
        }
    }

    static IEnumerator Repeat<T>(T what, int times)
    {
        for (int i = 0; i < times; i++)
        {
            yield return null;
            Notes.Add("repeat", what, i);
        }
    }

    static IEnumerable<int> Squares(int count)
    {
        while (count > 0)
        {
            yield return count * count;
            count--;
        }
    }

    IEnumerator Loops()
    {
        while (true)
        {
            foreach (KeyValuePair<string, int> pair in table)
                yield return Say(pair);
            foreach (int value in table.Values)
                yield return Say(value);
            foreach (string item in new List<string> { "a", "b" })
                yield return Say(item);
            foreach (int item in new HashSet<int> { 5, 6 })
                yield return Say(item);
            foreach (int item in new Queue<int>(new[] { 7, 8 }))
                yield return Say(item);
            foreach (int item in new Stack<int>(new[] { 7, 8 }))
                yield return Say(item);
            foreach (int item in (IEnumerable<int>)new[] { 9, 10 })
                yield return Say(item);
            foreach (object item in (IEnumerable)new[] { "x", "y" })
                yield return Say(item);
            foreach (int square in squares)
                yield return Say(square);
        }
    }

    static object Say(object item)
    {
        Notes.Add("loop", item);
        return null;
    }
}
