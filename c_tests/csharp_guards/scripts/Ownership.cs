// Code that is still running, or still needed, when its instance ends; and instances that have yet to begin.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Plait;

class Chest : Entity
{
    internal static event Action Shaken;

    readonly List<string> loot = new List<string> { "gold", "sword" };
    Action farewell;

    void OnCreate()
    {
        farewell = () => Drop("key");
        Shaken += () => Open();
    }

    void Drop(string item) => Log.Info(ID + " " + item);

    internal void Open()
    {
        loot.ForEach(item =>
        {
            Host.Destroy(this);
            Drop(item);
        });
        loot.GetRange(0, 1).ForEach(Drop);
        farewell();
    }

    /// <summary>The other chest's handler ends as soon as its own method does.</summary>
    void OpenOtherAndShake(Entity other)
    {
        other.As<Chest>().Open();
        Shaken();
    }

    static void Shake() => Shaken();
}

static class Assets
{
    static readonly TaskCompletionSource<int> disk = new TaskCompletionSource<int>();
    static Task<int> mesh;

    internal static Task<int> Disk => disk.Task;

    internal static Task<int> Mesh() => mesh ?? (mesh = Load());

    static async Task<int> Load() => await Read() + 1;

    static async Task<int> Read() => await Disk;

    /// <summary>Nothing but its caller can wait for this.</summary>
    internal static async Task Blink(ulong id)
    {
        await Disk;
        Log.Info("blink " + id);
    }

    static void Finish() => disk.SetResult(1);
}

class Sounds
{
    internal static readonly Sounds Shared = new Sounds();

    readonly Lazy<Task<int>> bank;

    Sounds() => bank = new Lazy<Task<int>>(Load);

    internal Task<int> Bank => bank.Value;

    async Task<int> Load() => await Assets.Disk + 10;
}

class Orc : Entity
{
    static readonly Dictionary<string, Task<int>> skins = new Dictionary<string, Task<int>>();

    int tint = 100;

    async Task<int> LoadSkin() => await Assets.Disk + tint;

    async void Blink() => await Assets.Blink(ID);

    async Task OnCreate()
    {
        if (!skins.ContainsKey("green"))
            skins["green"] = LoadSkin();
        Blink();
        int[] parts = await Task.WhenAll(Assets.Mesh(), Sounds.Shared.Bank, skins["green"]);
        Log.Info(string.Join(" ", parts));
    }
}

class Door : Entity
{
    bool isOpen;

    internal async Task Open()
    {
        await Assets.Disk;
        isOpen = true;
    }

    async void WalkThrough(Door other) => await other.Open();
}

class Bullet : Entity
{
    public int created;
    public bool isDud;
    public Entity next;

    void OnCreate()
    {
        created++;
        next?.As<Bullet>();
        if (isDud)
            Host.Destroy(this);
    }

    static int CreatedOf(Entity entity) => entity.As<Bullet>()?.created ?? -1;
}

class UpdatesWithTask : Entity
{
    async Task OnUpdate()
    {
        await Task.Yield();
        throw new Exception("late"); // here
    }
}

class UpdatesWithResult : Entity
{
    async Task<int> OnUpdate(float dt)
    {
        if (dt > 0)
            throw new Exception("late"); // here
        return await Task.FromResult(1);
    }
}

class UpdatesWithValueTask : Entity
{
    async ValueTask<int> OnUpdate()
    {
        await Task.Yield();
        throw new Exception("late"); // here
    }
}

class BeginsWithValueTask : Entity
{
    async ValueTask<int> OnCreate()
    {
        await Task.Yield();
        throw new Exception("late"); // here
    }
}

class EndsWithTask : Entity
{
    async Task OnDestroy()
    {
        if (ID > 0)
            throw new Exception("late"); // here
        await Task.Yield();
    }
}
