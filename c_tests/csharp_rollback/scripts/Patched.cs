using System;
using System.Collections;
using System.Collections.Generic;
using Plait;

public enum Colour
{
    Red,
    Green,
}

public class Potion
{
    public static readonly List<Potion> All = new List<Potion>
    {
        // more potions
        new Potion { Name = "healing", Power = 5 },
    };

    public string Name;
    public int Power;
}

public class Pouch
{
    public int Coins = 1;
    // more of the pouch
}

public class Patched : Entity
{
    static readonly ScriptEvent Rang = new ScriptEvent("Rang");
    static int gravity = 10;

    int speed = 5;
    int health = 100;
    Vector3 size = new Vector3(1, 1, 1);
    int ammo = 3;
    string label = "text";
    int[] numbers = { 1 };
    Colour colour;
    Potion potion = Potion.All.Find(each => each.Name == "healing");
    Pouch pouch = new Pouch();
    Func<int> bonus;
    int rings;
    int walks;
    int runs;
    int restores;

    // more fields

    public Patched()
    {
        Log.Info("constructed");
        Rang.Subscribe(() => rings++);
        StartCoroutine(Walk());
    }

    void OnCreate()
    {
        int captured = 20;
        bonus = () => captured + 1;
        health = 40;
        ammo = 4;
        label = "changed";
        numbers = new[] { 7, 8 };
        colour = Colour.Green;
        pouch.Coins = 9;
        StartCoroutine(Run());
    }

    IEnumerator Walk()
    {
        for (int step = 1; ; step++)
        {
            walks += step; // in strides
            Log.Info(@"}""//" + "{\"/*" + '}' + '\'');
            yield return null;
        }
    }

    IEnumerator Run()
    {
        while (true)
        {
            runs += 1;
            yield return null;
        }
    }

    void OnRestore() => restores++;

    string Show()
    {
        Rang.Emit();
        object[] values =
        {
            gravity,
            speed,
            health,
            (int)size.X,
            ammo,
            label,
            string.Join("+", numbers),
            colour,
        };
        object[] more = { potion.Power, pouch.Coins, bonus(), rings, walks, runs, restores };
        return string.Join(" ", values) + "; " + string.Join(" ", more);
    }
}
