using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// An innermost loop of quick instructions that counts up to a fixed bound. A check would be much of its time, so it
    /// is cut into strips, with a check between them and none inside. Compilers write such a loop like this:
    /// <code>
    /// entry: br test
    /// head:  ...; counter += step
    /// test:  counter; bound; blt head        or ble head; or bge exit, and more conditions
    /// exit:
    /// </code>
    /// </summary>
    sealed class CountedLoop
    {
        /// <summary>Instructions in one strip: some tens of microseconds, and a few milliseconds if all miss the cache.</summary>
        const int StripCost = 200000;

        MethodBody body;
        Loop loop;
        Instruction entry,
            test,
            comparison,
            step;
        List<Instruction> bound;
        object counter;
        int turnsPerStrip;

        /// <summary>Null for any other loop.</summary>
        internal static CountedLoop Of(MethodBody body, Loop loop)
        {
            var counted = new CountedLoop
            {
                body = body,
                loop = loop,
                entry = loop.Head.Previous,
            };
            return
                counted.HasTheForm() && counted.Counts() && counted.HasNoOtherWayRound() && counted.IsQuick()
                ? counted
                : null;
        }

        bool StepsByOne => step.Constant() == 1 && !comparison.Is(OpCodes.Ble);

        bool HasTheForm()
        {
            if (entry == null || !entry.Is(OpCodes.Br) || loop.Last.Next == null)
                return false;
            test = (Instruction)entry.Operand;
            List<Instruction> code = loop.Code.ToList();
            int at = code.IndexOf(test);
            if (at < 4 || code.Count < at + 3)
                return false;
            bool isLength =
                code[at + 2].OpCode == OpCodes.Ldlen
                && code.Count > at + 4
                && code[at + 3].OpCode == OpCodes.Conv_I4;
            bound = code.GetRange(at + 1, isLength ? 3 : 1);
            comparison = bound.Last().Next;
            step = code[at - 3];
            counter = body.LoadedBy(test);
            return counter != null
                && Variables.TypeOf(counter).MetadataType == MetadataType.Int32
                && body.LoadedBy(code[at - 4]) == counter
                && code[at - 2].OpCode == OpCodes.Add
                && body.StoredBy(code[at - 1]) == counter
                && (
                    comparison == loop.Last
                        ? comparison.Is(OpCodes.Blt) || comparison.Is(OpCodes.Ble)
                        : comparison.Is(OpCodes.Bge) && comparison.Operand == loop.Last.Next && StepsByOne
                );
        }

        bool IsStored(object variable, int times) =>
            loop.Code.Count(each => body.StoredBy(each) == variable) == times
            && body.Instructions.All(each => Variables.AddressedBy(each) != variable);

        bool IsFixed(Instruction load) =>
            load.Constant() != null || body.LoadedBy(load) != null && IsStored(body.LoadedBy(load), 0);

        bool Counts() => IsStored(counter, 1) && IsFixed(bound[0]) && IsFixed(step);

        /// <summary>Whether every turn takes the step and the test whole, and no loop is inside this one.</summary>
        bool HasNoOtherWayRound()
        {
            var ahead = new HashSet<Instruction>(loop.Code);
            var barred = new HashSet<Instruction>(Il.Range(step, loop.Last.Next));
            if (
                body.Instructions.Any(each =>
                    each != entry && !ahead.Contains(each) && each.Targets().Any(ahead.Contains)
                )
            )
                return false;
            var passed = new HashSet<Instruction>();
            foreach (Instruction instruction in Il.Range(loop.Head, loop.Last))
            {
                passed.Add(instruction);
                if (instruction == comparison)
                    barred.Clear();
                if (instruction.Targets().Any(target => passed.Contains(target) || barred.Contains(target)))
                    return false;
            }
            return true;
        }

        bool IsQuick() => (turnsPerStrip = StripCost / (Calls.CostOf(loop.Code) ?? int.MaxValue)) > 0;

        /// <summary>Whether constants say that the whole loop is no more than a strip, so that it needs no check at all.</summary>
        internal bool IsShort
        {
            get
            {
                Instruction start = entry.Previous;
                return StepsByOne
                    && start?.Previous != null
                    && body.StoredBy(start) == counter
                    && (long?)bound[0].Constant() - start.Previous.Constant() <= turnsPerStrip
                    && !body.Instructions.Any(each =>
                        each.Targets().Any(target => target == start || target == entry)
                    );
            }
        }

        /// <summary>Cuts the loop up, and gives the instruction that runs between two strips.</summary>
        internal Instruction CutIntoStrips(CoreClass guard)
        {
            VariableDefinition end = body.AddLocal(body.Method.Module.TypeSystem.Int32);
            Instruction exit = loop.Last.Next,
                between = Instruction.Create(OpCodes.Br, entry);
            bool inclusive = comparison.Is(OpCodes.Ble),
                byOne = StepsByOne;
            List<Instruction> again = ExitIfDone(inclusive, exit);

            // Stepping by more than one can overflow, or never arrive. Such a strip is one turn, entered past the test.
            List<Instruction> begin = byOne ? new List<Instruction>() : ExitIfDone(inclusive, exit);
            begin.AddRange(CounterAndBound());
            begin.Add(Instruction.Create(OpCodes.Ldc_I4, turnsPerStrip));
            if (!byOne)
                begin.Add(step.Copy());
            begin.Add(guard.Call(byOne ? "StripEnd" : "SteppedStripEnd"));
            begin.Add(Variables.Store(end));
            if (!byOne)
                entry.Operand = loop.Head;
            body.Prepend(entry, begin);

            bound.ForEach(instruction => instruction.Become(Instruction.Create(OpCodes.Nop)));
            bound[0].Become(Variables.Load(end));
            if (comparison == loop.Last)
            {
                comparison.OpCode = OpCodes.Blt;
            }
            else
            {
                comparison.Operand = again[0];
                again.Insert(0, Instruction.Create(OpCodes.Br, exit));
            }
            body.InsertAfter(loop.Last, again.Concat(new[] { between }));
            return between;
        }

        List<Instruction> CounterAndBound() => new[] { test }.Concat(bound).Select(Il.Copy).ToList();

        List<Instruction> ExitIfDone(bool inclusive, Instruction exit) =>
            CounterAndBound()
                .Concat(new[] { Instruction.Create(inclusive ? OpCodes.Bgt : OpCodes.Bge, exit) })
                .ToList();
    }
}
