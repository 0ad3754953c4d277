using System;
using Plait;

public class Listener : Entity
{
    static readonly ScriptEvent<string> Said = new ScriptEvent<string>("Said");
    public int echoes;

    public static void ListenForAll() =>
        Game.Scored.Subscribe((who, points) => Test.Note(who, "all", points));

    void OnCreate() => Listen();

    void OnReload() => Listen();

    void Listen()
    {
        Game.Scored.Subscribe(OnScored);
        Said.Subscribe(text => Test.Note(ID, text + "!"));
    }

    void OnScored(Entity who, long points)
    {
        Test.Check(Engine.Caller() == this);
        if (points < 0 && who == this)
            Test.Fail();
        while (points == 0 && who == this) { }
        Test.Note(ID, "scored", points);
    }

    bool Leave() => Game.Scored.Unsubscribe(OnScored);

    void Score(ulong who, long points) => Game.Scored.Emit(new Entity(who), points);

    void Say(string text) => Said.Emit(text);

    void Echo()
    {
        var echo = new ScriptEvent("Echo");
        echo.Subscribe(() =>
        {
            echoes++;
            echo.Emit();
        });
        echo.Emit();
    }

    void Chatter()
    {
        var noise = new ScriptEvent("Noise");
        noise.Subscribe(() => echoes++);
        while (true)
            noise.Emit();
    }
}
