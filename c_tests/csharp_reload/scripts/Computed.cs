using System;
using System.Collections.Generic;
using System.Linq;
using Plait;

public static class Level
{
#if OTHER_CODE
    public static int Wave { get; set; } = 2;
#else
    public static int Wave = 1;
#endif
    public static List<string> Names;

    public static void Begin()
    {
        Wave = 5;
        Names = new List<string> { "keep" };
    }

    public static double Now()
    {
#if OTHER_CODE
        Log.Debug("asked the time");
#endif
        return Game.Time();
    }
}

public static class Tuning
{
#if EDITED
    public static readonly float Speed = 3;

    public static int Range() => 20;
#else
    public static readonly float Speed = 2;

    public static int Range() => 10;
#endif
}

public static class Match
{
#if OTHER_CODE
    static readonly int[] added = Enumerable.Range(0, 3).Select(n => n * n).ToArray();
#endif
    static readonly double startedAt = Level.Now();
    static readonly double[] laps = { Level.Now() };
    static readonly string key = Guid.NewGuid().ToString();
    static int prize = 100 * Level.Wave;

    // In new code this throws, since the list has not been restored yet.
    static readonly string firstName = Level.Names[0];
#if EDITED
    static readonly int rounds = 4;
    static double endsAt = Game.Time() + 60;
#else
    static readonly int rounds = 3;
    static double endsAt = Game.Time() + 30;
#endif
    static string keyAtStart;

    static Match() { }

    static void Remember() => keyAtStart = key;

    static void IsAsItWas()
    {
        Expect.Equal((2.0, 2.0, 32.0, 500), (startedAt, laps[0], endsAt, prize));
        Expect.Equal((keyAtStart, "keep", 3), (key, firstName, rounds));
    }

    static void HasTheNewDefaults() => Expect.Equal((2.0, 4, "keep"), (startedAt, rounds, firstName));
}

public class Unit : Entity
{
    protected int armour;
    protected double seenAt;

    protected Unit(int armour)
    {
        this.armour = armour;
        Look();
    }

    void Look() => seenAt = Game.Time();
}

public class Grunt : Unit
{
#if OTHER_CODE
    Func<int> added = () => 1;
    float bornAt = (float)Game.Time();
    double moment = Level.Now();
    double calledAt => moment;
#else
    int bornAt = (int)Game.Time();
    double calledAt = Level.Now();
#endif
    List<double> history = new List<double> { Game.Time() };
    int health = 10 * Level.Wave;
    float speed = Tuning.Speed;
    int range = Tuning.Range();
    double lastSeen;
    int level;
#if EDITED
    int bounty = 2 * Level.Wave;
#endif

#if EDITED
    public Grunt()
        : base(9)
#else
    public Grunt()
        : base(8)
#endif
    {
        double now = Game.Time();
        lastSeen = now;
#if OTHER_CODE
        level = 2;
#else
        level = 1;
#endif
    }

    void KeepsItsTimes()
    {
        double time = ID;
        Expect.Equal(
            (time, time, time, time, time),
            ((double)bornAt, calledAt, history[0], seenAt, lastSeen)
        );
    }

    void IsAsItWas()
    {
        KeepsItsTimes();
        Expect.Equal((50, 2f, 10, 8, 2), (health, speed, range, armour, level));
    }

#if EDITED
    void HasTheNewDefaults()
    {
        KeepsItsTimes();
        Expect.Equal((50, 3f, 20, 9, 10), (health, speed, range, armour, bounty));
    }
#endif
}
