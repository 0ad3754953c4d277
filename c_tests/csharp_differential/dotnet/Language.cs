using System;
using System.Linq;
using System.Numerics;
using System.Threading;

partial class Programs
{
    [Program]
    void StaticMembersOfInterfaces()
    {
        Show(MakerOf<Bulb>());
        Show(Total<int>([1, Pass(2)]) + " " + Total<decimal>([0.5m, 2]));
    }

    interface IMade
    {
        static abstract string Maker { get; }
    }

    class Bulb : IMade
    {
        public static string Maker => "glass";
    }

    static string MakerOf<T>()
        where T : IMade => T.Maker;

    static T Total<T>(T[] parts)
        where T : INumber<T> => parts.Aggregate(T.Zero, (sum, part) => sum + part);

    [Program]
    void WorkItems()
    {
        var job = new Job(Pass(4));
        Show(ThreadPool.UnsafeQueueUserWorkItem(job, preferLocal: true));
        job.Done.Wait();
        Show(job.Result);
        ShowFailure(new Job(-1).Execute);
    }

    class Job(int number) : IThreadPoolWorkItem
    {
        internal readonly ManualResetEventSlim Done = new();
        internal int Result;

        public void Execute()
        {
            ArgumentOutOfRangeException.ThrowIfNegative(number);
            Result = number * number;
            Done.Set();
        }
    }
}
