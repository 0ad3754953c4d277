using Plait;

// Walks up to the guard, knocks, and knows the password.
public class Hero : Entity
{
    public float speed = 2;
    public Entity guard;
    Transform transform;

    void OnCreate()
    {
        transform = GetComponent<Transform>();
    }

    void OnUpdate(float dt)
    {
        transform.Position += new Vector3(speed * dt, 0, 0);
        if (speed > 0 && transform.Position.X >= 3)
        {
            speed = 0;
            Game.Say(this, "Let me in!");
            Send(guard, "OnKnock", this);
        }
    }

    string Password()
    {
        return "plait";
    }

    void OnDoorOpened()
    {
        Game.Say(this, "Thank you.");
    }
}
