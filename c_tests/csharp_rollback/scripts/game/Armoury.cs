using System;
using System.Collections.Generic;
using System.Text.RegularExpressions;
using Plait;

public class Weapon
{
    public static readonly Weapon Sword = new Weapon { Name = "sword", Damage = 5 };

    public string Name;
    public int Damage;
    public int Kills;
    public Func<int, int> Bonus = damage => damage + 1;
}

public static class Catalogue
{
    public static readonly Regex Vowel = new Regex("[aeiou]");
    public static readonly Dictionary<string, Weapon> All = new Dictionary<string, Weapon>
    {
        { "sword", Weapon.Sword },
        {
            "axe",
            new Weapon { Name = "axe", Damage = 7 }
        },
    };
}

/// <summary>It is first used in the game's fifth frame.</summary>
public static class Late
{
    public static readonly List<int> Visits = new List<int>();
    public static int Count;

    static Late()
    {
        Count = 50;
    }
}

public class Armoury : Entity
{
    Weapon held = Weapon.Sword;
    Weapon spare = Catalogue.All["axe"];
    Regex vowel = Catalogue.Vowel;
    int frames;

    void OnUpdate()
    {
        frames++;
        if (frames == 7)
            held.Kills++;
        if (frames >= 5)
            VisitLate();
        Notes.Add(held == Weapon.Sword, held == Catalogue.All["sword"], spare == Catalogue.All["axe"]);
        Notes.Add(Weapon.Sword.Kills, spare.Bonus(spare.Damage), vowel.Replace(held.Name, "_"));
    }

    void VisitLate()
    {
        Late.Visits.Add(frames);
        Notes.Add(++Late.Count, Late.Visits.Count);
    }
}
