using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;
using Plait;

public static class Types
{
    static Board Board => new Entity(1).GetComponent<Board>();

    public static EngineBuffer<T> Buffer<T>(string element) => (EngineBuffer<T>)Game.Buffer(element);

    public static Packed Sample()
    {
        var packed = new Packed(Mode.Fast, 1.5, new ulong[] { 41, Entity.NoID });
        packed.Grid[1] = new short[] { 1, 2, -3 };
        return packed;
    }

    static void Structs()
    {
        Packed packed = Sample();
        Packed copy = packed;
        Expect.That(
            copy == packed && copy.Equals((object)packed) && copy.GetHashCode() == packed.GetHashCode()
        );
        copy.Owners[1] = 2;
        Expect.That(copy != packed && packed.Owners[1] == Entity.NoID && !copy.Equals(null));
        Expect.Equal(
            "Packed { Mode = Fast, Weight = 1.5, Owners = [41, 2], Grid = [[0, 0, 0], [1, 2, -3]] }",
            copy.ToString()
        );
        Expect.That(packed.Grid.Length == 2 && packed.Grid[1].Sum(cell => cell) == 0);
        Expect.That(
            new Hit(0f) == new Hit(-0f) && new Hit(1f, Other: 2) == new Hit { Distance = 1, Other = 2 }
        );
        Expect.That(new Bits(1f).Bits_ == 0x3f800000 && new Bits(0, 0x40000000).Number == 2);

        Expect.Throws("the index -1 is out of range for 2 elements", () => copy.Owners[-1] = 0);
        Expect.Throws("out of range for entity32", () => copy.Owners[0] = uint.MaxValue);
        Expect.Throws("expected 2 items, got 1", () => copy.Owners = new ulong[1]);
        Expect.Throws("456 is not a member of Mode", () => copy.Mode = (Mode)456);
    }

    static void Calls()
    {
        var hit = new Hit(2, 3);
        Expect.Equal((hit, Sample()), Echo.Two(hit, Sample()));
        Expect.Equal(("a", hit), Echo.Named("a", hit));
        Expect.Equal(new Color(1, 2, 3, 4), Echo.Tint(new Color(1, 2, 3, 4)));
        Expect.Equal(Sample(), (Packed)Echo.Any(Sample()));

        var large = new Large();
        large.Cells[299] = 5;
        Expect.Equal(large, Echo.Large(large));

        Expect.Equal<(Hit?, int?, Mode?)>((hit, -1, Mode.Slow), Echo.Maybe(hit, -1, Mode.Slow));
        Expect.Equal<(Hit?, int?, Mode?)>((null, null, null), Echo.Maybe(null, null, null));
        Expect.Throws("2 is not a member of Mode", () => Echo.Maybe(hit, 1, (Mode)2));
        Expect.Equal<(int, float, long?)>((3, 0.25f, 7), Echo.Defaults());

        var lists = Echo.Lists(new[] { new List<Hit> { hit } }, new Mode?[] { null, Mode.Fast });
        Expect.That(lists.Item1[0][0] == hit && lists.Item2[0] == null && lists.Item2[1] == Mode.Fast);
    }

    static void Objects()
    {
        var sound = (Sound)Game.Sound();
        Expect.That(sound.IsValid && sound.Sound == 0.5f && sound.ToString() == "Sound");
        Expect.That(sound == Game.Sound() && sound == Echo.Asset(sound) && sound == Echo.Any(sound));
        Expect.That(Echo.Asset(null) == null);
        Expect.Throws("expected Sound, got nil", () => Echo.Sound(null));
        ThrowsOnAnotherThread(() => sound.Sound);
        ThrowsOnAnotherThread(() => sound.IsValid);

        Expect.Throws("destroyed this Sound", () => Echo.Any(new object[] { sound, Withdrawing(sound) }));
        Expect.That(!sound.IsValid);
    }

    static IEnumerable Withdrawing(Sound sound)
    {
        Game.Withdraw(sound);
        yield break;
    }

    static Asset GetSound() => Game.Sound();

