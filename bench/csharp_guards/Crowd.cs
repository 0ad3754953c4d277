using System;
using System.Collections.Generic;
using Plait;

static class World
{
    class Item
    {
        public string Name;
        public Vector3 At;
    }

    static readonly List<Item[]> zones = new List<Item[]>();

    static void Fill()
    {
        while (GC.GetTotalMemory(true) < 100 << 20)
        {
            for (int more = 0; more < 100; more++)
            {
                var zone = new Item[1000];
                for (int i = 0; i < zone.Length; i++)
                    zone[i] = new Item { Name = "item " + zones.Count + " " + i, At = new Vector3(i, 0, 0) };
                zones.Add(zone);
            }
        }
    }
}

/// <summary>A vector is a struct, so this allocates nothing.</summary>
class Vectors : Entity
{
    protected Transform transform;

    void OnCreate() => transform = GetComponent<Transform>();

    protected virtual void OnUpdate(float dt) => transform.Position += new Vector3(dt, 0, 1) * 2 * dt;
}

/// <summary>This one leaves an object for the collector in each frame.</summary>
class Objects : Vectors
{
    class Step
    {
        public Vector3 By;
    }

    Step last;

    protected override void OnUpdate(float dt) =>
        transform.Position += (last = new Step { By = new Vector3(dt, 0, 1) }).By * dt;
}
