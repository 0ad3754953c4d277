using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// The calls among the methods of one module, which tell where a recursion or a callback needs a check.
    /// </summary>
    sealed class CallGraph
    {
        /// <summary>At least one method of each cycle of direct calls.</summary>
        readonly HashSet<MethodDefinition> cycleBreakers = new HashSet<MethodDefinition>();

        /// <summary>The methods whose address is taken, as for a delegate.</summary>
        readonly HashSet<MethodDefinition> addressed = new HashSet<MethodDefinition>();

        /// <summary>Every method, after those that it calls unless they call it too.</summary>
        internal readonly List<MethodDefinition> CalleesFirst = new List<MethodDefinition>();

        internal CallGraph(List<MethodDefinition> methods)
        {
            var finished = new Dictionary<MethodDefinition, bool>();
            foreach (MethodDefinition method in methods)
            {
                if (!finished.ContainsKey(method))
                    FindCycles(method, finished);
                foreach (Instruction instruction in method.Body.Instructions)
                {
                    if (instruction.TakesAddressOfMethod())
                        addressed.Add(Metadata.ResolveInModule((MethodReference)instruction.Operand));
                }
            }
        }

        /// <summary>Every endless recursion passes through a method for which this is true.</summary>
        internal bool MayRecurse(MethodDefinition method) =>
            cycleBreakers.Contains(method)
            || method.Body.Instructions.Any(instruction => Effects.Of(instruction) == Effect.Unknown);

        /// <summary>Whether a call may reach the method without naming it.</summary>
        internal bool IsCalledIndirectly(MethodDefinition method) =>
            method.IsVirtual || addressed.Contains(method);

        /// <summary>Whether a loop in the library may call the method again and again.</summary>
        internal bool IsCallback(MethodDefinition method) =>
            addressed.Contains(method) || (method.IsVirtual && method.Name.EndsWith("MoveNext"));

        /// <summary>A method on the path of the search, and how far its code has been read.</summary>
        sealed class PathEntry
        {
            internal readonly MethodDefinition Method;
            internal Instruction Next;

            internal PathEntry(MethodDefinition method)
            {
                Method = method;
                Next = method.Body.Instructions.FirstOrDefault();
            }
        }

        /// <summary>
        /// A depth-first search, which marks each method that calls one on the path to it. In
        /// <paramref name="finished"/>, a method is false while it is on the path.
        /// </summary>
        void FindCycles(MethodDefinition root, Dictionary<MethodDefinition, bool> finished)
        {
            var path = new Stack<PathEntry>();
            finished[root] = false;
            path.Push(new PathEntry(root));

            while (path.Count > 0)
            {
                PathEntry caller = path.Peek();
                Instruction call = Il.Range(caller.Next, null)
                    .FirstOrDefault(each => Effects.DirectCallee(each) != null);
                if (call == null)
                {
                    finished[caller.Method] = true;
                    CalleesFirst.Add(caller.Method);
                    path.Pop();
                    continue;
                }
                caller.Next = call.Next;

                MethodDefinition callee = Effects.DirectCallee(call);
                if (!finished.ContainsKey(callee))
                {
                    finished[callee] = false;
                    path.Push(new PathEntry(callee));
                }
                else if (!finished[callee])
                {
                    cycleBreakers.Add(caller.Method);
                }
            }
        }
    }
}