    static void ThrowsOnAnotherThread(Func<object> use)
    {
        Task task = Task.Factory.StartNew(use, TaskCreationOptions.LongRunning);
        Expect.Throws("only from the game's thread", () => task.GetAwaiter().GetResult());
    }

    static void Buffers()
    {
        EngineBuffer<Hit> hits = Buffer<Hit>("Hit");
        Expect.That(hits.Length == 2 && !hits.IsReadOnly && Hit.SecretOf(Echo.Hit(hits[1])) == 22);
        hits[0] = new Hit(9);
        ThrowsOnAnotherThread(() => hits[0]);

        EngineBuffer<Mode> modes = Buffer<Mode>("Mode:u8");
        modes[1] = Mode.Fast;
        Expect.Throws("0 is not a member of Mode", () => modes[1] = 0);

        Expect.Equal(8UL, Echo.Entities(Buffer<ulong>("entity"))[1]);
        Expect.Throws("expected buffer<entity>, got buffer<u64>", () => Echo.Entities(Buffer<ulong>("u64")));
        Expect.Equal(8U, Buffer<Plait.FixedArrays.u32_2>("u32[2]")[1][0]);
        Expect.Throws("C# has no type for a buffer<u8[3]>", () => Game.Buffer("u8[3]"));
    }

    static void ComponentArrays()
    {
        Board board = Board;
        board.Grid[1][2][0] = 5;
        board.Grid[1][2][0]++;
        board.Grid[0][1].CopyFrom(new[] { 3, 4 });
        board.Grid[0][0] = board.Grid[1][2];
        Expect.Equal("[[6, 0], [3, 4], [0, 0]]", board.Grid[0].ToString());
        Expect.Throws("the index 3 is out of range for 3 elements", () => board.Grid[0][3][0] = 1);
        Expect.Throws("Board.Limits is read-only", () => board.Limits[0] = 9);
        Expect.Throws("7 is not a member of Mode", () => board.Modes[0] = (Mode)7);
        ThrowsOnAnotherThread(() => board.Limits[0]);
    }

    static void Queries()
    {
        // A component that is kept stays that of its entity.
        List<Board> boards = Query.With<Board>().Select(row => row.First).ToList();
        Expect.That(boards.Count == 3000 && boards[5].Entity.ID == 5 && boards[2999].Entity.ID == 2999);

        var ended = Query.With<Board, Board, Board, Board>().GetEnumerator();
        var copy = ended;
        Expect.That(ended.MoveNext() && ended.Current.Fourth == boards[0]);
        ended.Dispose();
        copy.Dispose();
        Expect.That(!copy.MoveNext());
        ThrowsOnAnotherThread(() => Query.With<Board>().Count());
    }

    [Asset("sound"), Choices(1, 2)]
    public static int marked = 0;

    static void EventsAndAttributes()
    {
        ScriptEvent<Entity, Hit> struck = Game.Struck;
        Expect.That(struck.Name == "Game.Struck" && struck == Game.Struck);

        FieldInfo field = typeof(Types).GetField(nameof(marked));
        FieldInfo arguments = typeof(EngineAttribute).GetField(
            "DeclaredArguments",
            BindingFlags.NonPublic | BindingFlags.Instance
        );
        Func<Attribute, string> describe = attribute =>
            string.Join(" ", (object[])arguments.GetValue(attribute));
        Expect.Equal("sound 0.5 Fast", describe(field.GetCustomAttribute<AssetAttribute>()));
        Expect.Equal("1 2", describe(field.GetCustomAttribute<ChoicesAttribute>()));
    }

    static void MakeNoGarbage()
    {
        var sound = (Sound)Game.Sound();
        EngineBuffer<Hit> hits = Buffer<Hit>("Hit");
        Board board = Board;
        Packed packed = Sample();
        var large = new Large();
        double total = 0;
        Action use = () =>
        {
            total += Echo.Sound(sound).Sound + Echo.Large(large).Cells[0] + board.Grid[1][1][1];
            total += Echo.Maybe(hits[0], null, Mode.Slow).Item1.Value.Distance + packed.GetHashCode();
            foreach (Hit hit in hits)
                total += Echo.Hit(hit) == hit ? 1 : 0;
            foreach (ulong owner in packed.Owners)
                total += owner;
            foreach (var row in Query.With<Board>())
                total += row.First.Limits[0];
        };

        use();
        long before = GC.GetAllocatedBytesForCurrentThread();
        use();
        Expect.Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
    }

