using System.Collections;
using Plait;

// Uses what a frame usually does, and allocates nothing itself.
public class Steady : Entity
{
    static readonly WaitForSeconds pause = new WaitForSeconds(0.05);

    Transform transform;
    long health,
        beats;

    void OnCreate()
    {
        transform = GetComponent<Transform>();
        StartCoroutine(Beat());
    }

    void OnUpdate(float dt)
    {
        if (Game.IsDown(Key.Space) && HasComponent<Transform>())
            transform.Position += Vector3.UnitX * dt;
        beats = Game.Add(beats, As<Steady>().health);
    }

    IEnumerator Beat()
    {
        while (true)
        {
            Game.Play("beat");
            yield return pause;
            yield return null;
        }
    }

    void OnHit(int damage) => health -= damage;

    long Health() => health;

    static int Ping(int number) => number;

    static long Allocated() => System.GC.GetAllocatedBytesForCurrentThread();
}
