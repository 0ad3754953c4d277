using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Turns instructions into <see cref="CodeNode"/>s. A node's hash leaves out all that an edit to other
    /// code can change: offsets, the numbers of locals, and the names that the compiler makes up.
    /// </summary>
    sealed class CodeGraph
    {
        /// <summary>A hash for each opcode, or zero for one that does not count.</summary>
        static readonly Dictionary<Code, long> Operations = typeof(OpCodes)
            .GetFields()
            .Select(field => (OpCode)field.GetValue(null))
            .ToDictionary(opcode => opcode.Code, HashOf);

        readonly GameCode game;

        /// <summary>Gives the node of a field's initializer.</summary>
        readonly Func<FieldDefinition, CodeNode> initializerOf;
        readonly ILookup<string, MethodDefinition> virtualMethods;
        readonly List<CodeNode> nodes = new List<CodeNode>();
        readonly Dictionary<MethodDefinition, CodeNode> methods =
            new Dictionary<MethodDefinition, CodeNode>();
        readonly Dictionary<string, CodeNode> overrides = new Dictionary<string, CodeNode>();

        /// <summary>
        /// What fills in the nodes that have only been named, so that nothing here recurses.
        /// </summary>
        readonly Queue<Action> pending = new Queue<Action>();

        internal CodeGraph(
            ModuleDefinition module,
            GameCode game,
            Func<FieldDefinition, CodeNode> initializerOf
        )
        {
            this.game = game;
            this.initializerOf = initializerOf;
            virtualMethods = Metadata
                .MethodsOf(module)
                .Where(method => method.IsVirtual)
                .ToLookup(method => method.Name.Substring(method.Name.LastIndexOf('.') + 1));
        }

        internal CodeNode NewNode()
        {
            var node = new CodeNode();
            nodes.Add(node);
            return node;
        }

        internal void Later(Action work) => pending.Enqueue(work);

        internal void Solve()
        {
            while (pending.Count > 0)
                pending.Dequeue()();
            CodeNode.Solve(nodes);
        }

        internal CodeNode NodeOf(MethodDefinition method)
        {
            if (methods.TryGetValue(method, out CodeNode node))
                return node;

            node = NewNode();
            methods[method] = node;
            TypeReference result = method.ReturnType;
            node.ReturnsValue = result.MetadataType != MetadataType.Void && !GameCode.IsObject(result);
            if (method.HasCode())
                Later(() => Describe(node, method.Body.Instructions));
            else if (!method.IsAbstract && (method.IsPInvokeImpl || !method.IsConstructor))
                node.Inputs = Inputs.World;

            // The code of an iterator is in a class of its own, which the method only constructs.
            if (method.IsConstructor && method.DeclaringType.IsGenerated())
                node.Uses.AddRange(
                    method.DeclaringType.Methods.Where(each => each.Name == "MoveNext").Select(NodeOf)
                );
            return node;
        }

        /// <summary>Stands for every method that a virtual call of this name may reach.</summary>
        CodeNode OverridesOf(string name)
        {
            if (overrides.TryGetValue(name, out CodeNode node))
                return node;
            node = NewNode();
            overrides[name] = node;
            node.Uses.AddRange(virtualMethods[name].Select(NodeOf));
            return node;
        }

        internal void Describe(CodeNode node, IList<Instruction> code)
        {
            bool callsBack = code.Any(each => each.Callee() != null && GameCode.TakesCallback(each.Callee()));
            foreach (Instruction instruction in code)
            {
                FieldDefinition field = game.FieldOf(instruction);
                if (field != null)
                    DescribeAccess(node, instruction, field);
                else if (instruction.Operand is MethodReference)
                    DescribeCall(node, instruction, callsBack);
                else
                    DescribeOther(node, instruction);
            }
        }

        void DescribeAccess(CodeNode node, Instruction instruction, FieldDefinition field)
        {
            // The elements of an array of constants.
            if ((field.Attributes & FieldAttributes.HasFieldRVA) != 0)
                Array.ForEach(field.InitialValue, data => node.Mix(data));
            if (GameCode.IsTemporary(field))
                return;

            bool stores = GameCode.Stores(instruction);
            node.Mix(stores ? "store" : "load");
            node.Mix(GameCode.SourceName(field));
            if (stores || !field.IsStatic)
                return;

            node.Mix(field.DeclaringType.Name);
            if (game.IsVariable(field))
            {
                node.Inputs |= Inputs.Variables;
                return;
            }
            node.Uses.Add(initializerOf(field));
            if (GameCode.IsObject(field.FieldType))
                node.Inputs |= Inputs.Objects;
        }

        void DescribeCall(CodeNode node, Instruction instruction, bool callsBack)
        {
            var named = (MethodReference)instruction.Operand;
            if (!named.IsGenerated() && !named.DeclaringType.IsGenerated())
            {
                node.Mix(named.DeclaringType.Name);
                node.Mix(named.Name);
            }
            if (named is GenericInstanceMethod generic)
                MixNames(node, generic.GenericArguments);
            if (named.DeclaringType is GenericInstanceType owner)
                MixNames(node, owner.GenericArguments);

            MethodDefinition method = game.MethodOf(instruction);
            if (method == null)
            {
                if (instruction.Callee() != null && game.ReadsWorld(instruction))
                    node.Inputs |= Inputs.World;
                return;
            }
            // A delegate that is only stored has no part in the value.
            if (instruction.Callee() == null && !callsBack)
                return;

            node.Uses.Add(NodeOf(method));
            if (method.IsVirtual && instruction.OpCode != OpCodes.Call)
                node.Uses.Add(OverridesOf(method.Name));
        }

        static void MixNames(CodeNode node, IEnumerable<TypeReference> types)
        {
            foreach (TypeReference type in types.Where(each => !each.IsGenerated()))
                node.Mix(type.Name);
        }

        static long HashOf(OpCode opcode)
        {
            // A conversion comes and goes with the type of a field, and leaves the value as it is.
            if (opcode == OpCodes.Nop || opcode.Name.StartsWith("conv.", StringComparison.Ordinal))
                return 0;

            // The name of a short form has a suffix, and so has that of a local's first few numbers.
            bool hasForms =
                opcode.Name.Contains("loc") || opcode.OperandType == OperandType.ShortInlineBrTarget;
            var hash = new CodeNode();
            hash.Mix(
                hasForms && opcode.Name.Contains(".")
                    ? opcode.Name.Remove(opcode.Name.LastIndexOf('.'))
                    : opcode.Name
            );
            return hash.OwnHash;
        }

        static void DescribeOther(CodeNode node, Instruction instruction)
        {
            if (instruction.OpCode == OpCodes.Calli)
                node.Inputs |= Inputs.World;

            long operation = Operations[instruction.OpCode.Code];
            if (operation == 0)
                return;

            node.Mix(operation);
            if (instruction.Operand is MemberReference member)
                node.Mix(member.IsGenerated() ? "" : member.Name);
            else if (instruction.Operand is ParameterDefinition parameter)
                node.Mix(parameter.Index);
            else if (instruction.Operand is string text)
                node.Mix(text);
            else if (instruction.Operand is float || instruction.Operand is double)
                node.Mix(BitConverter.DoubleToInt64Bits(Convert.ToDouble(instruction.Operand)));
            else if (instruction.Operand is IConvertible number)
                node.Mix(number.ToInt64(null));
        }
    }
}
