// The workloads of bench/workloads, as a C# programmer would write them. Each gives the same result as there.
using System;
using System.Collections.Generic;

public static class Workloads
{
    static int Fib(int n) => n < 2 ? n : Fib(n - 1) + Fib(n - 2);

    public static string Fib() => Fib(35).ToString();

    class Guard
    {
        public int x,
            heading = 1,
            health = 100;
        public string state = "patrol";
    }

    static int Think(Guard guard, int playerX)
    {
        int distance = Math.Abs(playerX - guard.x);
        if (guard.state == "patrol")
        {
            guard.x += guard.heading;
            if (guard.x <= 0 || guard.x >= 400)
                guard.heading = -guard.heading;
            if (distance < 30)
                guard.state = "chase";
        }
        else if (guard.state == "chase")
        {
            guard.x += playerX > guard.x ? 2 : -2;
            if (distance < 4)
                guard.state = "attack";
            else if (distance > 60)
                guard.state = "patrol";
        }
        else if (guard.state == "attack")
        {
            guard.health -= 7;
            if (guard.health < 20)
                guard.state = "flee";
            else if (distance >= 4)
                guard.state = "chase";
            return 1;
        }
        else if (++guard.health >= 100)
        {
            guard.state = "patrol";
        }
        return 0;
    }

    public static string Guards()
    {
        var guards = new List<Guard>();
        for (int i = 0; i < 1000; i++)
            guards.Add(new Guard { x = 1 + i * 7 % 398 });
        int hits = 0;
        for (int frame = 0; frame < 4000; frame++)
        {
            int playerX = Math.Abs(frame % 800 - 400);
            foreach (Guard guard in guards)
                hits += Think(guard, playerX);
        }
        return hits.ToString();
    }

    public static string Inventory()
    {
        string[] kinds = { "sword", "shield", "potion", "arrow", "gem" };
        var stock = new Dictionary<string, int>();
        long seed = 1;
        for (int i = 0; i < 1500000; i++)
        {
            seed = seed * 16807 % 2147483647;
            string key = kinds[seed % 5] + "_" + seed % 997;
            int held;
            stock.TryGetValue(key, out held);
            stock[key] = held + 1;
        }
        return stock.Count + " " + stock["gem_7"];
    }

    public static string Mandelbrot()
    {
        const int N = 800;
        int inside = 0;
        for (int py = 0; py < N; py++)
        {
            double ci = 2.0 * py / N - 1.0;
            for (int px = 0; px < N; px++)
            {
                double cr = 2.0 * px / N - 1.5,
                    zr = 0,
                    zi = 0;
                int i = 0;
                while (i < 50 && zr * zr + zi * zi <= 4.0)
                {
                    double next = zr * zr - zi * zi + cr;
                    zi = 2.0 * zr * zi + ci;
                    zr = next;
                    i++;
                }
                if (i == 50)
                    inside++;
            }
        }
        return inside.ToString();
    }

    class Particle
    {
        public double x,
            y,
            vx,
            vy;
        public int bounces;
    }

    static void Step(Particle p, double dt)
    {
        p.vy -= 9.8 * dt;
        p.x += p.vx * dt;
        p.y += p.vy * dt;
        if (p.x < 0.0 || p.x > 100.0)
            p.vx = -p.vx;
        if (p.y < 0.0)
        {
            p.y = -p.y;
            p.vy = -p.vy * 0.9;
            p.bounces++;
        }
    }

    public static string Particles()
    {
        var particles = new Particle[1000];
        for (int i = 0; i < particles.Length; i++)
            particles[i] = new Particle
            {
                x = i * 0.1,
                y = 10.0 + i % 37,
                vx = i % 11 - 5.0,
            };
        for (int frame = 0; frame < 3000; frame++)
            foreach (Particle particle in particles)
                Step(particle, 0.016);
        int bounces = 0;
        foreach (Particle particle in particles)
            bounces += particle.bounces;
        return bounces.ToString();
    }

    const int Width = 128;

    static void Push(List<long> heap, long key)
    {
        int i = heap.Count;
        heap.Add(key);
        while (i > 0 && heap[(i - 1) / 2] > key)
        {
            heap[i] = heap[(i - 1) / 2];
            i = (i - 1) / 2;
        }
        heap[i] = key;
    }

    static long Pop(List<long> heap)
    {
        int count = heap.Count - 1,
            i = 0;
        long top = heap[0],
            key = heap[count];
        heap.RemoveAt(count);
        if (count == 0)
            return top;
        while (true)
        {
            int child = 2 * i + 1;
            if (child >= count)
                break;
            if (child + 1 < count && heap[child + 1] < heap[child])
                child++;
            if (key <= heap[child])
                break;
            heap[i] = heap[child];
            i = child;
        }
        heap[i] = key;
        return top;
    }

    static void Relax(List<long> heap, int[] best, int[] cost, int cell, int soFar)
    {
        int distance = soFar + cost[cell];
        if (distance >= best[cell])
            return;
        best[cell] = distance;
        Push(heap, distance * 65536L + cell);
    }

    static int Shortest(int[] cost)
    {
        var best = new int[Width * Width];
        for (int i = 1; i < best.Length; i++)
            best[i] = 1000000;
        var heap = new List<long> { 0 };
        while (heap.Count > 0)
        {
            long key = Pop(heap);
            int cell = (int)(key % 65536),
                distance = (int)(key / 65536),
                x = cell % Width;
            if (distance > best[cell])
                continue;
            if (x > 0)
                Relax(heap, best, cost, cell - 1, distance);
            if (x < Width - 1)
                Relax(heap, best, cost, cell + 1, distance);
            if (cell >= Width)
                Relax(heap, best, cost, cell - Width, distance);
            if (cell < Width * Width - Width)
                Relax(heap, best, cost, cell + Width, distance);
        }
        return best[Width * Width - 1];
    }

    public static string Pathfind()
    {
        long seed = 7,
            total = 0;
        for (int round = 0; round < 20; round++)
        {
            var cost = new int[Width * Width];
            for (int i = 0; i < cost.Length; i++)
            {
                seed = seed * 16807 % 2147483647;
                cost[i] = 1 + (int)(seed % 9);
            }
            total += Shortest(cost);
        }
        return total.ToString();
    }

    static int PrimesBelow(int limit)
    {
        var composite = new bool[limit];
        int count = 0;
        for (int i = 2; i < limit; i++)
        {
            if (composite[i])
                continue;
            count++;
            for (int j = i + i; j < limit; j += i)
                composite[j] = true;
        }
        return count;
    }

    public static string Sieve()
    {
        int total = 0;
        for (int round = 0; round < 150; round++)
            total += PrimesBelow(100000 + round);
        return total.ToString();
    }

    class Node
    {
        public Node left,
            right;
    }

    static Node Grow(int depth) =>
        depth == 0 ? new Node() : new Node { left = Grow(depth - 1), right = Grow(depth - 1) };

    static int Count(Node node) => node.left == null ? 1 : 1 + Count(node.left) + Count(node.right);

    public static string Trees()
    {
        Node kept = Grow(14);
        int total = 0;
        for (int round = 0; round < 60; round++)
            total += Count(Grow(14));
        return (total + Count(kept)).ToString();
    }
}
