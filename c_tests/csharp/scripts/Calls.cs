using System;
using System.Collections.Generic;
using System.Linq;
using Plait;

// What a script sees of the declarations in engine.h.
public static class Calls
{
    const ulong Uuid = 0xF000000000000001;

    static string Show(IEnumerable<object> items) => string.Join("|", items);

    static void Values()
    {
        var plain = Echo.Plain(true, long.MinValue, 0.1, Uuid, ulong.MaxValue);
        Expect.Equal((true, long.MinValue, 0.1, new Entity(Uuid), ulong.MaxValue), plain);
        Expect.That(Echo.Plain(false, 0, 0, (Entity)null, 0).Item4 == null);
        var vectors = (
            new Vector2(1, 2),
            new Vector3(3, 4, 5),
            new Vector4(6, 7, 8, 9),
            new Quaternion(1, 2, 3, 4)
        );
        Expect.Equal(vectors, Echo.Vectors(vectors.Item1, vectors.Item2, vectors.Item3, vectors.Item4));
        foreach (string text in new[] { "", "你好 🐍", "a\0b", new string('长', 100000) })
            Expect.Equal(text, Echo.Text(text));
        Expect.Equal("1|two|True|", Show(Echo.List(new object[] { 1, "two", true, null })));
        Expect.Equal("2|4", Show(Echo.List(Enumerable.Range(1, 2).Select(n => 2 * n))));
        Expect.Equal<object>(2.5, Echo.Map(new Dictionary<string, float> { { "speed", 2.5f } })["speed"]);
        Expect.Equal<object>(7L, Echo.Any((byte)7));
        Expect.Equal(Key.Space, Echo.Key(Key.Space));
        Expect.Equal<object>(6, Echo.Function(new Func<int, int>(n => 2 * n))(3));
        Expect.Equal(3.0, Echo.Widened(3));
        foreach (Key key in Enum.GetValues(typeof(Key)))
            Expect.Equal((long)key, Echo.Code(key));
    }

    static void Shapes()
    {
        Expect.Equal(Key.Escape, Echo.Key());
        Expect.Equal("1|0.5|\"好|(1, 2)", Show(Echo.Defaults(1)));
        Expect.Equal("1|0.5|c|(3, 4)", Show(Echo.Defaults(1, c: "c", d: new Vector2(3, 4))));
        Expect.Equal("a", Show(Echo.Rest("a")));
        Expect.Equal("a|1|b", Show(Echo.Rest("a", 1, "b")));
        Expect.Equal(0.5, Game.Audio.Volume(0.5));
        Expect.Equal(1, Host.Bare(1));
        Expect.Equal(2, @lock.@params(@ref: 2));
        Expect.Equal(3, Echo.Echo(3));
        Expect.Equal(-1, (long)Key.@default);
        Expect.Equal(709, Game.Nest(7));

        const long Players = Game.Players;
        Expect.Equal((4L, "a \"好\" game", new Vector3(0, -9.5f, 0)), (Players, Game.Title, Game.Gravity));
    }

    static long Inner() => Host.Bare(4) + Host.Bare(5);

    static void Refusals()
    {
        Expect.Throws("Game.Refuse: not today", Game.Refuse);
        Expect.Throws("Echo.Mistyped", () => Echo.Mistyped(Vector2.One));
        Expect.Throws("Echo.Silent", () => Echo.Silent());
        foreach (long stranger in new[] { 0, 31, 34, long.MinValue })
            Expect.Throws("not a member of Key", () => Echo.Code((Key)stranger));
        Expect.Throws("expected string", () => Echo.Text(null));
        Expect.Throws("cannot cross the border", () => Echo.Any(new Random()));
        var cycle = new List<object>();
        cycle.Add(cycle);
        Expect.Throws("cyclic", () => Echo.List(cycle));
        Expect.Equal(1, Host.Bare(1));
    }

    static void Components()
    {
        Body body = new Entity(1).GetComponent<Body>();
        Expect.Equal(
            (true, -8, 200, -16, 60000),
            (body.On, (int)body.I8, (int)body.U8, (int)body.I16, (int)body.U16)
        );
        Expect.Equal(
            (-32, 4000000000u, long.MinValue, ulong.MaxValue),
            (body.I32, body.U32, body.I64, body.U64)
        );
        Expect.Equal((1.5f, 0.1, 77, Uuid), (body.F32, body.F64, body.Serial, body.Mesh));
        Expect.That(body.Target == null && body.Entity.ID == 1);
        Expect.Equal(-32, body.Entity.GetComponent<Tag>().Tag);

        body.I8 = 1;
        body.U16 = 2;
        body.Target = new Entity(Uuid);
        body.Colour = new Vector4(1, 2, 3, 4);
        body.Rotation = Quaternion.Identity;
        body.Position += Game.Wind();
        body.Position += Game.Wind();
        body.Label = "门";
        body.Push(new Vector2(5, 6), wake: false);
        Expect.Equal(("门", 11.0, new Vector2(5, 6)), (body.Label, body.Mass, body.Size));

        Expect.That(!new Entity(9).HasComponent<Body>() && new Entity(9).GetComponent<Body>() == null);
        Game.TakeBody(1);
        Expect.Throws("entity 1 no longer has a Body", () => body.I32++);
    }

    static void Mathematics()
    {
        Func<Vector3, Vector3, bool> near = (a, b) => Vector3.Distance(a, b) < 1e-5;
        Quaternion quarter = Quaternion.FromAxisAngle(Vector3.UnitZ, (float)Math.PI / 2);
        Expect.That(
            near(Vector3.UnitY, quarter * Vector3.UnitX)
                && near(-Vector3.UnitX, quarter * quarter * Vector3.UnitX)
        );
        Expect.That(near(Vector3.UnitX, quarter.Inverse() * Vector3.UnitY));
        Expect.That(
            near(
                new Vector3(1, 1, 0).Normalized(),
                Quaternion.Slerp(Quaternion.Identity, quarter, 0.5f) * Vector3.UnitX
            )
        );
        Expect.Equal(Vector3.UnitZ, Vector3.Cross(Vector3.UnitX, Vector3.UnitY));
        Expect.Equal((5f, Vector2.Zero), (new Vector2(3, 4).Length(), Vector2.Zero.Normalized()));
        Expect.Equal(new Vector4(2, 3, 4, 5), Vector4.Lerp(Vector4.Zero, new Vector4(4, 6, 8, 10), 0.5f));
        Expect.Equal(
            new Vector3(0, 0.5f, 1),
            Vector3.Clamp(new Vector3(-1, 0.5f, 2), Vector3.Zero, Vector3.One)
        );
        Expect.Equal(Vector2.UnitX, Vector2.MoveTowards(Vector2.Zero, new Vector2(4, 0), 1));
        Expect.Equal(Vector2.One, Vector2.MoveTowards(Vector2.Zero, Vector2.One, 9));
        Expect.Equal(Vector2.One, Vector2.Reflect(new Vector2(1, -1), Vector2.UnitY));
    }

    static int ticks;

    static void Subscribe() => Game.Keep(() => ticks++);

    static int Ticks() => ticks;
}
