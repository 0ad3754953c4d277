using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>A call that may give another result in another run, and where it is.</summary>
    sealed class DeterminismWarning
    {
        /// <summary>
        /// Empty, with a line of 0, if there are no symbols. Then the message names the method.
        /// </summary>
        internal string Path = "";
        internal int Line;
        internal string Message;
    }

    /// <summary>Finds the calls that break the rules of a deterministic game.</summary>
    static class DeterminismCheck
    {
        const string Clock = "reads the clock; add up the frames' dt";
        const string Chance = "differs in each run; use a Random with a seed";
        const string Threads = "depends on the timing of threads; use a coroutine";
        const string Hash = "differs in each run; use it only in a GetHashCode method";
        const string Collector = "depends on the collector";
        const string Maths = "differs between machines in its last bits; use PortableMath";
        const string Order =
            "goes in the order of hashes, which differs in each run; use a Dictionary or a HashSet";
        const string Machine = "differs between machines";
        const string Collation = "sorts by rules that differ between machines; use string.CompareOrdinal";

        const string Transcendentals =
            "Acos Acosh Asin Asinh Atan Atan2 Atanh Cbrt Cos Cosh Exp Log Log10 Log2 Pow Sin SinCos Sinh "
            + "Tan Tanh ReciprocalEstimate ReciprocalSqrtEstimate";
        const string Loops = "GetEnumerator get_Keys get_Values ToArray";

        /// <summary>
        /// Types in <c>System</c>, the names of their methods or <c>*</c>, and what is wrong.
        /// </summary>
        static readonly string[][] Rules =
        {
            new[] { "DateTime DateTimeOffset", "get_Now get_UtcNow get_Today", Clock },
            new[] { "Diagnostics.Stopwatch", ".ctor StartNew GetTimestamp", Clock },
            new[] { "Environment", "get_TickCount get_TickCount64", Clock },
            new[] { "TimeProvider", "get_System", Clock },
            new[] { "Random", "get_Shared", Chance },
            new[] { "Guid", "NewGuid CreateVersion7", Chance },
            new[] { "IO.Path", "GetRandomFileName", Chance },
            new[] { "Security.Cryptography.RandomNumberGenerator", "*", Chance },
            new[]
            {
                "Threading.Thread Threading.Timer Threading.PeriodicTimer Timers.Timer",
                ".ctor",
                Threads,
            },
            new[] { "Threading.ThreadPool Threading.Tasks.Parallel", "*", Threads },
            new[] { "Threading.Tasks.Task", "Run Delay Start", Threads },
            new[] { "Threading.Tasks.TaskFactory Threading.Tasks.TaskFactory`1", "StartNew", Threads },
            new[] { "Threading.CancellationTokenSource", "CancelAfter", Threads },
            new[] { "Linq.ParallelEnumerable", "AsParallel", Threads },
            new[]
            {
                "Object String StringComparer Runtime.CompilerServices.RuntimeHelpers",
                "GetHashCode",
                Hash,
            },
            new[] { "HashCode", "Combine ToHashCode", Hash },
            new[] { "WeakReference WeakReference`1", "get_Target get_IsAlive TryGetTarget", Collector },
            new[] { "GC", "CollectionCount GetGeneration GetTotalMemory GetGCMemoryInfo", Collector },
            new[] { "GC", "GetAllocatedBytesForCurrentThread GetTotalAllocatedBytes", Collector },
            new[] { "Math MathF Double Single", Transcendentals, Maths },
            new[] { "Collections.Hashtable Collections.Concurrent.ConcurrentDictionary`2", Loops, Order },
            new[]
            {
                "Collections.Immutable.ImmutableDictionary`2 Collections.Immutable.ImmutableHashSet`1",
                Loops,
                Order,
            },
            new[] { "Collections.Frozen.FrozenDictionary`2 Collections.Frozen.FrozenSet`1", Loops, Order },
            new[] { "Environment", "get_ProcessorCount get_NewLine", Machine },
            new[] { "DateTime DateTimeOffset", "ToLocalTime", Machine },
            new[] { "TimeZoneInfo", "get_Local", Machine },
            new[] { "Globalization.CultureInfo", "get_CurrentUICulture get_InstalledUICulture", Machine },
            new[] { "String", "Compare CompareTo", Collation },
        };

        /// <summary>By a type's full name, a space and a method's name.</summary>
        static readonly Dictionary<string, string> faults = IndexRules();

        static Dictionary<string, string> IndexRules()
        {
            var index = new Dictionary<string, string>();
            foreach (string[] rule in Rules)
            {
                foreach (string type in rule[0].Split(' '))
                {
                    foreach (string method in rule[1].Split(' '))
                        index["System." + type + " " + method] = rule[2];
                }
            }
            return index;
        }

        /// <summary>
        /// Gives at most one warning for a line. A third party's library is passed over, since the game may
        /// use none of what is wrong in it. <paramref name="paths"/> are the sources, if Plait has them.
        /// </summary>
        internal static List<DeterminismWarning> Run(ModuleDefinition module, string[] paths)
        {
            var warnings = new List<DeterminismWarning>();
            if (paths.Length == 0 && !module.AssemblyReferences.Any(each => GameCode.IsPlait(each.Name)))
                return warnings;

            var seen = new HashSet<string>();
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
            {
                foreach (Instruction use in method.Body.Instructions)
                {
                    string fault = use.Operand is MethodReference ? FaultOf(method, use) : null;
                    DeterminismWarning warning =
                        fault == null ? null : Place(method, use, fault + " (determinism)");
                    bool isInGame = warning != null && (paths.Length == 0 || paths.Contains(warning.Path));
                    if (
                        isInGame
                        && seen.Add(warning.Line == 0 ? warning.Message : warning.Path + " " + warning.Line)
                    )
                        warnings.Add(warning);
                }
            }
            return warnings
                .OrderBy(each => each.Path, StringComparer.Ordinal)
                .ThenBy(each => each.Line)
                .ToList();
        }

        /// <summary>Null for a call that is harmless.</summary>
        static string FaultOf(MethodDefinition caller, Instruction use)
        {
            var method = (MethodReference)use.Operand;
            if (method.Name == "AwaitUnsafeOnCompleted" || method.Name == "AwaitOnCompleted")
                return "an await cannot be rolled back or saved while it waits; use a coroutine";

            string type = method.DeclaringType.GetElementType().FullName;
            if (type == "System.Random" && method.Name == ".ctor" && !method.HasParameters)
                return "new Random() differs in each run; give it a seed";
            if (
                !faults.TryGetValue(type + " " + method.Name, out string fault)
                && !faults.TryGetValue(type + " *", out fault)
            )
                return null;

            // The order of a Dictionary or a HashSet does not depend on its keys' hashes.
            if (
                fault == Hash
                && (caller.Name.EndsWith("GetHashCode", StringComparison.Ordinal) || HasOwnHash(caller, use))
            )
                return null;
            if (
                fault == Collation
                && method.Parameters.Any(each => each.ParameterType.Name == "StringComparison")
            )
                return null;
            return Describe(method) + " " + fault;
        }

        /// <summary>
        /// Whether the object of a call is seen to be a value, or of a class with its own hash.
        /// </summary>
        static bool HasOwnHash(MethodDefinition caller, Instruction call)
        {
            if (call.IsConstrained())
                return true;
            if (call.OpCode != OpCodes.Callvirt || call.Callee().DeclaringType.Name != "Object")
                return false;

            Instruction load = call.Previous;
            TypeReference type =
                (load.Operand as FieldReference)?.FieldType
                ?? load.Callee()?.ReturnType
                ?? (load.OpCode == OpCodes.Ldarg_0 && caller.HasThis ? caller.DeclaringType : null);
            while (type != null && !type.Namespace.StartsWith("System", StringComparison.Ordinal))
            {
                TypeDefinition definition = type.Resolve();
                if (definition?.Methods.Any(each => each.Name == "GetHashCode") == true)
                    return true;
                type = definition?.BaseType;
            }
            return false;
        }

        static string Describe(MethodReference method)
        {
            string type = method.DeclaringType.Name.Split('`')[0];
            if (method.Name == ".ctor")
                return "a " + type;
            if (method.Name == "GetEnumerator")
                return "a loop over this " + type;
            bool isGetter = method.Name.StartsWith("get_", StringComparison.Ordinal);
            return (type == "Object" ? "" : type + ".")
                + (isGetter ? method.Name.Substring("get_".Length) : method.Name);
        }

        static DeterminismWarning Place(MethodDefinition method, Instruction use, string fault)
        {
            SequencePoint point = method.DebugInformation.SequencePoints.LastOrDefault(each =>
                !each.IsHidden && each.Offset <= use.Offset
            );
            if (point == null)
                return new DeterminismWarning
                {
                    Message = "in " + method.DeclaringType.FullName + "." + method.Name + ", " + fault,
                };
            return new DeterminismWarning
            {
                Path = point.Document.Url,
                Line = point.StartLine,
                Message = fault,
            };
        }
    }
}
