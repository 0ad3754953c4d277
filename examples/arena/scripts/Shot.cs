using Plait;

// Flies until it hits an enemy or its life, in seconds, is over.
public class Shot : Entity
{
    public float life = 1.2f;

    void OnCreate()
    {
        GetComponent<Body>().Radius = 3;
        GetComponent<Sprite>().Color = new Vector3(1, 1, 0.7f);
    }

    void OnUpdate(float dt)
    {
        life -= dt;
        if (life < 0)
            Game.Destroy(this);
    }

    void OnTouch(Entity enemy)
    {
        Send(enemy, "OnHit");
        Game.Destroy(this);
    }
}
