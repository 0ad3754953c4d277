using System.Collections.Generic;
using Plait;

public class Victim : Entity
{
    static readonly List<Victim> alive = new List<Victim>();
    int health = 100;

    void OnCreate()
    {
        health = 42;
        alive.Add(this);
    }

    void OnDestroy()
    {
        Log.Info(ID + " ends with " + health);
        alive.Remove(this);
    }

    void IsAlone() => Expect.That(alive.Count == 1 && ReferenceEquals(alive[0], this));
}

public class Reaper : Entity
{
#if EDITED
    // The first has been constructed again by now, and the second has not.
    public Reaper()
    {
        Game.Destroy(1);
        Game.Destroy(3);
    }
#endif
}
