using Plait;

// A script is a subclass of Entity. Each entity that has the script gets an object of its own.
public class Player : Entity
{
    public float speed = 2;
    float distance;

    void OnCreate()
    {
        Log.Info("The player is ready");
    }

    void OnUpdate(float dt)
    {
        distance += speed * dt;
    }
}
