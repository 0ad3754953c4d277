// Must run in every frame, whatever the others do. It loops and makes garbage, so that it could be blamed by
// mistake.
public class Bystander : Plait.Entity
{
    public int frames;
    public string text;

    void OnUpdate()
    {
        for (int i = 0; i < 3; i++)
            text = new string('x', 100 + i);
        frames++;
    }
}
