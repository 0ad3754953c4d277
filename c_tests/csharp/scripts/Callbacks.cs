using System;
using System.Collections;
using System.Threading.Tasks;
using Plait;

public enum Mood
{
    Calm,
    Angry,
}

public class Shapes : Entity
{
    public string heard = "";

    // This hides the member that Entity has since been given, and gets no warning.
    public bool Enabled = true;

    void OnBoth(int number) => heard += "one ";

    void OnBoth(int number, string text, bool flag) => heard += "three ";

    void OnKind(float number) => heard += "float ";

    void OnKind(int number) => heard += "int ";

    void OnMood(Mood mood, double amount) => heard += mood + " " + amount + " ";

    void OnSmall(byte number, params string[] rest) => heard += number + rest.Length + " ";

    IEnumerator OnSlow()
    {
        yield return null;
        heard += "slow ";
    }

    async Task OnLate(int number)
    {
        await Task.Yield();
        throw new Exception("late " + number);
    }

    void Crowd()
    {
        Game.Tick.Subscribe(amount => total += amount);
        Game.Struck.Subscribe(hit => total += hit.Damage[1]);
    }

    float total;

    void OnTick(float amount) => total += amount;

    void OnStruck(ref Hit hit) => total += hit.Damage[1]++;

    Hit Echo(Hit hit)
    {
        Game.Struck.Emit(hit);
        Game.Tick.Emit(1);
        return hit;
    }

    static long Allocated() => GC.GetAllocatedBytesForCurrentThread();
}

[ExecutionOrder(-3)]
public abstract class Early : Entity { }

public class Heir : Early { }

public static class Game
{
    public static readonly ScriptEvent<float> Tick = new ScriptEvent<float>("Tick(f32 amount)");
    public static readonly ScriptEvent<Hit> Struck = new ScriptEvent<Hit>("Struck");
    public static readonly ScriptEvent<int> Rang = new ScriptEvent<int>("Rang");
}

static class Tower
{
    static Tower()
    {
        int offset = 100;
        Game.Rang.Subscribe(OnRang);
        Game.Rang.Subscribe(times => Log.Info("tower " + (times + offset)));
    }

    public static void Build() { }

    static void OnRang() => Log.Info("bell");
}

public class Ringer : Entity
{
    public bool isFragile;
    public int[] hoard = { 1 };
    int heard;

    Ringer()
    {
        string word = "made";
        Game.Rang.Subscribe(times => Log.Info(ID + " " + word + " " + ++heard));
    }

    void OnCreate()
    {
        Tower.Build();
        Game.Rang.Subscribe(OnRang);
        if (isFragile)
            throw new Exception("fragile");
    }

    void OnRang(int times) => Log.Info(ID + " rang");

    void Extra() => Game.Rang.Subscribe(() => Log.Info("extra")); // to be removed

    void Hoard() => hoard = new int[1 << 30];
}

public class Sleeper : Entity
{
    public static event Action Poked;
    public bool isBroken;
    static TaskCompletionSource<bool> gate = new TaskCompletionSource<bool>();

    Sleeper() => Enabled = ID != 9;

    void OnCreate() => Poked += OnPoked;

    void OnPoked()
    {
        Log.Info("poked");
        OnUpdate();
    }

    void OnUpdate()
    {
        if (isBroken)
            throw new Exception("broken");
    }

    async void Wait()
    {
        await gate.Task;
        Log.Info("through");
    }

    static void Poke() => Poked();

    static void Open()
    {
        gate.SetResult(true);
        gate = new TaskCompletionSource<bool>();
    }

    async void WaitForAll()
    {
        var eight = new ScriptEvent<int, int, int, int, int, string, Mood, Vector2>("Eight");
        var none = new ScriptEvent("None");
        var next = eight.Next();
        Task done = none.Next();
        eight.Emit(1, 2, 3, 4, 5, "six", Mood.Angry, new Vector2(8, 9));
        none.Emit();
        await done;
        var all = await next;
        Log.Info(all.Item1 + all.Item6 + all.Item7 + all.Rest.Item1.Y);
    }
}
