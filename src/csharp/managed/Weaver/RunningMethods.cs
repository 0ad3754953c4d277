using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Has a script's method say while it runs, if it may call one of its instance's delegates. Those do
    /// nothing once the instance is detached, but a method that destroys its own entity must still finish.
    /// </summary>
    sealed class RunningMethods
    {
        readonly CoreClass hooks;
        readonly HashSet<MethodDefinition> announced;

        internal RunningMethods(List<MethodDefinition> methods, ScriptTypes scripts, CoreClass hooks)
        {
            this.hooks = hooks;
            // Plait itself calls constructors and OnUpdate, and so knows that they are running.
            announced = new HashSet<MethodDefinition>(
                methods.Where(method =>
                    !method.IsConstructor
                    && method.Name != "OnUpdate"
                    && scripts.HasInstance(method)
                    && method.Body.Instructions.Any(instruction => MayLeadToOwnDelegate(instruction, scripts))
                )
            );
        }

        static bool MayLeadToOwnDelegate(Instruction instruction, ScriptTypes scripts)
        {
            MethodDefinition target = DelegateUses.TargetOf(instruction);
            if (target != null)
            {
                bool endsWithInstance =
                    target.ReturnType.MetadataType == MetadataType.Void && scripts.HasInstance(target);
                return endsWithInstance && !DelegateUses.IsSubscribed(instruction);
            }

            MethodReference callee = instruction.Callee();
            return callee?.ReturnType.MetadataType == MetadataType.Void
                && (callee.Name == "Invoke" || callee.Name == "ForEach");
        }

        /// <summary>
        /// Wraps the code of a method in <c>BeginMethod(owner); try { ... } finally { EndMethod(owner);
        /// }</c>. This must come after the pass that rewrites handlers.
        /// </summary>
        internal void Rewrite(MethodDefinition method)
        {
            if (!announced.Contains(method))
                return;

            MethodBody body = method.Body;
            Instruction begin = hooks.Call("BeginMethod");
            VariableDefinition owner = body.AddLocal(begin.Callee().Parameters[0].ParameterType);
            bool returnsValue = method.ReturnType.WithoutModifiers().MetadataType != MetadataType.Void;
            VariableDefinition result = returnsValue ? body.AddLocal(method.ReturnType) : null;

            Instruction end = Variables.Load(owner);
            Instruction done = returnsValue ? Variables.Load(result) : Instruction.Create(OpCodes.Nop);
            Instruction[] tail =
            {
                end,
                hooks.Call("EndMethod"),
                Instruction.Create(OpCodes.Endfinally),
                done,
                Instruction.Create(OpCodes.Ret),
            };
            var handler = new ExceptionHandler(ExceptionHandlerType.Finally)
            {
                HandlerStart = end,
                HandlerEnd = done,
            };
            HandlerRewriter.Enclose(body, handler, tail, done, result);

            List<Instruction> head = Closures.LoadOwner(method.DeclaringType);
            head.Add(Instruction.Create(OpCodes.Dup));
            head.Add(Variables.Store(owner));
            head.Add(begin);
            body.InsertAtStart(head);
        }
    }
}
