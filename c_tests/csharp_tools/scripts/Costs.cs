// Work that comes to none of the guards' checks, or that is not a script's own.
using System;
using Plait;

public class Checkless : Entity
{
    long state = 1;
    double angle = 1;

    // Without the weaver, the JIT would inline this or make its call a jump.
    void Wrapper() => ShortLoop();

    void ShortLoop()
    {
        long next = state;
        for (int i = 0; i < 500; i++)
            next = next * 31 + i;
        state = next;
    }

    double NoLoop(double x) => Math.Sin(Math.Sin(Math.Sin(Math.Sin(x)))) + 1;

    void OnUpdate()
    {
        for (int i = 0; i < 1000; i++)
        {
            Wrapper();
            angle = NoLoop(angle);
        }
    }
}

public class Tiny : Entity
{
    int ticks;

    void OnUpdate() => ticks++;

    void OnPoke() => ticks--;
}

public class Caller : Entity
{
    void Ask() => Game.Think();

    void OnUpdate() => Ask();
}

public class Litterer : Entity
{
    readonly object[] kept = new object[20000];

    void OnUpdate()
    {
        for (int i = 0; i < kept.Length; i++)
            kept[i] = new int[20];
    }
}
