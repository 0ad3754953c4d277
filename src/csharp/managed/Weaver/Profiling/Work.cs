using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// A rough range for the time that some code takes, in instructions of IL. It only decides where the
    /// profiler's <see cref="SamplePoints"/> go.
    /// </summary>
    struct Work
    {
        /// <summary>Some ten nanoseconds. No estimate goes higher, since all above it is alike.</summary>
        internal const int Noticeable = 100;

        const int QuickCall = 4;
        const int OrdinaryCall = 20;
        const int Division = Noticeable / 2;

        /// <summary>The functions of <c>Math</c> for which a processor has no instruction.</summary>
        static readonly HashSet<string> SlowMaths = new HashSet<string>(
            "Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Exp Log Log2 Log10 Pow Cbrt".Split(' ')
        );

        /// <summary>Other methods of the class library that are slow whatever their class is.</summary>
        static readonly HashSet<string> SlowMethods = new HashSet<string>(
            "Sort Reverse ToString ToArray Parse Format Join Concat Split Replace Sleep SpinWait".Split(' ')
        );

        static readonly string[] SlowNamespaces = { "System.IO", "System.Linq", "System.Text." };

        internal readonly int Least;
        internal readonly int Most;

        internal Work(int exactly)
            : this(exactly, exactly) { }

        Work(int least, int most)
        {
            Least = Math.Min(least, Noticeable);
            Most = Math.Min(most, Noticeable);
        }

        internal Work Then(Work next) => new Work(Least + next.Least, Most + next.Most);

        Work Or(Work? other) =>
            other is Work work ? new Work(Math.Min(Least, work.Least), Math.Max(Most, work.Most)) : this;

        /// <summary>
        /// Follows every way forward through a method, and gives the work at its returns.
        /// <paramref name="run"/> takes an instruction and the work before it, and gives the work after it.
        /// </summary>
        internal static Work Through(MethodBody body, Func<Instruction, Work, Work> run)
        {
            var atTargets = new Dictionary<Instruction, Work>();
            Work? atReturns = null;
            Work? atNext = null;
            foreach (Instruction instruction in body.Instructions)
            {
                if (atTargets.TryGetValue(instruction, out Work byJump))
                    atNext = byJump.Or(atNext);
                // Nothing before it leads to a handler, or to the body of a loop that has its test last.
                Work done = run(instruction, atNext ?? new Work(0));

                foreach (Instruction target in instruction.Targets())
                    atTargets[target] = atTargets.TryGetValue(target, out Work other) ? done.Or(other) : done;
                if (instruction.OpCode == OpCodes.Ret)
                    atReturns = done.Or(atReturns);
                atNext = instruction.FallsThrough() ? done : (Work?)null;
            }
            return atReturns ?? new Work(0);
        }

        /// <summary>Whether an instruction calls a delegate, or a virtual method of the module.</summary>
        internal static bool MayCallScript(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            if (callee == null || Effects.DirectCallee(instruction) != null)
                return false;
            return callee.Name == "Invoke"
                || (callee.HasThis && !IsConstructor(callee) && IsOfModule(callee));
        }

        /// <summary>For an instruction that calls no method whose own work is known.</summary>
        internal static Work Of(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            if (IsRemainderByDivision(instruction))
                return new Work(Division);
            if (callee == null)
                return new Work(Effects.MayAllocate(instruction) ? OrdinaryCall : 1);
            if (IsOfModule(callee) || MayCallScript(instruction) || IsOfPlaitsOwn(callee))
                return new Work(QuickCall);
            if (IsSlow(callee))
                return new Work(Noticeable);
            if (Effects.Of(instruction) == Effect.Unknown)
                return new Work(OrdinaryCall, Noticeable);
            return new Work(
                callee.Name == "Sqrt" || Effects.MayAllocate(instruction) ? OrdinaryCall : QuickCall
            );
        }

        /// <summary>
        /// A JIT multiplies in place of dividing by a constant, but Mono's does so only in 32 bits. A
        /// quotient is left out, since it may be of floats, which are quick.
        /// </summary>
        static bool IsRemainderByDivision(Instruction instruction)
        {
            if (instruction.OpCode != OpCodes.Rem && instruction.OpCode != OpCodes.Rem_Un)
                return false;
            Instruction divisor = instruction.Previous;
            if (divisor.OpCode == OpCodes.Conv_I8 && !Weaver.OnMono)
                divisor = divisor.Previous;
            return divisor.Constant() == null && (Weaver.OnMono || divisor.OpCode != OpCodes.Ldc_I8);
        }

        static bool IsConstructor(MethodReference method) => method.Name == ".ctor";

        static bool IsOfModule(MethodReference method) => method.DeclaringType.GetElementType().IsDefinition;

        /// <summary>The guards do next to nothing, and a call of the engine takes its own sample.</summary>
        static bool IsOfPlaitsOwn(MethodReference method) =>
            method.DeclaringType.Namespace == "Plait.Hosting" || Effects.IsOfBindings(method);

        static bool IsSlow(MethodReference method)
        {
            TypeReference type = method.DeclaringType;
            if (type.Name == "Math" || type.Name == "MathF" || type.Name == "PortableMath")
                return SlowMaths.Contains(method.Name);
            return SlowMethods.Contains(method.Name)
                || SlowNamespaces.Any(space => type.Namespace.StartsWith(space, StringComparison.Ordinal));
        }
    }
}
