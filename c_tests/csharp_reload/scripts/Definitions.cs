using System;
using System.Collections;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using System.Linq;
using Plait;
#if NET
using System.Collections.Frozen;
using System.Collections.Immutable;
#endif

public static class Edit
{
#if AGAIN
    public const int Bonus = 20;
#elif EDITED
    public const int Bonus = 10;
#else
    public const int Bonus = 0;
#endif
}

public class Weapon
{
    public static readonly Weapon Sword = new Weapon { damage = 5 + Edit.Bonus };
#if EDITED
    public static readonly Weapon Axe = new Weapon { damage = 5 };
#endif
    public static Weapon Bow { get; } = Make(3 + Edit.Bonus);
#if EDITED
    public static readonly Weapon[] All = { Axe, Sword, Bow };
    public static readonly Weapon Best = Bow;
#else
    public static readonly Weapon[] All = { Sword, Bow };
    public static readonly Weapon Best = Sword;
#endif

    public int damage;
    public int kills;
    public double madeAt = Game.Time();

    static Weapon Make(int damage) => new Weapon { damage = damage };
}

public class Item
{
    static int lastSerial;

    public readonly int serial = ++lastSerial;
    public readonly string name;
    public int price;
    public Func<string> use;

    public Item(string name, int price, Func<string> use = null)
    {
        this.name = name;
        this.price = price;
        this.use = use;
    }
}

public class Wave
{
    public int count;
    public float delay;
}

public static class Loot
{
    public static readonly List<Item> Items = new List<Item>
    {
#if EDITED
        new Item("bomb", 1, () => "boom"),
#endif
        new Item("potion", 1 + Edit.Bonus, () => "gulp"),
        new Item("rope", 2, () => "climb"),
#if EDITED
        new Item("map", 2),
#endif
        new Item("torch", 3),
    };

    public static readonly Dictionary<string, Wave> ByName = new Dictionary<string, Wave>
    {
#if EDITED
        {
            "new",
            new Wave { count = 1 }
        },
#endif
        {
            "first",
            new Wave { count = 1 + Edit.Bonus }
        },
    };

    // These entries have no names, so only their other fields say which is which.
    public static readonly ReadOnlyCollection<Wave> Waves = MakeWaves().AsReadOnly();

    // The game changes these two tables as well.
    public static readonly List<Item> Stock = new List<Item>
    {
        new Item("bread", 1 + Edit.Bonus),
#if EDITED
        new Item("cheese", 2),
#endif
    };
    public static readonly Dictionary<string, int> Prices = new Dictionary<string, int>
    {
        { "ale", 1 + Edit.Bonus },
        { "wine", 2 + Edit.Bonus },
#if EDITED
        { "mead", 3 },
#endif
    };

#if EDITED
    public static readonly Item[] Relics = { new Item("crown", 9) };
    public static readonly Item[] Rewards = { new Item("medal", 1) };
#else
    public static readonly Item[] Relics = { new Item("skull", 4) };
    public static readonly Item[] Rewards = Array.Empty<Item>();
#endif

#if NET
    public static readonly ImmutableArray<Item> Gems = ImmutableArray.Create(
#if EDITED
        new Item("opal", 1),
#endif
        new Item("ruby", 1 + Edit.Bonus)
    );
    public static readonly FrozenDictionary<string, Item> GemsByName = Gems.ToFrozenDictionary(gem =>
        gem.name
    );
#endif

    static List<Wave> MakeWaves()
    {
        var waves = new List<Wave>();
#if EDITED
        waves.Add(new Wave { count = 7, delay = 9 });
#endif
        waves.Add(new Wave { count = 1 + Edit.Bonus, delay = 1 });
        waves.Add(new Wave { count = 2, delay = 2 });
        return waves;
    }
}

// Each of these puts itself in another class's list.
public class Skill
{
    public static readonly Skill Jump = new Skill();
#if EDITED
    public static readonly Skill Swim = new Skill();
#endif

    Skill() => Registry.Skills.Add(this);
}

public static class Registry
{
    public static readonly List<Skill> Skills = new List<Skill>();
}

