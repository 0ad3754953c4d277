using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>The state machines that compilers make of async methods and async iterators.</summary>
    static class AsyncMethods
    {
        /// <summary>Whether an instruction runs an async method up to its first await.</summary>
        internal static bool IsStart(Instruction instruction) =>
            instruction.Callee()?.Name == "Start"
            && instruction.Callee().DeclaringType.Name.Contains("MethodBuilder");

        static bool IsStateMachine(TypeDefinition type) =>
            type.HasInterfaces
            && type.Interfaces.Any(each => each.InterfaceType.Name == "IAsyncStateMachine");

        /// <summary>
        /// Whether the compiler wrote a method only to pass a call on to the library. It runs no script, and the
        /// library calls it where an exception would end the process.
        /// </summary>
        internal static bool IsPlumbing(MethodDefinition method) =>
            method.DeclaringType.Name[0] == '<'
            && IsStateMachine(method.DeclaringType)
            && (
                method.Name.EndsWith("SetStateMachine", StringComparison.Ordinal)
                || method.Name.Contains("IValueTaskSource")
            );

        /// <summary>
        /// The handler that ends a state machine's task with any exception, or null for another method.
        /// </summary>
        internal static ExceptionHandler OutermostHandler(MethodDefinition method)
        {
            if (method.Name != "MoveNext" || !IsStateMachine(method.DeclaringType))
                return null;
            ExceptionHandler last = method.Body.ExceptionHandlers.LastOrDefault();
            return last?.HandlerType == ExceptionHandlerType.Catch && SetException(last) != null
                ? last
                : null;
        }

        static Instruction SetException(ExceptionHandler handler) =>
            Il.Range(handler.HandlerStart, handler.HandlerEnd)
                .FirstOrDefault(each => each.Callee()?.Name == "SetException");

        /// <summary>That handler must catch halts too, since the library may be all that is below it.</summary>
        internal static void GuardHandler(MethodDefinition method, ExceptionHandler handler, CoreClass guard)
        {
            Instruction call = SetException(handler);
            TypeReference receiver = call.Callee().DeclaringType;
            if (receiver.Name == "AsyncVoidMethodBuilder")
            {
                call.Operand = new MethodReference("SetResult", method.Module.TypeSystem.Void, receiver)
                {
                    HasThis = true,
                };
                method.Body.Prepend(
                    call,
                    Il.LoadOwnerOrNull(method.DeclaringType).Concat(new[] { guard.Call("Uncaught") })
                );
                return;
            }
            method.Body.InsertAfter(call, new[] { guard.Call("Absorbed") });
            method.Body.Prepend(call, new[] { guard.Call("Absorb") });
            if (receiver.Name == "ManualResetValueTaskSourceCore`1")
                QueueConsumerAfterHalt(method.Body, call, receiver, guard);
            else if (
                receiver.Namespace == "System.Runtime.CompilerServices"
                && Type.GetType("Mono.Runtime") == null
            )
                PassHaltToStarter(method, handler, guard);
        }

        /// <summary>
        /// Until its first await, a method runs on top of its caller, which a halt ends too. Letting that pass spares
        /// an overflow one throw for each level of the recursion, which on .NET would take half a second.
        /// </summary>
        static void PassHaltToStarter(MethodDefinition method, ExceptionHandler handler, CoreClass guard)
        {
            TypeDefinition machine = method.DeclaringType;
            // Roslyn's, which is -1 at the start and an await's number when it resumes.
            FieldDefinition state = machine.Fields.FirstOrDefault(field => field.Name == "<>1__state");
            if (state == null)
                return;
            // With a filter in place of its typed catch, .NET could inline the method and lose its lines.
            method.NoInlining = true;
            MethodBody body = method.Body;
            VariableDefinition stateOnEntry = body.AddLocal(state.FieldType);
            Instruction[] save =
            {
                Instruction.Create(OpCodes.Ldarg_0),
                Instruction.Create(
                    OpCodes.Ldfld,
                    new FieldReference(state.Name, state.FieldType, Il.Self(machine))
                ),
                Variables.Store(stateOnEntry),
            };
            body.Prepend(body.Instructions[0], save);
            Handlers.ReplaceCatchType(
                body,
                handler,
                new[] { Variables.Load(stateOnEntry), guard.Call("FailsTask") }
            );
        }

        /// <summary>
        /// An async iterator resumes its consumer from inside the handler, whatever the synchronization context
        /// is. A halt would pass up a long chain of them with each handler on top of the last.
        /// </summary>
        static void QueueConsumerAfterHalt(
            MethodBody body,
            Instruction at,
            TypeReference promise,
            CoreClass guard
        )
        {
            TypeSystem system = body.Method.Module.TypeSystem;
            var setter = new MethodReference("set_RunContinuationsAsynchronously", system.Void, promise)
            {
                HasThis = true,
                Parameters = { new ParameterDefinition(system.Boolean) },
            };
            Instruction isHalt = guard.Call("IsHalt");
            VariableDefinition exception = body.AddLocal(isHalt.Callee().Parameters[0].ParameterType);
            // The stack has the promise's address and the exception.
            body.Prepend(
                at,
                new[]
                {
                    Variables.Store(exception),
                    Instruction.Create(OpCodes.Dup),
                    Variables.Load(exception),
                    isHalt,
                    Instruction.Create(OpCodes.Call, setter),
                    Variables.Load(exception),
                }
            );
        }
    }
}
