using Hazel;

public class Player : Actor
{
    public int steps;
    public Actor leader;

    void OnUpdate(float dt)
    {
        steps += Release.Step;
        Position += Game.Wind();
    }

    double Weight() => GetComponent<HeavyBody>().Weight;

    float Gap() => Position.X - leader.Position.X;

    void Trip()
    {
        throw new System.Exception("tripped");
    }

    static int Version() => Release.Number;
}
