using System;
using System.Collections;
using Plait;

// Moves with the arrow keys, and shoots at the nearest enemy by itself.
public class Player : Entity
{
    const float ShotSpeed = 520;

    [Range(50, 400), Tooltip("Pixels a second")]
    public float speed = 190;

    [Range(1, 30), Tooltip("Shots a second")]
    public float rate = 12;
    public int health = 30;

    Body body;
    Coroutine firing;
    float age;

    void OnCreate()
    {
        body = GetComponent<Body>();
        body.Radius = 10;
        GetComponent<Sprite>().Color = new Vector3(0.3f, 0.9f, 1);
        firing = StartCoroutine(Fire());
    }

    void OnUpdate(float dt)
    {
        age += dt;
        Vector2 direction = Game.Unattended ? Autopilot() : Keys();
        body.Velocity = direction * speed;
        body.Position = new Vector2(Clamp(body.Position.X, Game.Size.X), Clamp(body.Position.Y, Game.Size.Y));
    }

    static Vector2 Keys()
    {
        return new Vector2(Held(Key.Right) - Held(Key.Left), Held(Key.Down) - Held(Key.Up)).Normalized();
    }

    static float Clamp(float value, float most)
    {
        return Math.Max(0, Math.Min(value, most));
    }

    static float Held(Key key)
    {
        return Input.IsDown(key) ? 1 : 0;
    }

    // A figure of eight, for when nobody is at the keys.
    Vector2 Autopilot()
    {
        return new Vector2((float)PortableMath.Cos(age * 1.5), (float)PortableMath.Cos(age * 3) * 0.7f);
    }

    // An edit to the shape of Fire ends the coroutine that is running it.
    void OnReload()
    {
        StopCoroutine(firing);
        firing = StartCoroutine(Fire());
    }

    IEnumerator Fire()
    {
        while (true)
        {
            Entity enemy = Game.Nearest(Team.Enemy, body.Position);
            if (enemy != null)
            {
                Vector2 aim = (enemy.GetComponent<Body>().Position - body.Position).Normalized();
                Entity shot = Game.Spawn("Shot", Team.Shot, body.Position);
                shot.GetComponent<Body>().Velocity = aim * ShotSpeed;
            }
            yield return new WaitForSeconds(1 / rate);
        }
    }

    void OnTouch(Entity enemy)
    {
        Send(enemy, "OnHit");
        health--;
        if (health > 0)
            return;

        Broadcast("OnPlayerDown");
        Game.Destroy(this);
    }
}
