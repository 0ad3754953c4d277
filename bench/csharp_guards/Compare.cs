// Times each workload as Plait has loaded it against the same file loaded behind Plait's back, and so with no
// guards.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;

static class Compare
{
    /// <summary>
    /// On .NET in a collectible context, like Plait's, so that the same compiler settings apply to both.
    /// </summary>
    static Assembly LoadUnguarded(byte[] image)
    {
        Type contexts = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
        if (Type.GetType("Mono.Runtime") != null)
            return Assembly.Load(image);
        object context = Activator.CreateInstance(contexts, "unguarded", true);
        return (Assembly)
            contexts
                .GetMethod("LoadFromStream", new[] { typeof(Stream) })
                .Invoke(context, new object[] { new MemoryStream(image) });
    }

    static double Milliseconds(MethodInfo workload, string expected)
    {
        GC.Collect();
        var watch = Stopwatch.StartNew();
        if ((string)workload.Invoke(null, null) != expected)
            throw new Exception("wrong result from " + workload.Name);
        return watch.Elapsed.TotalMilliseconds;
    }

    static void Main()
    {
        Func<string, string> setting = Environment.GetEnvironmentVariable;
        Type unguarded = LoadUnguarded(File.ReadAllBytes(setting("UNGUARDED"))).GetType("Workloads");
        MethodInfo[] workloads = typeof(Workloads).GetMethods(BindingFlags.Public | BindingFlags.Static);
        double logarithms = 0;
        foreach (MethodInfo workload in workloads)
        {
            string name = workload.Name.ToLowerInvariant(),
                expected = File.ReadAllText(Path.Combine(setting("WORKLOADS"), name + ".expected")).Trim();
            double ours = double.MaxValue,
                theirs = double.MaxValue;
            for (int round = int.Parse(setting("ROUNDS")); round > 0; round--)
            {
                ours = Math.Min(ours, Milliseconds(workload, expected));
                theirs = Math.Min(theirs, Milliseconds(unguarded.GetMethod(workload.Name), expected));
            }
            logarithms += Math.Log(ours / theirs);
            Console.WriteLine(
                "{0,-12} guarded {1,7:F1} ms   unguarded {2,7:F1} ms   guarded/unguarded {3:F2}",
                name,
                ours,
                theirs,
                ours / theirs
            );
        }
        Console.WriteLine("geomean guarded/unguarded {0:F2}", Math.Exp(logarithms / workloads.Length));
    }
}