    static void WriteBack()
    {
        Board board = Board;
        board.Counts = new long[] { 1, 2 };
        board.Widths[0] = marked == 0 ? 9 : 8;
        board.Widths.Add(3);
        board.Counts[1] += 10;
        board.Counts[2]++;
        Expect.That(board.Widths.Remove(9L));
        Expect.Equal("12 4", string.Join(" ", board.Widths));
        Board.Places = new[] { new Vector2(1, 2) };
        Board.Places[0].Y = 5;

        // None of these writes to the property.
        long writes = Board.Writes;
        List<object> copy = board.Widths;
        copy[0] = 0;
        List<object> longer = board.Widths;
        longer.Add(1);
        longer.Add(2);
        var other = new List<object> { board.Counts[0] };
        other.AddRange(board.Widths);
        (marked == 0 ? other : board.Widths).Clear();
        Expect.That(longer.Count == 4 && Board.Places[0].X == 1 && Board.Writes == writes);
    }

#if MCS
    static void LoseAnElement()
    {
        var all = new List<Packed> { Sample() };
        Packed kept = all[0];
        kept.Owners[0] = 1;
        all[0].Owners[0]++;
        Expect.That(kept.Owners[0] == 1 && all[0].Owners[0] == 41);
    }
#endif

    static async Task LoseWrites()
    {
        for (int i = 0; i < 2; i++)
            Board.Fixed.Add(1);
        Board.Counts[0] = await Task.FromResult(1);
    }
}

public class Holder : Entity
{
    public Hit edited = new Hit(1);
    public Packed packed;
    public List<Hit?> hits = new List<Hit?>();
    public object boxed;
    public Sound sound;

    Dictionary<Asset, int> plays;
    EngineBuffer<Hit> buffer;
    EngineArray<int> row;
    Task failing;
    float loaded;
    int visited;

    void Fill()
    {
        packed = Types.Sample();
        buffer = Types.Buffer<Hit>("Hit");
        hits.Add(buffer[1]);
        boxed = new Hit(3, 4);
        sound = (Sound)Game.Sound();
        plays = new Dictionary<Asset, int> { { sound, 2 } };
        row = GetComponent<Board>().Grid[1][2];
        StartCoroutine(Load());
        StartCoroutine(Visit());
        failing = Game.Wait(1);
        Await();
    }

    IEnumerator Load()
    {
        Task<Hit> task = Game.Promise(0);
        yield return task;
        loaded = task.Result.Distance;
    }

    IEnumerator Visit()
    {
        foreach (var each in Query.With<Board>())
        {
            visited++;
            if (each.Entity == 0)
                yield return null;
        }
    }

    async void Await() => await Task.Delay(-1);

    void CheckCarried()
    {
        Expect.That(edited.Distance == 2 && packed == Types.Sample() && boxed.Equals(new Hit(3, 4)));
        Expect.That(Hit.SecretOf(hits[0].Value) == 22 && buffer[1] == hits[0] && row[0] == 6);
        Expect.That(sound == Game.Sound() && plays[sound] == 2);
        Expect.That(loaded == 2 && visited == 3000 && failing.IsFaulted);
    }

    void CheckRestored()
    {
        Expect.That(packed == Types.Sample() && boxed.Equals(new Hit(3, 4)) && sound == null);
        Expect.Equal(new Hit(2, NoID), hits[0]);
    }

    void CheckOlder() => Expect.That(packed.Weight == 4 && packed.Grid[0][0] == 1 && packed.Grid[1][2] == 0);

    void Drop()
    {
        sound = null;
        plays = null;
        failing = null;
    }
}
