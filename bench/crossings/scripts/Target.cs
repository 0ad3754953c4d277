using Plait;

public class Target : Entity
{
    public float elapsed;

    void OnCreate() => Game.Shaken.Subscribe(OnHit);

    void OnFixedUpdate(float dt) => elapsed += dt;

    void OnHit(float amount) => elapsed += amount;

    void OnContact(Hit hit) => elapsed += hit.Distance;
}
