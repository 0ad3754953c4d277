// The C# actor of the random game in game.h. Mage.lua and Rogue.snk do much the same.
using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public class Knight : Entity
{
    class Squire
    {
        public long years;
        public Knight master;
    }

    static readonly List<Squire> Squires = new List<Squire>();
    static long tourneys;

    public long steps;
    public double mood = 0.5;
    public string name = "knight";
    public Vector3 at;

    readonly Dictionary<string, long> notes = new Dictionary<string, long>();
    readonly HashSet<Squire> retinue = new HashSet<Squire>();
    readonly Queue<string> chores = new Queue<string>();
    Random luck;
    Func<long, long> counter;
    Func<long, long> gift;
    Body body;
    Prop prop;
    Coroutine errand;

    static Func<long, long> MakeCounter(long step)
    {
        long total = 0;
        return more => total += step + more;
    }

    static long Joust(long lances) => tourneys += lances;

    IEnumerator Nap(double seconds)
    {
        try
        {
            yield return new WaitForSeconds(seconds);
            steps++;
        }
        finally
        {
            mood /= 2;
        }
    }

    IEnumerator Errand(long kind)
    {
        if (kind == 0)
            yield return Nap(Game.Roll(4) / 10.0);
        if (kind == 1)
        {
            foreach (int verse in new List<int> { 1, 4, 9 })
            {
                mood += verse;
                yield return null;
            }
        }
        if (kind == 2)
        {
            ScriptEventBase bell = Game.Bell;
            yield return bell;
            Game.Note(bell == Game.Bell);
        }
        if (kind == 3)
            yield return StartCoroutine(ActLater());
        if (kind == 4)
        {
            foreach (var note in new Dictionary<string, long>(notes))
            {
                Game.Note(note.Key + note.Value);
                yield return null;
            }
        }
        Game.Note(kind + steps);
    }

    IEnumerator ActLater()
    {
        yield return new WaitForUnscaledSeconds(0.1);
        Act();
    }

    IEnumerator Live()
    {
        while (true)
        {
            yield return Errand(Game.Roll(5));
            yield return new WaitForSeconds(0.1);
        }
    }

    void Act()
    {
        switch (Game.Roll(13))
        {
            case 0:
                mood = Math.Sqrt(Math.Abs(mood)) + luck.NextDouble();
                at = at * 0.5f + new Vector3((float)mood, 1, 0);
                Game.Note(at.X);
                break;
            case 1:
                TakeASquire();
                break;
            case 2:
                notes["quest" + Game.Roll(8)] = steps;
                notes.Remove("quest" + Game.Roll(8));
                foreach (var note in notes)
                    Game.Note(note.Key + note.Value);
                break;
            case 3:
                name = name.Length > 20 ? "knight" : name + luck.Next(10);
                chores.Enqueue(name);
                if (chores.Count > 3)
                    Game.Note(chores.Dequeue());
                break;
            case 4:
                Game.Note(counter(1));
                break;
            case 5:
                body.Heat += mood;
                Game.Note(prop.Number());
                prop = Game.AnyProp();
                break;
            case 6:
                Send(Game.Anyone(), "OnGift", Game.Roll(2) == 0 ? counter : new Func<long, long>(Joust));
                break;
            case 7:
                UseTheGift();
                break;
            case 8:
                Send(Game.Anyone(), "OnPoke", steps);
                break;
            case 9:
                if (Game.Roll(2) == 0)
                    Game.Bell.Subscribe(OnBell);
                else
                    Game.Bell.Unsubscribe(OnBell);
                break;
            case 10:
                errand = StartCoroutine(Errand(Game.Roll(5)));
                break;
            case 11:
                if (errand != null)
                    StopCoroutine(errand);
                break;
            default:
                TemptFate();
                break;
        }
    }

    void TakeASquire()
    {
        var squire = new Squire { years = steps, master = this };
        Squires.Add(squire);
        retinue.Add(squire);
        if (Squires.Count > 6)
        {
            Squires[0].master.retinue.Remove(Squires[0]);
            Squires.RemoveAt(0);
        }
        foreach (Squire member in retinue)
            Game.Note(member.years++);
    }

    void UseTheGift()
    {
        try
        {
            Game.Note(gift(2));
        }
        catch (Exception)
        {
            Game.Note(false);
        }
    }

    void TemptFate()
    {
        long fate = Game.Roll(24);
        if (fate < 8)
            Game.Spawn();
        else if (fate < 12)
            Game.Destroy(Game.Anyone());
        else if (fate < 14)
            throw new InvalidOperationException("on purpose");
    }

    void OnCreate()
    {
        luck = new Random((int)Game.Roll(1000));
        counter = MakeCounter(Game.Roll(5));
        body = GetComponent<Body>();
        prop = Game.AnyProp();
        StartCoroutine(Live());
    }

    void OnUpdate(float dt)
    {
        steps++;
        mood += dt;
        Act();
    }

    void OnBell(long times) => steps += times;

    void OnPoke(long number) => Game.Note(number + steps);

    void OnGift(Func<long, long> given) => gift = given;

    void OnDestroy() => Game.Note(name);
}
