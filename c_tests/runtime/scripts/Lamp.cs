using System.Collections;
using Plait;

public class Lamp : Entity
{
    public int updates;
    public int ticks;
    public int creations;
    public bool isBroken;

    void OnCreate()
    {
        creations++;
        if (isBroken)
            Test.Fail(); // in OnCreate
        StartCoroutine(Tick());
    }

    IEnumerator Tick()
    {
        while (true)
        {
            ticks++;
            yield return null;
        }
    }

    void OnUpdate(float dt)
    {
        updates++;
        if (isBroken)
            Test.Fail(); // in OnUpdate
    }

    void OnEnable() => Test.Note(ID, "on");

    void OnDisable() => Test.Note(ID, "off");

    void Hear() => Test.Note(ID, "heard");

    void Spin()
    {
        while (true) { }
    }

    void SwitchOff()
    {
        Test.Check(Enabled);
        Enabled = false;
        Test.Check(!Enabled && IsAlive);
    }

    void SwitchOn(ulong other)
    {
        Test.Check(!new Entity(other).Enabled);
        SetEnabled(other, true, "Lamp");
    }

    bool Lives(ulong other) => new Entity(other).IsAlive;

    void Flicker()
    {
        while (true)
            SetEnabled(2, !new Entity(2).Enabled);
    }
}
