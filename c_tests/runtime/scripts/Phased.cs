using Plait;

public class Phased : Entity
{
    public int steps;
    public ulong victim = NoID;

    void OnCreate() => Test.Note(ID, "create");

    void OnFixedUpdate(float dt) => Test.Note(ID, "fixed", dt);

    void OnDraw() => Test.Note(ID, "draw");

    void OnStep(int amount)
    {
        steps += amount;
        if (victim != NoID)
            Test.Detach(victim);
    }

    void OnTouch(ulong other, string how) => Test.Note(other, how, (long)ID);

    void OnTrip()
    {
        if (ID == 2)
            Test.Fail();
        steps++;
    }

    void OnSpin()
    {
        while (ID == 2) { }
        steps++;
    }

    void OnNest()
    {
        if (ID == 1)
            Engine.Draw();
        Test.Note(ID, "nested");
    }

    int Double(int number) => number * 2;
}