public class Hero : Entity
{
    public string visited = "";

    Weapon sword;
    Weapon bow;
    Dictionary<Weapon, int> uses;
    Item starter = Loot.Items[0];
    Item rope;
    Item bread;
    Item relic;
    Item[] pockets;
    Func<string> action;
    List<Item> catalogue;
    Wave named;
    Wave unnamed;
    Skill skill;
#if EDITED
    Weapon favourite = Weapon.Bow;
#endif
#if NET
    Item ruby;
#endif

    void OnCreate()
    {
        sword = Weapon.Sword;
        sword.kills = 4;
        bow = Weapon.Bow;
        uses = new Dictionary<Weapon, int> { { sword, 1 }, { bow, 2 } };
        rope = Loot.Items[1];
        rope.price = 99;
        action = rope.use;
        catalogue = Loot.Items;
        named = Loot.ByName["first"];
        unnamed = Loot.Waves[0];
        bread = Loot.Stock[0];
        relic = Loot.Relics[0];
        pockets = Array.Empty<Item>();
        skill = Skill.Jump;
        Loot.Stock.Add(new Item("apple", 1));
        Loot.Prices["wine"] = 50;
#if NET
        ruby = Loot.Gems[0];
#endif
        StartCoroutine(Visit());
    }

    IEnumerator Visit()
    {
        foreach (Item item in Loot.Items)
        {
            visited += item.name + " ";
            yield return null;
        }
    }

    static Item Named(string name) => Loot.Items.Single(item => item.name == name);

    void HoldsTheSameThings()
    {
        Expect.That(sword == Weapon.Sword && bow == Weapon.Bow && Weapon.All.Last() == bow);
        Expect.Equal((1, 2, 4), (uses[Weapon.Sword], uses[Weapon.Bow], sword.kills));
        Expect.That(starter == Named("potion") && rope == Named("rope") && catalogue == Loot.Items);
        Expect.Equal((99, "climb", "climb", "gulp"), (rope.price, action(), rope.use(), starter.use()));
        Expect.That(named == Loot.ByName["first"] && unnamed == Loot.Waves[Loot.Waves.Count - 2]);
        Expect.That(bread == Loot.Stock[0] && skill == Skill.Jump && skill == Registry.Skills[0]);
        Expect.Equal(("skull", 50, 0), (relic.name, Loot.Prices["wine"], pockets.Length));
#if NET
        Expect.That(ruby == Loot.Gems.Last() && ruby == Loot.GemsByName["ruby"]);
#endif
    }

#if EDITED
    void SeesTheEdit()
    {
        Expect.Equal((15, 13, 11, 11), (sword.damage, bow.damage, starter.price, bread.price));
        Expect.Equal((11, 11), (named.count, unnamed.count));
        Expect.That(favourite == bow && Weapon.Best == bow && Weapon.All[0] == Weapon.Axe);
        Expect.Equal("bomb potion rope map torch", string.Join(" ", Loot.Items.Select(item => item.name)));
        Expect.Equal("bread apple cheese", string.Join(" ", Loot.Stock.Select(item => item.name)));
        Expect.Equal((11, 3, "crown"), (Loot.Prices["ale"], Loot.Prices["mead"], Loot.Relics[0].name));
        Expect.Equal("medal", Loot.Rewards.Single().name);
        Expect.That(Registry.Skills.SequenceEqual(new[] { Skill.Jump, Skill.Swim }));
        Expect.Equal(
            6,
            Loot.Items.Select(item => item.serial).Concat(new[] { bread.serial }).Distinct().Count()
        );
#if NET
        Expect.Equal((11, 2), (ruby.price, Loot.GemsByName.Count));
#endif
    }

    void SeesTheSecondEdit()
    {
        Expect.Equal((25, 23, 21, 21), (sword.damage, bow.damage, starter.price, bread.price));
        Expect.Equal((21, 21, 21), (named.count, unnamed.count, Loot.Prices["ale"]));
        Expect.Equal((3, 2), (Loot.Stock.Count, Registry.Skills.Count));
    }
#endif
}
