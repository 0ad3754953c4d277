using Plait;

// Birds that steer by all their neighbours: vector arithmetic in a double loop.
public class Flock : Entity
{
    const int Count = 600;
    const float Sight = 12;

    struct Bird
    {
        public Vector3 position,
            velocity;
    }

    static readonly Bird[] birds = new Bird[Count];

    void OnCreate()
    {
        for (int i = 0; i < Count; i++)
            birds[i].position = new Vector3(i % 10, i / 10 % 10, i / 100) * 4;
    }

    void OnUpdate(float dt)
    {
        for (int i = 0; i < Count; i++)
            birds[i].velocity += Steer(birds[i]) * dt;
        for (int i = 0; i < Count; i++)
            birds[i].position += birds[i].velocity * dt;
    }

    static Vector3 Steer(Bird bird)
    {
        Vector3 towards = Vector3.Zero,
            along = Vector3.Zero,
            away = Vector3.Zero;
        int seen = 0;
        foreach (Bird other in birds)
        {
            Vector3 gap = other.position - bird.position;
            float squared = gap.LengthSquared();
            if (squared == 0 || squared > Sight * Sight)
                continue;
            towards += gap;
            along += other.velocity - bird.velocity;
            away -= gap / squared;
            seen++;
        }
        return seen == 0 ? Vector3.Zero : (towards + along) / seen + away;
    }

    // Coarse, since the two runtimes may round differently.
    static int Checksum()
    {
        float speeds = 0;
        foreach (Bird bird in birds)
            speeds += bird.velocity.Length();
        return (int)(100 * speeds / Count);
    }
}
