using System.Collections.Generic;
using System.Linq;
using Plait;

public enum Colour
{
    Red,
    Green,
}

public struct Beam
{
#if EDITED
    public double width;
    public long[] marks;
#else
    public int width;
    public List<int> marks;
#endif
}

public class Lamp : Entity
{
#if EDITED
    static double total;
    public float reach = 1;
    public int watts { get; set; } = 1;
    public int Hue { get; set; }
    public int volts
    {
        get { return supply; }
        set { supply = value; }
    }
    int supply;
    long? count;
    int colour;
    List<int> steps = new List<int>();
    List<int> sameSteps;
    List<List<float>> rows;
    HashSet<string> tags;
    Dictionary<string, float> levels;
    float[,] grid;
    List<Beam> beams;
    IEnumerable<object> anything;

    // These cannot keep what the game gave them.
    int fraction = 1;
    int label = 2;
    bool newName;
    public byte packed => 3;

    // This one still has its default, and so loses nothing.
    string untouched = "new";
#else
    static int total;
    public int reach = 1;
    public int watts = 1;
    int _hue;
    int Hue
    {
        get { return _hue; }
        set { _hue = value; }
    }
    public int volts { get; set; }
    int count;
    Colour colour;
    int[] steps = { };
    int[] sameSteps;
    int[][] rows;
    List<string> tags;
    Dictionary<string, int> levels;
    int[,] grid;
    Beam[] beams;
    string[] anything;

    float fraction;
    string label;
    bool oldName;
    public byte packed;
    int untouched = 5;

    void Fill()
    {
        total = 9;
        reach = 10;
        watts = 60;
        Hue = 200;
        volts = 12;
        count = 4;
        colour = Colour.Green;
        steps = sameSteps = new[] { 1, 2 };
        rows = new[] { new[] { 1 }, new[] { 2, 3 } };
        tags = new List<string> { "lit" };
        levels = new Dictionary<string, int> { { "low", 1 } };
        grid = new[,]
        {
            { 1, 2 },
            { 3, 4 },
        };
        beams = new[]
        {
            new Beam
            {
                width = 2,
                marks = new List<int> { 7, 8 },
            },
        };
        anything = new[] { "a" };
        fraction = 2.5f;
        label = "hall";
        oldName = true;
        packed = 1;
        Expect.That(oldName && label != null && fraction > untouched - 5);
    }
#endif

    void Verify()
    {
        Expect.That(total == 9 && reach == 10 && watts == 60 && Hue == 200 && count == 4 && (int)colour == 1);
        Expect.That(steps.SequenceEqual(new[] { 1, 2 }) && steps == sameSteps);
        Expect.That(rows[1][1] == 3 && tags.Contains("lit") && levels["low"] == 1 && grid[1, 0] == 3);
        Expect.That(beams[0].width == 2 && beams[0].marks[1] == 8 && anything.Contains("a"));
        Expect.Equal(12, volts);
#if EDITED
        Expect.Equal((1, 2, false, "new"), (fraction, label, newName, untouched));
#endif
    }
}
