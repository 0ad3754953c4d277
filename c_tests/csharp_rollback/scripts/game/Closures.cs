using System;
using System.Collections.Generic;
using Plait;

public static class Extensions
{
    public static int Size(this List<int> list) => list.Count;
}

public class Closures : Entity
{
    static readonly ScriptEvent<int> Ticked = new ScriptEvent<int>("Ticked");
    static readonly Func<int> nextSerial = MakeCounter(100);
    static event Action<int> Changed;

    readonly List<int> heard = new List<int>();
    Func<int> count;
    Func<int> size;
    Func<int, int> step;
    Func<string, string> echo;
    Action<int> add;
    Action<int> listener;
    int frames;

    static Func<int> MakeCounter(int next) => () => next++;

    static int Triple(int number) => 3 * number;

    static T Same<T>(T value) => value;

    void OnCreate()
    {
        int shared = 0;
        count = () => ++shared;
        listener = number => Notes.Add("listener", number, shared += 10, frames);
        Changed += number => Notes.Add("changed", number, ID);
        Ticked.Subscribe(() => Notes.Add("ticked"));
        step = Triple;
        echo = Same;
        size = heard.Size;
        add = heard.Add;
    }

    void OnChanged(int number) => Notes.Add("handler", number, ID);

    void OnUpdate()
    {
        frames++;
        if (frames % 4 == 1)
        {
            Changed += OnChanged;
            Ticked.Subscribe(listener);
        }
        if (frames % 4 == 3)
        {
            Changed -= OnChanged;
            Notes.Add(Ticked.Unsubscribe(listener));
        }

        Changed(frames);
        Ticked.Emit(frames);
        add(step(frames));
        if (frames % 2 == 0)
            step = number => number + 1;
        else
            step = Triple;
        Notes.Add(count(), nextSerial(), echo("echo"), size(), heard[heard.Count / 2]);
    }
}
