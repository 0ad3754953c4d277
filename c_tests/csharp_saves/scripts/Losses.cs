using System;
using System.Collections.Generic;
using Plait;

public class Secret
{
    int code = 1;

    public int Reveal() => code;
}

public class Scroll
{
    public string title;
    public Action onRead;
    public int Worth
    {
        get => throw new InvalidOperationException("priceless");
        set { }
    }
}

public class Losses : Entity
{
    public List<object> bag = new List<object>();
    public Action unused;

    void Fill() =>
        bag.AddRange(
            new object[]
            {
                1L,
                new Scroll { title = "map", onRead = Fill },
                new Random(),
                new Secret(),
            }
        );

    string Show() => $"{bag.Count} {bag[0]} {((Scroll)bag[1]).title} {bag[2] == null}";
}

// Its getter never returns.
public class Stubborn : Entity
{
    public int Value
    {
        get { while (true) { } }
        set { }
    }
}
