using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving {
    /// <summary>
    /// Keeps a script's exception handlers from holding up a halt, and gives a handler to the methods whose exceptions
    /// would end the process.
    /// </summary>
    sealed class Handlers {
        static readonly string[] Reflective = { "Invoke", "GetValue", "SetValue" };
        static readonly string[] Wrapping = { "DynamicInvoke", "InvokeMember", "Sort", "BinarySearch" };

        readonly CoreClass guard;

        internal Handlers(CoreClass guard) { this.guard = guard; }

        internal static bool CallsAsyncBuilder(Instruction instruction, string name) =>
            instruction.Callee()?.Name == name && instruction.Callee().DeclaringType.Name.Contains("MethodBuilder");

        internal void Rewrite(MethodDefinition method) {
            MethodBody body = method.Body;
            foreach (ExceptionHandler handler in body.ExceptionHandlers) {
                List<Instruction> code = Il.Range(handler.HandlerStart, handler.HandlerEnd).ToList();
                Instruction failsTask = method.Name == "MoveNext" ? code.Find(each => CallsAsyncBuilder(each, "SetException")) : null;
                if (handler.HandlerType == ExceptionHandlerType.Filter) NarrowFilter(body, handler);
                else if (handler.HandlerType != ExceptionHandlerType.Catch) GuardFinally(body, handler, code);
                else if (failsTask != null) GuardAsync(method, failsTask);
                else AddFilter(body, handler);
            }
            if (body.Instructions.Any(Wraps)) UnwrapHalts(method);
            if (method.Name == "Finalize" && method.IsVirtual && !method.HasParameters && method.ReturnType.MetadataType == MetadataType.Void)
                GuardFinalizer(body);
        }

        /// <summary>A filter, unlike a test in the handler, lets a halt pass any number of frames in one throw.</summary>
        void AddFilter(MethodBody body, ExceptionHandler handler) {
            Instruction filter = Instruction.Create(OpCodes.Isinst, handler.CatchType);
            body.InsertAfter(handler.HandlerStart.Previous, new[] { filter, guard.Call("MayCatch"), Instruction.Create(OpCodes.Endfilter) });
            EndBefore(body, handler.HandlerStart, filter);
            handler.HandlerType = ExceptionHandlerType.Filter;
            handler.FilterStart = filter;
            handler.CatchType = null;
        }

        void NarrowFilter(MethodBody body, ExceptionHandler handler) => body.Prepend(handler.FilterStart, own => new[] {
            Instruction.Create(OpCodes.Dup), guard.Call("MayCatch"), Instruction.Create(OpCodes.Brtrue, own),
            Instruction.Create(OpCodes.Pop), Instruction.Create(OpCodes.Ldc_I4_0), Instruction.Create(OpCodes.Br, handler.HandlerStart.Previous),
        });

        /// <summary>One that only sets fields or leaves a lock always runs.</summary>
        void GuardFinally(MethodBody body, ExceptionHandler handler, List<Instruction> code) {
            if (code.All(instruction => Calls.EffectOf(instruction) == Effect.None && instruction.OpCode != OpCodes.Throw) &&
                !Loop.AllIn(body).Exists(loop => code.Contains(loop.Head))) return;
            // Truly before the first instruction, which may start a try block or a loop.
            Instruction own = handler.HandlerStart, test = guard.Call("SkipsFinally");
            body.InsertAfter(own.Previous, new[] { test, Instruction.Create(OpCodes.Brfalse, own), Instruction.Create(OpCodes.Endfinally) });
            EndBefore(body, own, test);
            handler.HandlerStart = test;
        }

        /// <summary>Keeps code that was inserted before <paramref name="old"/> out of the blocks that ended there.</summary>
        static void EndBefore(MethodBody body, Instruction old, Instruction inserted) {
            foreach (ExceptionHandler handler in body.ExceptionHandlers) {
                if (handler.TryEnd == old) handler.TryEnd = inserted;
                if (handler.HandlerEnd == old) handler.HandlerEnd = inserted;
            }
        }

        /// <summary>The compiler's own handler must catch halts too, since the library may be all that is below it.</summary>
        void GuardAsync(MethodDefinition method, Instruction failsTask) {
            TypeReference builder = failsTask.Callee().DeclaringType;
            if (builder.Name != "AsyncVoidMethodBuilder") {
                method.Body.Prepend(failsTask, new[] { guard.Call("Absorb") });
                return;
            }
            failsTask.Operand = new MethodReference("SetResult", method.Module.TypeSystem.Void, builder) { HasThis = true };
            method.Body.Prepend(failsTask, Il.LoadOwnerOrNull(method.DeclaringType).Concat(new[] { guard.Call("Uncaught") }));
        }

        void GuardFinalizer(MethodBody body) {
            Instruction caught = Instruction.Create(OpCodes.Ldnull), uncaught = guard.Call("Uncaught"), done = Instruction.Create(OpCodes.Ret);
            body.Instructions.Insert(0, guard.Call("Finalizing"));
            var handler = new ExceptionHandler(ExceptionHandlerType.Catch) {
                CatchType = uncaught.Callee().Parameters[0].ParameterType, HandlerStart = caught, HandlerEnd = done,
            };
            Enclose(body, handler, new[] { caught, uncaught, Instruction.Create(OpCodes.Leave, done), done }, done, null);
        }

        /// <summary>Whether the library catches what a script throws below this call, and throws again from its handler.</summary>
        static bool Wraps(Instruction call) {
            TypeReference type = call.Callee()?.DeclaringType;
            return type != null && type.Namespace.StartsWith("System", StringComparison.Ordinal) &&
                (type.Name == "Activator" || (type.Namespace == "System.Reflection" ? Reflective : Wrapping).Contains(call.Callee().Name));
        }

        /// <summary>
        /// On .NET each of the library's throws is on top of the last, so a recursion through it would overflow the
        /// stack on its way out. Throwing from outside a handler frees the stack first.
        /// </summary>
        void UnwrapHalts(MethodDefinition method) {
            MethodBody body = method.Body;
            Instruction filter = guard.Call("WrapsHalt"), unwrap = guard.Call("Unwrap");
            VariableDefinition halt = body.AddLocal(unwrap.Callee().ReturnType);
            VariableDefinition result = method.ReturnType.WithoutModifiers().MetadataType == MetadataType.Void ? null : body.AddLocal(method.ReturnType);
            Instruction again = Instruction.Create(OpCodes.Ldloc, halt);
            Instruction done = result == null ? Instruction.Create(OpCodes.Nop) : Instruction.Create(OpCodes.Ldloc, result);
            var handler = new ExceptionHandler(ExceptionHandlerType.Filter) { FilterStart = filter, HandlerStart = unwrap, HandlerEnd = again };
            Enclose(body, handler, new[] {
                filter, Instruction.Create(OpCodes.Endfilter),
                unwrap, Instruction.Create(OpCodes.Stloc, halt), Instruction.Create(OpCodes.Leave, again),
                again, Instruction.Create(OpCodes.Throw),
                done, Instruction.Create(OpCodes.Ret),
            }, done, result);
        }

        /// <summary>Makes a whole body the try block of a handler that starts <paramref name="tail"/>, and its returns go to <paramref name="done"/>.</summary>
        static void Enclose(MethodBody body, ExceptionHandler handler, Instruction[] tail, Instruction done, VariableDefinition result) {
            foreach (Instruction instruction in body.Instructions.ToList()) {
                if (instruction.OpCode == OpCodes.Tail) instruction.OpCode = OpCodes.Nop;
                if (instruction.OpCode != OpCodes.Ret) continue;
                instruction.Become(Instruction.Create(OpCodes.Leave, done));
                if (result != null) body.Prepend(instruction, new[] { Instruction.Create(OpCodes.Stloc, result) });
            }
            body.InsertAfter(body.Instructions.Last(), tail);
            EndBefore(body, null, tail[0]);
            handler.TryStart = body.Instructions[0];
            handler.TryEnd = tail[0];
            body.ExceptionHandlers.Add(handler);
        }
    }
}
