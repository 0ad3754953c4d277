using System;
using System.Collections.Generic;
using System.Reflection;
using Plait;

public enum Rank
{
#if EDITED
    Cadet,
#endif
    Captain,
}

public class Save
{
    public int gold = 1;
#if EDITED
    public int gems = 2;
#endif
}

public class Saver : Entity
{
#if EDITED
    const string Saved = "gold=1;gems=2";
    const int Count = 2;
#else
    const string Saved = "gold=1";
    const int Count = 1;
#endif

    static readonly Dictionary<Type, object> services = new Dictionary<Type, object>();

    public int checks;
    Serializer own;
    MethodInfo command;

    void OnCreate()
    {
        own = new Serializer();
        Serializer.Separator = ";";
        Serializer.IdOf(typeof(Rank));
        services[typeof(Save)] = new Save { gold = 7 };
        command = typeof(Saver).GetMethod("Cheat");
    }

    public void Cheat() => checks++;

    void Verify()
    {
        Expect.Equal(Saved, Serializer.Default.Write(new Save()));
        Expect.Equal(Saved, own.Write(new Save()));
        Expect.Equal(1, Serializer.First(new Save()));
        Expect.Equal(Count, Serializer.NamesOf(typeof(Rank)).Length);
        Expect.Equal(Count, Serializer.CountFields<Save>());
        Expect.Equal(Count, Serializer.ScanOnce(typeof(Save)));
        Expect.Equal(1, Serializer.IdOf(typeof(Save)));
        Expect.Equal(7, ((Save)services[typeof(Save)]).gold);
        command.Invoke(this, null);
    }
}
