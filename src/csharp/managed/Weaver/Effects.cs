using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>What an instruction may lead to, from the least to the most.</summary>
    enum Effect
    {
        None,

        /// <summary>
        /// It calls a method of this module that is known here, and has whatever checks it needs.
        /// </summary>
        Direct,
        Allocates,

        /// <summary>
        /// It calls code that is not known here, which may allocate and may call any script.
        /// </summary>
        Unknown,
    }

    /// <summary>
    /// Tells what an instruction may lead to, and how long it may take. Most code needs no check, and this is
    /// how the weaver knows.
    /// </summary>
    static class Effects
    {
        /// <summary>
        /// About what a call of a mathematical function or an indexer costs, in instructions.
        /// </summary>
        const int QuickCallCost = 40;

        /// <summary>How many levels of the module's own calls are followed to find a cost.</summary>
        const int MaxCostDepth = 2;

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

        /// <summary>
        /// The library's types whose methods are all inert: they call no script and keep no memory.
        /// </summary>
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

        /// <summary>
        /// The types of which only <see cref="InertMembers"/> and a constructor with no parameters are inert.
        /// </summary>
        static readonly HashSet<string> PartlyInertTypes = new HashSet<string>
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

        internal static Effect Of(Instruction instruction)
        {
            if (instruction.OpCode == OpCodes.Newarr || instruction.OpCode == OpCodes.Box)
                return Effect.Allocates;
            if (instruction.OpCode.FlowControl != FlowControl.Call)
                return Effect.None;
            MethodReference callee = instruction.Callee();
            if (callee == null)
                return Effect.Unknown;

            bool allocates = instruction.OpCode == OpCodes.Newobj && !callee.DeclaringType.IsValueType;
            if (DirectCallee(instruction) != null)
                return allocates ? Effect.Allocates : Effect.Direct;

            TypeReference type = instruction.IsConstrained()
                ? (TypeReference)instruction.Previous.Operand
                : callee.DeclaringType;
            string typeName = type.GetElementType().FullName;
            if (typeName == "System.Collections.Generic.List`1" && callee.Name == "Add")
                return Effect.Allocates;
            if (!type.IsArray && !IsInert(typeName, callee))
                return Effect.Unknown;
            return allocates ? Effect.Allocates : Effect.None;
        }

        internal static bool MayAllocate(Instruction instruction) => Of(instruction) >= Effect.Allocates;

        static bool IsInert(string typeName, MethodReference callee)
        {
            if (InertTypes.Contains(typeName) || IsPlainHostCall(callee))
                return true;
            bool isDefaultConstructor = callee.Name == ".ctor" && !callee.HasParameters;
            return PartlyInertTypes.Contains(typeName)
                && (isDefaultConstructor || InertMembers.Contains(callee.Name));
        }

        /// <summary>
        /// Whether a method is a host function that takes and returns only structs. Passing a list would run
        /// its enumerator. If the engine calls back, the runtime checks the stack itself.
        /// </summary>
        static bool IsPlainHostCall(MethodReference callee) =>
            IsOfBindings(callee)
            && callee.Parameters.All(parameter => parameter.ParameterType.IsValueType)
            && (callee.ReturnType.IsValueType || callee.ReturnType.MetadataType == MetadataType.Void);

        internal static bool IsOfBindings(MethodReference method) =>
            method.DeclaringType.Scope?.Name == "Plait.Bindings";

        /// <summary>The method of this module that an instruction is sure to call, or null.</summary>
        internal static MethodDefinition DirectCallee(Instruction instruction)
        {
            MethodReference named = instruction.Callee();
            MethodDefinition callee = named == null ? null : Metadata.ResolveInModule(named);
            if (callee == null || !callee.HasCode())
                return null;

            bool isVirtualCall = instruction.OpCode == OpCodes.Callvirt || instruction.IsConstrained();
            bool mayBeOverridden = callee.IsVirtual && !callee.IsFinal;
            return isVirtualCall && mayBeOverridden ? null : callee;
        }

        /// <summary>
        /// Whether an instruction calls a function of the engine, or another script through it.
        /// </summary>
        internal static bool CallsEngine(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            if (callee == null || callee.HasThis)
                return false;
            if (IsOfBindings(callee))
                return true;
            return callee.DeclaringType.FullName == "Plait.Entity" && !callee.Name.StartsWith("op_");
        }

        /// <summary>Whether the JIT keeps values of a type in floating-point registers.</summary>
        internal static bool IsFloating(TypeReference type) =>
            type.MetadataType == MetadataType.Single
            || type.MetadataType == MetadataType.Double
            || VectorTypes.Contains(type.FullName);

        /// <summary>
        /// The most instructions that one pass through some code runs, or null if it may take any time.
        /// </summary>
        internal static int? CostOf(IEnumerable<Instruction> code, int depthLeft = MaxCostDepth)
        {
            int total = 0;
            foreach (Instruction instruction in code)
            {
                int? cost = CostOf(instruction, depthLeft);
                if (cost == null)
                    return null;
                total += cost.Value;
            }
            return total;
        }

        static int? CostOf(Instruction instruction, int depthLeft)
        {
            Effect effect = Of(instruction);
            if (effect == Effect.Direct)
            {
                MethodBody body = DirectCallee(instruction).Body;
                if (depthLeft == 0 || IlLoop.AllIn(body).Count > 0)
                    return null;
                return CostOf(body.Instructions, depthLeft - 1);
            }
            if (effect != Effect.None)
                return null;

            MethodReference callee = instruction.Callee();
            if (callee == null)
                return 1;
            return IsQuick(callee) ? QuickCallCost : (int?)null;
        }

        /// <summary>Whether an inert method also takes a short and constant time.</summary>
        static bool IsQuick(MethodReference callee)
        {
            string typeName = callee.DeclaringType.GetElementType().FullName;
            if (callee.DeclaringType.IsArray || MathTypes.Contains(typeName))
                return true;
            bool isAccessor = callee.Name.StartsWith("get_") || callee.Name == "set_Item";
            return isAccessor && PartlyInertTypes.Contains(typeName);
        }
    }
}
