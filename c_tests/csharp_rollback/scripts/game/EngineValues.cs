using System.Collections;
using Plait;

public class EngineValues : Entity
{
    Hit hit;
    Body body;
    Texture texture;
    Key key = Key.Space;
    int frames;

    void OnCreate()
    {
        body = new Entity(2).GetComponent<Body>();
        texture = Game.Load(0);
        StartCoroutine(Visit());
    }

    void OnUpdate()
    {
        frames++;
        hit.Point.Y += frames;
        hit.Tags[1] += frames;
        Notes.Add((int)hit.Point.Y, hit.Tags, (int)body.Mass, Game.NumberOf(texture), key);
        texture = Game.Load(frames % 4);
        key = key == Key.Space ? Key.Escape : Key.Space;
    }

    IEnumerator Visit()
    {
        while (true)
        {
            foreach (var row in Query.With<Body>())
            {
                yield return null;
                Notes.Add("visits", row.Entity, (int)row.First.Mass);
            }
            foreach (int tag in hit.Tags)
            {
                yield return null;
                Notes.Add("tag", tag);
            }
        }
    }
}
