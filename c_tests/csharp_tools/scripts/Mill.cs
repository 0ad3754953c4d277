// The tests load this as a prebuilt library.
public class Mill : Plait.Entity
{
    long flour;

    void OnUpdate() => Grind(100000);

    void Grind(int turns)
    {
        for (int i = 0; i < turns; i++)
            flour = flour * 31 + i;
    }
}
