using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>What an instruction may lead to. Most code needs no check, and this is how the weaver knows.</summary>
    enum Effect
    {
        None,

        /// <summary>It calls a method of this module that is known here, and has whatever checks it needs.</summary>
        Direct,
        Allocates,

        /// <summary>It calls code that is not known here, which may allocate and may call any script.</summary>
        Open,
    }

    /// <summary>The calls in one module.</summary>
    sealed class Calls
    {
        /// <summary>About what a call of a mathematical function or an indexer costs, in instructions.</summary>
        const int QuickCallCost = 40;

        static readonly HashSet<string> VectorTypes = new HashSet<string>
        {
            "Plait.Vector2",
            "Plait.Vector3",
            "Plait.Vector4",
            "Plait.Quaternion",
            "System.Numerics.Vector2",
            "System.Numerics.Vector3",
            "System.Numerics.Vector4",
            "System.Numerics.Quaternion",
        };

        static readonly HashSet<string> MathTypes = new HashSet<string>(VectorTypes)
        {
            "System.Math",
            "System.MathF",
        };

        /// <summary>The library's types whose methods call no script and keep no memory.</summary>
        static readonly HashSet<string> InertTypes = new HashSet<string>(MathTypes)
        {
            "System.Threading.Monitor",
            "System.Threading.Interlocked",
            "System.Threading.Volatile",
            "Plait.Hosting.Guard",
            "Plait.Hosting.Hooks",
            "System.Collections.Generic.List`1/Enumerator",
            "System.Collections.Generic.Dictionary`2/Enumerator",
        };

        /// <summary>Types of which only <see cref="InertMembers"/> are like that.</summary>
        static readonly HashSet<string> PlainTypes = new HashSet<string>
        {
            "System.Object",
            "System.String",
            "System.Span`1",
            "System.ReadOnlySpan`1",
            "System.Nullable`1",
            "System.Collections.Generic.List`1",
            "System.Collections.Generic.KeyValuePair`2",
            "Plait.Entity",
        };

        static readonly HashSet<string> InertMembers = new HashSet<string>
        {
            "get_Item",
            "set_Item",
            "get_Chars",
            "get_Count",
            "get_Length",
            "get_Key",
            "get_Value",
            "get_HasValue",
            "get_ID",
            "op_Equality",
            "op_Inequality",
            "op_Implicit",
            "GetEnumerator",
            "GetValueOrDefault",
            "RemoveAt",
            "Clear",
        };

        /// <summary>At least one method of each cycle of direct calls.</summary>
        readonly HashSet<MethodDefinition> cycleBreakers = new HashSet<MethodDefinition>();
        readonly HashSet<MethodDefinition> addressed = new HashSet<MethodDefinition>();

        internal Calls(List<MethodDefinition> methods)
        {
            var finished = new Dictionary<MethodDefinition, bool>();
            foreach (MethodDefinition method in methods)
            {
                if (!finished.ContainsKey(method))
                    FindCycles(method, finished);
                foreach (Instruction instruction in method.Body.Instructions)
                    if (instruction.TakesAddressOfMethod())
                        addressed.Add(Il.Own((MethodReference)instruction.Operand));
            }
        }

        /// <summary>Every endless recursion passes through a method for which this is true.</summary>
        internal bool MayRecurse(MethodDefinition method) =>
            cycleBreakers.Contains(method)
            || method.Body.Instructions.Any(instruction => EffectOf(instruction) == Effect.Open);

        /// <summary>Whether a call may reach the method without naming it.</summary>
        internal bool IsCalledIndirectly(MethodDefinition method) =>
            method.IsVirtual || addressed.Contains(method);

        /// <summary>Whether a loop in the library may call the method again and again.</summary>
        internal bool IsCallback(MethodDefinition method) =>
            addressed.Contains(method) || method.IsVirtual && method.Name.EndsWith("MoveNext");

        /// <summary>A depth-first search, which marks each method that calls one on the path to it.</summary>
        void FindCycles(MethodDefinition root, Dictionary<MethodDefinition, bool> finished)
        {
            var path = new Stack<KeyValuePair<MethodDefinition, Instruction>>();
            finished[root] = false;
            path.Push(
                new KeyValuePair<MethodDefinition, Instruction>(root, root.Body.Instructions.FirstOrDefault())
            );
            while (path.Count > 0)
            {
                MethodDefinition caller = path.Peek().Key;
                Instruction next = Il.Range(path.Pop().Value, null)
                    .FirstOrDefault(instruction => DirectCallee(instruction) != null);
                if (next == null)
                {
                    finished[caller] = true;
                    continue;
                }
                path.Push(new KeyValuePair<MethodDefinition, Instruction>(caller, next.Next));
                MethodDefinition callee = DirectCallee(next);
                if (!finished.ContainsKey(callee))
                {
                    finished[callee] = false;
                    path.Push(
                        new KeyValuePair<MethodDefinition, Instruction>(
                            callee,
                            callee.Body.Instructions.FirstOrDefault()
                        )
                    );
                }
                else if (!finished[callee])
                {
                    cycleBreakers.Add(caller);
                }
            }
        }

        static MethodDefinition DirectCallee(Instruction instruction)
        {
            MethodDefinition callee = instruction.Callee() == null ? null : Il.Own(instruction.Callee());
            if (callee == null || !callee.HasCode())
                return null;
            bool dispatched =
                instruction.OpCode == OpCodes.Callvirt || instruction.Previous?.OpCode == OpCodes.Constrained;
            return dispatched && callee.IsVirtual && !callee.IsFinal ? null : callee;
        }

        internal static Effect EffectOf(Instruction instruction)
        {
            if (instruction.OpCode == OpCodes.Newarr || instruction.OpCode == OpCodes.Box)
                return Effect.Allocates;
            if (instruction.OpCode.FlowControl != FlowControl.Call)
                return Effect.None;
            MethodReference callee = instruction.Callee();
            if (callee == null)
                return Effect.Open;
            bool allocates = instruction.OpCode == OpCodes.Newobj && !callee.DeclaringType.IsValueType;
            if (DirectCallee(instruction) != null)
                return allocates ? Effect.Allocates : Effect.Direct;

            TypeReference type =
                instruction.Previous?.OpCode == OpCodes.Constrained
                    ? (TypeReference)instruction.Previous.Operand
                    : callee.DeclaringType;
            string name = type.GetElementType().FullName;
            if (name == "System.Collections.Generic.List`1" && callee.Name == "Add")
                return Effect.Allocates;
            bool inert =
                type.IsArray
                || InertTypes.Contains(name)
                || IsPlainHostCall(callee)
                || PlainTypes.Contains(name)
                    && (
                        InertMembers.Contains(callee.Name) || callee.Name == ".ctor" && !callee.HasParameters
                    );
            return !inert ? Effect.Open
                : allocates ? Effect.Allocates
                : Effect.None;
        }

        /// <summary>Whether an instruction calls a function of the engine, or another script through it.</summary>
        internal static bool AsksEngine(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            return callee != null
                && !callee.HasThis
                && (
                    callee.DeclaringType.Scope?.Name == "Plait.Bindings"
                    || callee.DeclaringType.FullName == "Plait.Entity" && !callee.Name.StartsWith("op_")
                );
        }

        internal static bool IsFloating(TypeReference type) =>
            type.MetadataType == MetadataType.Single
            || type.MetadataType == MetadataType.Double
            || VectorTypes.Contains(type.FullName);

        /// <summary>The most instructions that one pass through some code runs, or null if it may take any time.</summary>
        internal static int? CostOf(IEnumerable<Instruction> code, int callsDeep = 2)
        {
            int? cost = 0;
            foreach (Instruction instruction in code)
            {
                cost += CostOf(instruction, callsDeep);
                if (cost == null)
                    break;
            }
            return cost;
        }

        static int? CostOf(Instruction instruction, int callsDeep)
        {
            Effect effect = EffectOf(instruction);
            MethodReference callee = instruction.Callee();
            if (effect == Effect.Direct)
            {
                MethodBody body = DirectCallee(instruction).Body;
                return callsDeep > 0 && Loop.AllIn(body).Count == 0
                    ? CostOf(body.Instructions, callsDeep - 1)
                    : null;
            }
            if (effect != Effect.None)
                return null;
            if (callee == null)
                return 1;
            string type = callee.DeclaringType.GetElementType().FullName;
            bool quick =
                callee.DeclaringType.IsArray
                || MathTypes.Contains(type)
                || PlainTypes.Contains(type) && (callee.Name.StartsWith("get_") || callee.Name == "set_Item");
            return quick ? QuickCallCost : (int?)null;
        }

        /// <summary>The runtime checks the stack itself if the engine calls back. Passing a list runs its enumerator.</summary>
        static bool IsPlainHostCall(MethodReference callee) =>
            callee.DeclaringType.Scope?.Name == "Plait.Bindings"
            && callee.Parameters.All(parameter => parameter.ParameterType.IsValueType)
            && (callee.ReturnType.IsValueType || callee.ReturnType.MetadataType == MetadataType.Void);
    }
}
