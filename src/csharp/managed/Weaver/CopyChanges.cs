using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Finds where a statement changes the list or the map that it has just got from a property of the
    /// engine, as <c>label.Widths[0] = 9</c> does. It follows that copy through the stack and the compiler's
    /// temporaries. One that the script keeps in a variable is the script's to change.
    /// </summary>
    sealed class CopyChanges
    {
        static readonly HashSet<string> ChangingMethods = new HashSet<string>
        {
            "set_Item",
            "Add",
            "AddRange",
            "Clear",
            "Insert",
            "InsertRange",
            "Remove",
            "RemoveAll",
            "RemoveAt",
            "RemoveRange",
            "Reverse",
            "Sort",
            "TryAdd",
        };

        enum Held
        {
            Other,

            /// <summary>The copy, or a list or a map inside it.</summary>
            Copy,

            /// <summary>
            /// The address of an element of the copy or of a copied struct, or of a field of that.
            /// </summary>
            Address,
        }

        /// <summary>What is known just before an instruction.</summary>
        sealed class State
        {
            internal Instruction At;

            /// <summary>The top of the stack. All that is below it is <see cref="Held.Other"/>.</summary>
            internal Stack<Held> Stack = new Stack<Held>();

            /// <summary>By local, or by the name of a state machine's field.</summary>
            internal Dictionary<object, Held> Variables = new Dictionary<object, Held>();

            /// <summary>Whether the copy has been in more than one place.</summary>
            internal bool IsShared;

            internal Held Pop() => Stack.Count > 0 ? Stack.Pop() : Held.Other;

            internal State GoTo(Instruction next) =>
                new State
                {
                    At = next,
                    Stack = new Stack<Held>(Stack.Reverse()),
                    Variables = new Dictionary<object, Held>(Variables),
                    IsShared = IsShared,
                };
        }

        readonly MethodBody body;
        readonly HashSet<int> statementStarts;

        /// <summary>
        /// Mono's compiler marks calls as it does statements, and always gives a variable a local.
        /// </summary>
        readonly bool isOfMcs;

        /// <summary>The instructions that change the copy.</summary>
        internal readonly List<Instruction> Changes = new List<Instruction>();

        /// <summary>Whether the copy is kept across an <c>await</c>, which no local survives.</summary>
        internal bool CrossesAwait;

        /// <summary>
        /// The source is the call of a getter, or else loads the address of a copied struct.
        /// </summary>
        internal CopyChanges(MethodBody body, Instruction source, HashSet<int> statementStarts, bool isOfMcs)
        {
            this.body = body;
            this.statementStarts = statementStarts;
            this.isOfMcs = isOfMcs;

            var first = new State { At = source.Next };
            first.Stack.Push(source.Callee() != null ? Held.Copy : Held.Address);
            var unvisited = new Stack<State>(new[] { first });
            var seen = new HashSet<Instruction>();
            while (unvisited.Count > 0)
            {
                State state = unvisited.Pop();
                if (!seen.Add(state.At) || IsOver(state))
                    continue;
                Run(state);
                foreach (Instruction next in Successors(state.At))
                    unvisited.Push(state.GoTo(next));
            }
        }

        bool IsOver(State state)
        {
            if (state.Stack.Concat(state.Variables.Values).All(held => held == Held.Other))
                return true;
            // With no symbols, a variable of the script's cannot be told from a temporary.
            if (statementStarts.Count == 0)
                return state.IsShared;
            return statementStarts.Contains(state.At.Offset) && (state.IsShared || !isOfMcs);
        }

        static IEnumerable<Instruction> Successors(Instruction instruction)
        {
            FlowControl flow = instruction.OpCode.FlowControl;
            bool goesOn =
                flow != FlowControl.Branch && flow != FlowControl.Return && flow != FlowControl.Throw;
            return goesOn ? instruction.Targets().Concat(new[] { instruction.Next }) : instruction.Targets();
        }

        void Run(State state)
        {
            Instruction instruction = state.At;
            Held last = state.Stack.FirstOrDefault();
            Held first = Held.Other;
            for (int left = Statements.Pops(instruction); left > 0; left--)
                first = state.Pop();

            if (IsChange(instruction, first))
                Changes.Add(instruction);

            object stored = body.StoredBy(instruction) ?? AwaitTemporary(instruction, OpCodes.Stfld);
            if (stored != null)
                state.Variables[stored] = last;
            if (last == Held.Copy && (stored != null || instruction.OpCode == OpCodes.Dup))
                state.IsShared = true;
            if (last == Held.Copy && stored is string)
                CrossesAwait = true;

            object loaded = body.LoadedBy(instruction) ?? AwaitTemporary(instruction, OpCodes.Ldfld);
            Held result = ResultOf(instruction, first);
            if (loaded != null)
                state.Variables.TryGetValue(loaded, out result);
            for (int left = Statements.Pushes(instruction); left > 0; left--)
                state.Stack.Push(result);
        }

        /// <summary>
        /// The name of the field that an instruction uses, if the compiler keeps an operand there.
        /// </summary>
        static string AwaitTemporary(Instruction instruction, OpCode access)
        {
            string name = instruction.OpCode == access ? ((FieldReference)instruction.Operand).Name : "";
            string[] prefixes = { "<>7__wrap", "<>s__", "$stack" };
            return prefixes.Any(prefix => name.StartsWith(prefix, StringComparison.Ordinal)) ? name : null;
        }

        /// <summary><paramref name="target"/> is the instruction's first operand.</summary>
        static bool IsChange(Instruction instruction, Held target)
        {
            string operation = instruction.OpCode.Name.Split('.')[0];
            if (target == Held.Copy)
                return operation == "stelem" || ChangingMethods.Contains(CollectionMethod(instruction));
            if (target != Held.Address)
                return false;

            MethodReference callee = instruction.Callee();
            if (callee != null)
                return callee.HasThis
                    && (callee.Name == ".ctor" || callee.Name.StartsWith("set_", StringComparison.Ordinal));
            return operation == "stfld"
                || operation == "stind"
                || operation == "stobj"
                || operation == "initobj";
        }

        static Held ResultOf(Instruction instruction, Held source)
        {
            switch (instruction.OpCode.Code)
            {
                case Code.Dup:
                case Code.Castclass:
                case Code.Isinst:
                case Code.Ldelem_Ref:
                    return source;
                case Code.Ldelema:
                    return source == Held.Copy ? Held.Address : Held.Other;
                case Code.Ldflda:
                    return source == Held.Address ? Held.Address : Held.Other;
                default:
                    return CollectionMethod(instruction) == "get_Item" ? source : Held.Other;
            }
        }

        /// <summary>
        /// The name of the method that an instruction calls on one of the library's collections, or "".
        /// </summary>
        static string CollectionMethod(Instruction instruction)
        {
            MethodReference callee = instruction.OpCode == OpCodes.Newobj ? null : instruction.Callee();
            bool isOfCollection =
                callee?.HasThis == true
                && callee.DeclaringType.Namespace.StartsWith("System.Collections", StringComparison.Ordinal);
            return isOfCollection ? callee.Name : "";
        }
    }
}
