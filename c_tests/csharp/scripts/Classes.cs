using System;
using System.Collections.Generic;
using Plait;

public abstract class Creature : Entity
{
    public int legs = 4;

    void OnCreate() => Log.Info(GetType().Name + " " + ID + " created with " + legs);

    protected virtual void OnUpdate(float dt) => Log.Info("creature " + dt);

    void OnDestroy() => Log.Info(GetType().Name + " destroyed");
}

namespace Farm
{
    class Hen : Creature
    {
        protected override void OnUpdate(float dt) => Log.Info("hen " + dt);

        string Meet(Entity other) =>
            other.As<Dog>().legs + " " + (other.As<Hen>() == null) + " " + (other == new Entity(other.ID));
    }

    public class Dog : Creature { }

    public class Pond
    {
        public class Duck : Entity
        {
            void OnUpdate() => Log.Warn("quack");
        }
    }
}

public class Fussy : Entity
{
    public Fussy(int size) { }
}

public class Thrower : Entity
{
    void OnUpdate(float dt) => Helper.Fail(ID);
}

static class Helper
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    internal static void Fail(ulong id)
    {
        if (id == 11)
            throw new InvalidOperationException("boom");
        Log.Info("fine " + id);
    }
}

public enum Mood
{
    Calm,
    Angry = 5,
}

public struct Loot
{
    public string name;
    public int count;
}

// What the engine can pass to C#, and get back.
public static class Takes
{
    static string Numbers(byte a, float b, long c, decimal d, ulong e) => string.Join(" ", a, b, c, d, e);

    static string Overloaded(int number) => "int";

    static string Overloaded(string text) => "string";

    static string Optional(int a, int b = 2, params string[] rest) => a + " " + b + " " + rest.Length;

    static Mood Next(Mood mood) => mood == Mood.Calm ? Mood.Angry : Mood.Calm;

    static (int, string) Pair() => (1, "one");

    static int[] Doubled(List<int> numbers) => numbers.ConvertAll(n => 2 * n).ToArray();

    static Loot More(Loot loot) => new Loot { name = loot.name, count = loot.count + 1 };

    static bool IsNobody(Entity entity) => entity == null;
}

public class Inspected : Creature
{
    [Range(0, 10), Tooltip("米 per second")]
    public float speed = 2.5f;
    public Mood mood = Mood.Angry;
    public Entity target;

    [EntityId]
    public ulong owner = NoID;
    public string name = "无名";
    public List<Loot> bag = new List<Loot>();
    public Vector3 Home { get; set; } = Vector3.UnitY;
    public readonly int version = 1;

    [NonSerialized]
    public int cache = 3;
    public Action callback = null;
    byte secret = 7;

    int Secret() => secret;
}
