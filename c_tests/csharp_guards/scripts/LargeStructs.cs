using System;
using System.Threading;
using System.Threading.Tasks;
using Plait;

// A frame that holds one of these is larger than all the stack that is kept free for reporting an overflow.
unsafe struct Chunk
{
    public fixed int Cells[100000];
    public int Depth;
}

struct Pair<T>
{
    public T First,
        Second;
}

class Home<T>
{
    public T Value;
}

class HoldsChunk : Entity
{
    static void Touch(ref Chunk chunk)
    {
        chunk.Depth++;
    }

    static int Dive()
    {
        var chunk = new Chunk(); // here
        Touch(ref chunk); // here
        return Dive() + chunk.Depth; // here
    }

    void OnUpdate()
    {
        Dive(); // here
    }
}

class HoldsChunks : Entity
{
    static int Dive(ref Pair<Chunk> outer)
    {
        var inner = outer; // here
        return Dive(ref inner) + 1; // here
    }

    readonly Home<Pair<Chunk>> first = new Home<Pair<Chunk>>();

    void OnUpdate()
    {
        Dive(ref first.Value); // here
    }
}

class HoldsChunkInLambda : Entity
{
    delegate int Step(ref Chunk outer);
    readonly Home<Chunk> first = new Home<Chunk>();
    Step dive;

    void OnUpdate()
    {
        dive = (ref Chunk outer) =>
        {
            Chunk inner = outer; // here
            return dive(ref inner) + 1; // here
        };
        dive(ref first.Value); // here
    }
}

class HoldsChunkInGeneric : Entity
{
    readonly Home<Chunk> first = new Home<Chunk>();

    static int Dive<T>(ref T outer)
    {
        T inner = outer; // here
        return Dive(ref inner) + 1; // here
    }

    void OnUpdate()
    {
        Dive(ref first.Value); // here
    }
}

/// <summary>The recursion's own frames are small, so it comes as near to the floor as can be.</summary>
class CallsLargeLeaf : Entity
{
    protected unsafe int Leaf(int n)
    {
        Chunk chunk;
        chunk.Cells[n & 1] = n; // here
        return chunk.Cells[n & 1]; // here
    }

    protected virtual int Step(int n)
    {
        return Leaf(n); // here
    }

    unsafe int Dive(int n)
    {
        int* filler = stackalloc int[2000]; // here
        return Step(n) + Dive(n + 1) + filler[0]; // here
    }

    protected void OnUpdate()
    {
        Dive(0);
    }
}

class CallsLargeOverride : CallsLargeLeaf
{
    protected override unsafe int Step(int n)
    {
        Chunk chunk;
        chunk.Cells[n & 1] = n; // here
        return chunk.Cells[n & 1]; // here
    }
}

class HoldsChunkOnThread : Entity
{
    static int Dive(ref Chunk outer)
    {
        Chunk inner = outer; // here
        return Dive(ref inner) + 1; // here
    }

    void OnCreate() => new Thread(() => Dive(ref new Home<Chunk>().Value), 4 << 20).Start();
}

class HoldsChunkInTask : Entity
{
    static int Dive(ref Chunk outer)
    {
        Chunk inner = outer; // here
        return Dive(ref inner) + 1; // here
    }

    async void OnCreate() => await Task.Run(() => Dive(ref new Home<Chunk>().Value));
}

/// <summary>Neither runtime passes a chunk by value, but many copies of this add up to as much.</summary>
class PassesBlocks : Entity
{
    unsafe struct Block
    {
        public fixed int Cells[2400];
    }

    static Block Mix(Block a, Block b, Block c, Block d)
    {
        return a;
    }

    static Block Dive(Block a)
    {
        return Mix(Mix(a, a, Mix(a, a, a, a), Mix(a, a, a, a)), Mix(a, a, a, a), a, Dive(a)); // here
    }

    void OnUpdate()
    {
        Dive(new Block()); // here
    }
}

/// <summary>On a small stack, the first frame is too much.</summary>
class HoldsChunkAtOnce : Entity
{
    static void Touch(ref Chunk chunk, float dt)
    {
        chunk.Depth += (int)dt;
    }

    void OnUpdate(float dt)
    {
        var chunk = new Chunk(); // here
        Touch(ref chunk, dt); // here
        OnUpdate(chunk.Depth); // here
    }
}

class HoldsChunkOnSmallThread : Entity
{
    static void Touch(ref Chunk chunk)
    {
        chunk.Depth++;
    }

    void OnCreate() =>
        new Thread(
            () =>
            {
                var chunk = new Chunk(); // here
                Touch(ref chunk); // here
            },
            256 << 10
        ).Start();
}

static class Shallow
{
    static int Dive(ref Chunk outer, int left)
    {
        Chunk inner = outer;
        inner.Depth++;
        return left == 0 ? inner.Depth : Dive(ref inner, left - 1);
    }

    static int Depth(int calls) => Dive(ref new Home<Chunk>().Value, calls - 1);
}
