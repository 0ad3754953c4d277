using System;
using System.Collections;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Plait;

static class Native
{
    [MethodImpl(MethodImplOptions.InternalCall)]
    public static extern int Armour(ulong id);

    [MethodImpl(MethodImplOptions.InternalCall)]
    public static extern int Shield(uint id);
}

class Listed : Entity
{
    public long speed = Game.Speed();
    public long health,
        level;
    public Entity target;

    Listed()
    {
        health = Game.Health(ID);
        level = Game.Name(this).Length == 0 ? 3 : 4;
        Struck += () => Game.Health(this);
        StartCoroutine(AskNextFrame());
        AskLater();
    }

    static event Action Struck;

    static void Strike() => Struck();

    IEnumerator AskNextFrame()
    {
        yield return null;
        Game.Health(this);
    }

    async void AskLater()
    {
        await Task.Yield();
        Game.Health(this);
    }

    public long Speed
    {
        get { return Game.Speed(); }
        set { }
    }
    public long Health
    {
        get { return Game.Health(this); }
        set { }
    }
    public long TargetHealth
    {
        get { return Game.Health(target); }
        set { }
    }
    public long Nested
    {
        get { return Game.Count(new object[] { new object[] { this } }); }
        set { }
    }
    public float Mass
    {
        get { return GetComponent<Body>().Mass; }
        set { }
    }
    public int Armour
    {
        get { return Native.Armour(ID); }
        set { }
    }
    public int Shield
    {
        get { return Native.Shield((uint)ID); }
        set { }
    }
}
