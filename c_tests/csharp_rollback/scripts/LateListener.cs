using Plait;

public static class Scores
{
    public static int Total;

    static Scores()
    {
        Total = 10;
        new ScriptEvent<int>("Scored").Subscribe(points => Total += points);
    }
}

public class LateListener : Entity
{
    string Show()
    {
        int before = Scores.Total;
        new ScriptEvent<int>("Scored").Emit(5);
        return before + " " + Scores.Total;
    }
}
