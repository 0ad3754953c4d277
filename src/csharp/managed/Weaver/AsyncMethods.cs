using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Recognizes and guards the state machines that compilers make of async methods and async iterators.
    /// </summary>
    static class AsyncMethods
    {
        /// <summary>Whether an instruction runs an async method up to its first await.</summary>
        internal static bool IsStart(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            return callee != null
                && callee.Name == "Start"
                && callee.DeclaringType.Name.Contains("MethodBuilder");
        }

        static bool IsStateMachine(TypeDefinition type) =>
            type.HasInterfaces
            && type.Interfaces.Any(each => each.InterfaceType.Name == "IAsyncStateMachine");

        /// <summary>
        /// Whether the compiler wrote a method only to pass a call on to the library. It runs no script, and
        /// the library calls it where an exception would end the process.
        /// </summary>
        internal static bool IsForwarder(MethodDefinition method)
        {
            if (!method.DeclaringType.IsGenerated() || !IsStateMachine(method.DeclaringType))
                return false;
            return method.Name.EndsWith("SetStateMachine", StringComparison.Ordinal)
                || method.Name.Contains("IValueTaskSource");
        }

        /// <summary>
        /// The handler that ends a state machine's task with any exception, or null for another method.
        /// </summary>
        internal static ExceptionHandler OutermostHandler(MethodDefinition method)
        {
            if (method.Name != "MoveNext" || !IsStateMachine(method.DeclaringType))
                return null;
            ExceptionHandler last = method.Body.ExceptionHandlers.LastOrDefault();
            bool failsTask = last?.HandlerType == ExceptionHandlerType.Catch && SetException(last) != null;
            return failsTask ? last : null;
        }

        static Instruction SetException(ExceptionHandler handler) =>
            Il.Range(handler.HandlerStart, handler.HandlerEnd)
                .FirstOrDefault(each => each.Callee()?.Name == "SetException");

        /// <summary>
        /// Rewrites the <see cref="OutermostHandler"/>. Unlike any other it must catch halts too, since the
        /// library may be all that is below it.
        /// </summary>
        internal static void GuardHandler(MethodDefinition method, ExceptionHandler handler, CoreClass guard)
        {
            Instruction call = SetException(handler);
            TypeReference receiver = call.Callee().DeclaringType;
            if (receiver.Name == "AsyncVoidMethodBuilder")
            {
                ReportInsteadOfThrowing(method, call, guard);
                return;
            }

            method.Body.InsertAfter(call, guard.Call("Absorbed"));
            method.Body.Prepend(call, guard.Call("Absorb"));

            bool isAsyncIterator = receiver.Name == "ManualResetValueTaskSourceCore`1";
            bool isTaskBuilder = receiver.Namespace == "System.Runtime.CompilerServices";
            if (isAsyncIterator)
                QueueConsumerAfterHalt(method.Body, call, receiver, guard);
            else if (isTaskBuilder && !Weaver.OnMono)
                PassHaltToStarter(method, handler, guard);
        }

        /// <summary>
        /// The builder of an <c>async void</c> method would throw the exception again where nothing catches
        /// it. So the exception goes to the guard, and the builder is told that the method has ended well.
        /// </summary>
        static void ReportInsteadOfThrowing(MethodDefinition method, Instruction call, CoreClass guard)
        {
            TypeReference builder = call.Callee().DeclaringType;
            call.Operand = new MethodReference("SetResult", method.Module.TypeSystem.Void, builder)
            {
                HasThis = true,
            };

            List<Instruction> report = Closures.LoadOwnerOrNull(method.DeclaringType);
            report.Add(guard.Call("Uncaught"));
            method.Body.Prepend(call, report);
        }

        /// <summary>
        /// Until its first await, a method runs on top of its caller, which a halt ends too. Letting that
        /// pass spares an overflow one throw for each level of the recursion, which on .NET would take half a
        /// second.
        /// </summary>
        static void PassHaltToStarter(MethodDefinition method, ExceptionHandler handler, CoreClass guard)
        {
            TypeDefinition machine = method.DeclaringType;
            // This is Roslyn's field. It is -1 at the start, and an await's number when the method resumes.
            FieldDefinition state = machine.Fields.FirstOrDefault(field => field.Name == "<>1__state");
            if (state == null)
                return;

            // With a filter in place of its typed catch, .NET could inline the method and lose its lines.
            method.NoInlining = true;
            MethodBody body = method.Body;
            VariableDefinition stateOnEntry = body.AddLocal(state.FieldType);
            var stateField = new FieldReference(state.Name, state.FieldType, Metadata.Self(machine));
            body.Prepend(
                body.Instructions[0],
                Instruction.Create(OpCodes.Ldarg_0),
                Instruction.Create(OpCodes.Ldfld, stateField),
                Variables.Store(stateOnEntry)
            );

            Instruction[] filter = { Variables.Load(stateOnEntry), guard.Call("FailsTask") };
            HandlerRewriter.ReplaceCatchType(body, handler, filter);
        }

        /// <summary>
        /// An async iterator resumes its consumer from inside the handler, whatever the synchronization
        /// context is. A halt would pass up a long chain of them with each handler on top of the last.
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

            // promise.RunContinuationsAsynchronously = Guard.IsHalt(exception);
            // Before and after this, the stack has the promise's address and the exception.
            body.Prepend(
                at,
                Variables.Store(exception),
                Instruction.Create(OpCodes.Dup),
                Variables.Load(exception),
                isHalt,
                Instruction.Create(OpCodes.Call, setter),
                Variables.Load(exception)
            );
        }
    }
}
