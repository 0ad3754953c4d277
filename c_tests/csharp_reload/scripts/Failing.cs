using System;
using Plait;

// Its constructor comes first, and passes the engine a delegate that the old code has passed too.
public static class Radio
{
    static Radio() => Events.On(new Action(Play));

    public static void Play() { }
}

public static class Score
{
    public static int total;
#if IN_A_STATIC_CLASS
    public static int bonus = int.Parse("IN_A_STATIC_CLASS");
#elif EDITED
    public static int bonus = (int)Game.CallBack(new Func<int>(() => 6));
#else
    public static int bonus = 5;
#endif
}

public class Player : Entity
{
#if IN_A_SCRIPT
    static int lives = int.Parse("IN_A_SCRIPT");
#endif
    public int reloads;
    int plays;

    void OnCreate()
    {
        Radio.Play();
        Events.On(new Action(() => Score.total += 100));
    }

    void OnReload() => reloads++;

    void Play()
    {
        plays++;
        Score.total += Score.bonus;
    }

    void Verify() => Expect.Equal((3, 215, 6, 1), (plays, Score.total, Score.bonus, reloads));
}
