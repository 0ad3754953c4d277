using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Finds the async methods whose task may have other waiters than the instance that called them, as one
    /// in a cache has. Their awaits belong to no instance. Every other await ends with its instance.
    /// </summary>
    sealed class SharedTasks
    {
        readonly ScriptTypes scripts;

        /// <summary>The state machine of each async method that returns a task.</summary>
        readonly Dictionary<MethodDefinition, TypeDefinition> machines =
            new Dictionary<MethodDefinition, TypeDefinition>();

        /// <summary>For each type, the async methods that its code awaits or starts and forgets.</summary>
        readonly Dictionary<TypeDefinition, List<MethodDefinition>> usedOnTheSpot =
            new Dictionary<TypeDefinition, List<MethodDefinition>>();

        readonly HashSet<MethodDefinition> called = new HashSet<MethodDefinition>();
        readonly HashSet<MethodDefinition> kept = new HashSet<MethodDefinition>();
        readonly HashSet<TypeDefinition> sharedMachines = new HashSet<TypeDefinition>();
        readonly Stack<TypeDefinition> unvisited = new Stack<TypeDefinition>();

        internal SharedTasks(List<MethodDefinition> methods, ScriptTypes scripts)
        {
            this.scripts = scripts;
            foreach (MethodDefinition method in methods)
                FindMachine(method);
            if (machines.Count == 0)
                return;

            foreach (MethodDefinition method in methods)
                ReadUses(method);
            foreach (MethodDefinition method in machines.Keys.Where(MayHaveUnseenCallers))
                Share(method);

            // What a shared task waits for must go on too.
            while (unvisited.Count > 0)
            {
                if (usedOnTheSpot.TryGetValue(unvisited.Pop(), out List<MethodDefinition> awaited))
                    awaited.FindAll(method => !UsesInstance(method)).ForEach(Share);
            }
        }

        internal bool Contains(TypeDefinition machine) => sharedMachines.Contains(machine);

        /// <summary>
        /// Whether a method's task ends with its instance, although another may wait for it.
        /// </summary>
        internal bool MayLeaveWaiter(MethodDefinition method) =>
            machines.ContainsKey(method)
            && !Contains(machines[method])
            && UsesInstance(method)
            && scripts.HasInstance(method)
            && (!method.IsPrivate || kept.Contains(method))
            && method.Name != "OnUpdate"
            && method.ReturnType.GetElementType().FullName.StartsWith("System.Threading.Tasks.Task");

        void FindMachine(MethodDefinition method)
        {
            if (method.ReturnType.MetadataType == MetadataType.Void)
                return;
            var start = method.Body.Instructions.FirstOrDefault(AsyncMethods.IsStart)?.Callee();
            TypeReference machine = (start as GenericInstanceMethod)?.GenericArguments[0].GetElementType();
            if (machine is TypeDefinition)
                machines[method] = (TypeDefinition)machine;
        }

        void ReadUses(MethodDefinition user)
        {
            bool hasStaticCache = user.Body.Instructions.Any(IsUseOfStaticTask);
            foreach (Instruction use in user.Body.Instructions)
            {
                var named = use.Operand as MethodReference;
                MethodDefinition method = named == null ? null : Metadata.ResolveInModule(named);
                if (method == null || !machines.ContainsKey(method))
                    continue;

                called.Add(method);
                if (!use.TakesAddressOfMethod() && IsUsedOnTheSpot(user.Body, use))
                {
                    AddUseOnTheSpot(user.DeclaringType, method);
                    continue;
                }
                kept.Add(method);
                if (hasStaticCache || !UsesInstance(method))
                    Share(method);
            }
        }

        /// <summary>The field may be a task, or a dictionary or a <c>Lazy</c> of them.</summary>
        static bool IsUseOfStaticTask(Instruction instruction)
        {
            if (instruction.OpCode != OpCodes.Ldsfld && instruction.OpCode != OpCodes.Stsfld)
                return false;
            var field = (FieldReference)instruction.Operand;
            string type = field.FieldType.FullName;
            return !field.IsGenerated()
                && (
                    type.Contains("System.Threading.Tasks.Task`1")
                    || type.Contains("System.Threading.Tasks.Task>")
                    || type == "System.Threading.Tasks.Task"
                );
        }

        /// <summary>Whether the task that a call returns is awaited or dropped at once.</summary>
        static bool IsUsedOnTheSpot(MethodBody body, Instruction call)
        {
            Instruction next = call.Next;
            // A ValueTask is a struct, and its methods are called on a local.
            object local = body.StoredBy(next);
            if (local != null && Variables.AddressedBy(next.Next) == local)
                next = next.Next.Next;
            return next.OpCode == OpCodes.Pop || next.Callee()?.Name == "GetAwaiter";
        }

        void AddUseOnTheSpot(TypeDefinition user, MethodDefinition method)
        {
            if (!usedOnTheSpot.ContainsKey(user))
                usedOnTheSpot[user] = new List<MethodDefinition>();
            usedOnTheSpot[user].Add(method);
        }

        bool UsesInstance(MethodDefinition method) =>
            scripts.Contains(machines[method]) && Closures.LoadOwner(machines[method]) != null;

        /// <summary>Plait itself calls a script's own methods, and shares none of their tasks.</summary>
        bool MayHaveUnseenCallers(MethodDefinition method) =>
            !scripts.HasInstance(method)
            && (!called.Contains(method) || method.IsVirtual || (method.IsPublic && !scripts.Any));

        void Share(MethodDefinition method)
        {
            if (sharedMachines.Add(machines[method]))
                unvisited.Push(machines[method]);
        }
    }
}
