using Plait;

public class Declared : Entity
{
    public int wrongLayer = 4;

    void Use()
    {
        Vector3 step = new Vector3(4, 0, 0) * Time.DeltaTime;
        int count = Game.Count(2);
        Test.Check(step.X == 1 && count == 3);
        Time.Scale = 2;
        Time.Scale += 1;
        Test.Check(Time.Scale == 3);

        Test.Check(Game.Kind(1) == "int" && Game.Kind(1.5) == "float" && Game.Kind("a") == "string");
        Test.Check(Game.Kind(new Vector3(), 2) == "vec3");
        Test.Check(Game.Find("") == null && Game.Find("abc") == 3);
        Test.Check(Game.Greet(null) == "nobody" && Game.Greet("you") == "you");
        Test.Check(Game.Mask(Layers.Ground | Layers.Enemy) == 257 && Game.Mask(0) == 0);

        float[] halves = Game.Halves(new[] { 1, 4 });
        Test.Check(halves.Length == 2 && halves[0] == 0.5f && halves[1] == 2);
    }

    void WriteIntoProperty() => GetComponent<Label>().Widths[0] = 9;

    void WriteIntoStaticProperty() => Time.Marks[1] = 8;

    void GetTooMuch() => Game.Count(int.MaxValue);

    void PassWrongLayer() => Game.Mask((Layers)wrongLayer);

    string UseLaterOverload() => "not yet";
}
