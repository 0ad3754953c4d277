using Plait;

public class Tick : Entity
{
    public float elapsed;

    void OnUpdate(float dt) => elapsed += dt;
}

public class Cast : Entity
{
    public float total;

    void OnUpdate(float dt)
    {
        for (int i = 0; i < 4; i++)
            total += Game.Cast(dt).Distance;
    }
}

public class Grow : Entity
{
    Texture texture;

    void OnCreate() => texture = Game.LoadTexture();

    void OnUpdate(float dt)
    {
        for (int i = 0; i < 4; i++)
            texture.Grow(i);
    }
}
