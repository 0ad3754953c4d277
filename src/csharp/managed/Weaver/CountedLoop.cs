using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// An innermost loop of quick instructions that counts up to a fixed bound. A check would be much of its
    /// time, so it is strip-mined: cut into strips of many turns, with a check between them and none inside.
    /// Compilers write such a loop like this:
    /// <code>
    /// entry: br test
    /// head:  ...; counter += step
    /// test:  counter; bound; blt head        or ble head; or bge exit, and more conditions
    /// exit:
    /// </code>
    /// </summary>
    sealed class CountedLoop
    {
        /// <summary>
        /// The instructions in one strip. They take some tens of microseconds, or a few milliseconds if all
        /// miss the cache.
        /// </summary>
        const int StripCost = 200000;

        /// <summary>
        /// The instructions of <c>counter += step</c>: load the counter, load the step, add, store.
        /// </summary>
        const int IncrementLength = 4;

        /// <summary>The fewest instructions of the test: load the counter, load the bound, branch.</summary>
        const int ShortestTest = 3;

        readonly MethodBody body;
        readonly IlLoop loop;

        /// <summary>The branch to the test, just before the loop.</summary>
        readonly Instruction entry;

        /// <summary>The test's first instruction, which loads the counter.</summary>
        Instruction test;

        /// <summary>The instructions that load the bound.</summary>
        List<Instruction> bound;

        /// <summary>The branch that compares the counter with the bound.</summary>
        Instruction comparison;

        /// <summary>The instruction that loads what is added to the counter.</summary>
        Instruction step;

        /// <summary>A local or a parameter.</summary>
        object counter;
        int turnsPerStrip;

        CountedLoop(MethodBody body, IlLoop loop)
        {
            this.body = body;
            this.loop = loop;
            entry = loop.Head.Previous;
        }

        /// <summary>Returns null if a loop is not of this kind.</summary>
        internal static CountedLoop Of(MethodBody body, IlLoop loop)
        {
            var counted = new CountedLoop(body, loop);
            if (!counted.TryFindParts())
                return null;
            if (!counted.HasKnownComparison() || !counted.HasFixedRange() || !counted.HasNoOtherWayRound())
                return null;

            int? turnCost = Effects.CostOf(loop.Code);
            if (turnCost == null || turnCost > StripCost)
                return null;
            counted.turnsPerStrip = StripCost / turnCost.Value;
            return counted;
        }

        /// <summary>Whether the counter is sure to meet the bound exactly, and so cannot overflow.</summary>
        bool StepsByOne => step.Constant() == 1 && !comparison.Is(OpCodes.Ble);

        /// <summary>
        /// Sets the fields that name the loop's parts. Returns false if the loop lacks one.
        /// </summary>
        bool TryFindParts()
        {
            if (entry == null || !entry.Is(OpCodes.Br) || loop.Last.Next == null)
                return false;

            test = (Instruction)entry.Operand;
            List<Instruction> code = loop.Code.ToList();
            int testIndex = code.IndexOf(test);
            if (testIndex < IncrementLength || code.Count < testIndex + ShortestTest)
                return false;

            bound = BoundAt(test.Next);
            comparison = bound.Last().Next;
            counter = body.LoadedBy(test);
            if (counter == null || Variables.TypeOf(counter).MetadataType != MetadataType.Int32)
                return false;

            // The increment comes just before the test.
            Instruction store = test.Previous;
            Instruction add = store.Previous;
            step = add.Previous;
            Instruction load = step.Previous;
            return body.LoadedBy(load) == counter
                && add.OpCode == OpCodes.Add
                && body.StoredBy(store) == counter;
        }

        /// <summary>
        /// The bound is one load, or the length of an array: load, <c>ldlen</c>, <c>conv.i4</c>.
        /// </summary>
        static List<Instruction> BoundAt(Instruction load)
        {
            Instruction second = load.Next;
            if (second.OpCode == OpCodes.Ldlen && second.Next.OpCode == OpCodes.Conv_I4)
                return new List<Instruction> { load, second, second.Next };
            return new List<Instruction> { load };
        }

        /// <summary>
        /// The comparison must either go round again as the loop's last instruction, or leave the loop ahead
        /// of further conditions.
        /// </summary>
        bool HasKnownComparison()
        {
            if (comparison == loop.Last)
                return comparison.Is(OpCodes.Blt) || comparison.Is(OpCodes.Ble);
            return comparison.Is(OpCodes.Bge) && comparison.Operand == loop.Last.Next && StepsByOne;
        }

        /// <summary>
        /// Whether the loop stores to a variable in just so many places, and nothing can do so through its
        /// address.
        /// </summary>
        bool IsStored(object variable, int times) =>
            loop.Code.Count(each => body.StoredBy(each) == variable) == times
            && body.Instructions.All(each => Variables.AddressedBy(each) != variable);

        /// <summary>Whether an instruction loads the same value in every turn.</summary>
        bool IsFixed(Instruction load)
        {
            if (load.Constant() != null)
                return true;
            object variable = body.LoadedBy(load);
            return variable != null && IsStored(variable, times: 0);
        }

        /// <summary>
        /// Whether only the increment changes the counter, and nothing changes the bound or the step.
        /// </summary>
        bool HasFixedRange() => IsStored(counter, times: 1) && IsFixed(bound[0]) && IsFixed(step);

        /// <summary>
        /// Whether every turn runs the whole of the increment and the test, and no loop is inside this one.
        /// </summary>
        bool HasNoOtherWayRound()
        {
            if (IsEnteredFromOutside())
                return false;

            // Until the comparison has run, nothing may jump past the start of the increment.
            var barred = new HashSet<Instruction>(Il.Range(step, loop.Last.Next));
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

        /// <summary>Whether any branch but <see cref="entry"/> leads into the loop.</summary>
        bool IsEnteredFromOutside()
        {
            var inside = new HashSet<Instruction>(loop.Code);
            IEnumerable<Instruction> outside = body.Instructions.Where(each =>
                each != entry && !inside.Contains(each)
            );
            return outside.Any(each => each.Targets().Any(inside.Contains));
        }

        /// <summary>
        /// Whether constants say that the whole loop is no more than a strip, so that it needs no check at
        /// all.
        /// </summary>
        internal bool IsShort() => KnownTurns() <= turnsPerStrip;

        /// <summary>The instructions that the whole loop runs, if constants say.</summary>
        internal long? KnownCost() => KnownTurns() * (StripCost / turnsPerStrip);

        long? KnownTurns()
        {
            // The two instructions before the entry must be `counter = constant`.
            Instruction store = entry.Previous;
            if (!StepsByOne || store?.Previous == null || body.StoredBy(store) != counter)
                return null;

            long? first = store.Previous.Constant();
            long? end = bound[0].Constant();
            if (first == null || end == null)
                return null;

            // A branch that passes over them could start the loop from another value.
            IEnumerable<Instruction> targets = body.Instructions.SelectMany(each => each.Targets());
            return targets.Any(target => target == store || target == entry) ? null : end - first;
        }

        /// <summary>
        /// Adds an instruction on the line of the loop's test, through which that test leaves the loop.
        /// </summary>
        internal Instruction MakeExit()
        {
            Instruction exit = Instruction.Create(OpCodes.Nop);
            body.InsertAfter(loop.Last, exit);
            if (comparison != loop.Last)
                comparison.Operand = exit;
            return exit;
        }

        /// <summary>
        /// Cuts the loop up, and returns the instruction that runs between two strips. The result is:
        /// <code>
        /// entry:   end = StripEnd(counter, bound, turns); br test
        /// head:    ...; counter += step
        /// test:    counter; end; blt head
        ///          counter; bound; bge exit
        /// between: br entry
        /// exit:
        /// </code>
        /// </summary>
        internal Instruction CutIntoStrips(CoreClass guard)
        {
            VariableDefinition stripEnd = body.AddLocal(body.Method.Module.TypeSystem.Int32);
            Instruction exit = loop.Last.Next;
            Instruction between = Instruction.Create(OpCodes.Br, entry);
            List<Instruction> afterStrip = ExitIfDone(exit);
            BeginStrip(guard, stripEnd, exit);

            // The loop's own test is against the strip's end from here on.
            foreach (Instruction instruction in bound)
                instruction.ReplaceWith(Instruction.Create(OpCodes.Nop));
            bound[0].ReplaceWith(Variables.Load(stripEnd));
            if (comparison == loop.Last)
            {
                comparison.OpCode = OpCodes.Blt;
            }
            else
            {
                // When one of the further conditions fails, the whole loop ends.
                comparison.Operand = afterStrip[0];
                afterStrip.Insert(0, Instruction.Create(OpCodes.Br, exit));
            }

            afterStrip.Add(between);
            body.InsertAfter(loop.Last, afterStrip);
            return between;
        }

        /// <summary>Has the entry work out where the next strip ends.</summary>
        void BeginStrip(CoreClass guard, VariableDefinition stripEnd, Instruction exit)
        {
            var code = new List<Instruction>();
            if (!StepsByOne)
            {
                // Another step can overflow, or never arrive. Such a strip is one turn, so it is entered past
                // the test.
                code.AddRange(ExitIfDone(exit));
                entry.Operand = loop.Head;
            }

            code.AddRange(CounterAndBound());
            code.Add(Instruction.Create(OpCodes.Ldc_I4, turnsPerStrip));
            if (StepsByOne)
            {
                code.Add(guard.Call("StripEnd"));
            }
            else
            {
                code.Add(step.Copy());
                code.Add(guard.Call("SteppedStripEnd"));
            }
            code.Add(Variables.Store(stripEnd));
            body.Prepend(entry, code);
        }

        List<Instruction> CounterAndBound()
        {
            var code = new List<Instruction> { test.Copy() };
            code.AddRange(bound.Select(Il.Copy));
            return code;
        }

        /// <summary>The loop's original test, reversed. It must be made before the loop is changed.</summary>
        List<Instruction> ExitIfDone(Instruction exit)
        {
            bool includesBound = comparison.Is(OpCodes.Ble);
            List<Instruction> code = CounterAndBound();
            code.Add(Instruction.Create(includesBound ? OpCodes.Bgt : OpCodes.Bge, exit));
            return code;
        }
    }
}
