using System.Collections.Generic;
using Plait;

public class Weapon
{
    public static readonly Weapon Sword = new Weapon { name = "sword", damage = 5 };
    public static readonly Weapon Bow = new Weapon { name = "bow", damage = 2 };

    public string name;
    public int damage;
    public List<string> runes = new List<string>();
    string cachedTitle;

    public string Title() => cachedTitle ?? (cachedTitle = name.ToUpperInvariant());
}

public class Element
{
    public static readonly Element Fire = new Element(1);
    readonly int heat;

    Element(int heat)
    {
        this.heat = heat;
    }

    public int Heat() => heat;
}

public static class Armoury
{
    public static readonly Weapon[] Rack =
    {
        new Weapon { name = "axe", damage = 7 },
        new Weapon { name = "pike", damage = 3 },
    };
    public static readonly Dictionary<int, Weapon> Prizes = new Dictionary<int, Weapon>
    {
        [9] = new Weapon(),
    };
}

public class Knight : Entity
{
    public Weapon held;
    public Weapon spare;
    public List<object> pack;
    public Dictionary<string, string> notes;

    void Arm()
    {
        held = Weapon.Sword;
        held.Title();
        spare = Weapon.Bow;
        pack = new List<object> { Armoury.Rack[0], Armoury.Rack[1], Armoury.Prizes[9], Element.Fire };
        notes = new Dictionary<string, string> { ["[identity]"] = "Weapon:Sword" };
    }

    void Engrave() => spare.runes.Add("luck");

    string Show()
    {
        var axe = (Weapon)pack[0];
        var pike = (Weapon)pack[1];
        bool areSame = held == Weapon.Sword && pack[2] == Armoury.Prizes[9] && pack[3] == Element.Fire;
        return $"{areSame} {notes.Count}; {axe.name} {axe.damage} {System.Array.IndexOf(Armoury.Rack, axe)}; "
            + $"{pike.name} {System.Array.IndexOf(Armoury.Rack, pike)}; "
            + $"{spare == Weapon.Bow} {spare.runes.Count}";
    }
}
