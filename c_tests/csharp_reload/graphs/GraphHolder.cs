using System.Collections.Generic;
using System.Linq;
using Plait;

// Keeps a random graph, and compares it with one that is built afresh from the same seed.
public class GraphHolder : Entity
{
    // The first knot of each graph is also here, and must stay the same object.
    static readonly Dictionary<int, Knot> firstKnots = new Dictionary<int, Knot>();

    public int seed;
    public bool isSavable;
    public List<Knot> graph;

    void Build(int seed, bool isSavable)
    {
        this.seed = seed;
        this.isSavable = isSavable;
        graph = GraphGenerator.Build(seed, isSavable);
        firstKnots[seed] = graph.Last();
    }

    void VerifyGraph() =>
        GraphComparer.AssertSame(GraphGenerator.Build(seed, isSavable), graph, "seed " + seed);

    void Verify()
    {
        VerifyGraph();
        Expect.That(firstKnots[seed] == graph.Last());
    }

    static void TellsGraphsApart()
    {
        var knot = new Knot();
        Knot[] shared = { knot, knot };
        Knot[] separate = { new Knot(), new Knot() };
        Expect.Throws("become two", () => GraphComparer.AssertSame(shared, separate, "shared"));
        Expect.Throws("become one", () => GraphComparer.AssertSame(separate, shared, "separate"));
        Expect.Throws("differ", () => GraphComparer.AssertSame(knot, new Knot { weight = 1 }, "heavier"));
    }
}
