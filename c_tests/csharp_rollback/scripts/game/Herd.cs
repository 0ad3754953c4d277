using System.Collections;
using System.Collections.Generic;
using Plait;

public class Herd : Entity
{
    public static readonly List<Sheep> All = new List<Sheep>();

    ulong nextId = 100;
    Sheep first;

    void OnUpdate()
    {
        Game.Spawn(nextId, "Sheep");
        Sheep lamb = new Entity(nextId).As<Sheep>();
        first = first ?? lamb;
        nextId++;
        lamb.Enabled = nextId % 4 != 0;
        Send(lamb, "Call", "come", new Vector2(1, 2));
        if (All.Count > 3)
            Game.Destroy(All[0]);
        Notes.Add(Notes.Of(All), first.IsAlive, first.Wool);
    }
}

public class Sheep : Entity
{
    public int Wool;

    void OnCreate()
    {
        Herd.All.Add(this);
        StartCoroutine(Graze());
        Notes.Add("born", ID);
    }

    IEnumerator Graze()
    {
        while (true)
        {
            Notes.Add("grazes", ID, ++Wool);
            yield return null;
        }
    }

    void Call(string word, Vector2 place) => Notes.Add(word, ID, (int)place.Y);

    void OnDestroy()
    {
        Herd.All.Remove(this);
        Notes.Add("dies", ID);
    }
}
