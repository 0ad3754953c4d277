using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>Keeps a script's exception handlers from holding up a halt.</summary>
    sealed class Handlers
    {
        static readonly string[] Reflective = { "Invoke", "GetValue", "SetValue" };
        static readonly string[] Wrapping = { "DynamicInvoke", "InvokeMember", "Sort", "BinarySearch" };

        readonly CoreClass guard;

        /// <summary>Numbers the guarded blocks, from a start that differs between modules.</summary>
        int finallyBlocks;

        internal Handlers(CoreClass guard)
        {
            this.guard = guard;
        }

        internal void Rewrite(MethodDefinition method)
        {
            MethodBody body = method.Body;
            ExceptionHandler failsTask = AsyncMethods.OutermostHandler(method);
            foreach (ExceptionHandler handler in body.ExceptionHandlers)
            {
                if (handler == failsTask)
                    AsyncMethods.GuardHandler(method, handler, guard);
                else if (handler.HandlerType == ExceptionHandlerType.Filter)
                    NarrowFilter(body, handler);
                else if (handler.HandlerType == ExceptionHandlerType.Catch)
                    AddFilter(body, handler);
                else
                    GuardFinally(body, handler, Il.Range(handler.HandlerStart, handler.HandlerEnd).ToList());
            }
            if (body.Instructions.Any(Wraps))
                UnwrapHalts(method);
        }

        /// <summary>A filter, unlike a test in the handler, lets a halt pass any number of frames in one throw.</summary>
        void AddFilter(MethodBody body, ExceptionHandler handler)
        {
            ReplaceCatchType(
                body,
                handler,
                new[]
                {
                    Instruction.Create(OpCodes.Dup),
                    Instruction.Create(OpCodes.Isinst, handler.CatchType),
                    guard.Call("CatchesOrRelays"),
                }
            );
            AddRelay(body, handler);
        }

        /// <summary>Has a <c>catch</c> take the exceptions for which some code gives true.</summary>
        internal static void ReplaceCatchType(MethodBody body, ExceptionHandler handler, Instruction[] test)
        {
            body.InsertAfter(
                handler.HandlerStart.Previous,
                test.Concat(new[] { Instruction.Create(OpCodes.Endfilter) })
            );
            EndBefore(body, handler.HandlerStart, test[0]);
            handler.HandlerType = ExceptionHandlerType.Filter;
            handler.FilterStart = test[0];
            handler.CatchType = null;
        }

        void NarrowFilter(MethodBody body, ExceptionHandler handler)
        {
            body.Prepend(
                handler.FilterStart,
                own =>
                    new[]
                    {
                        Instruction.Create(OpCodes.Dup),
                        guard.Call("MayCatch"),
                        Instruction.Create(OpCodes.Brtrue, own),
                        guard.Call("Relays"),
                        Instruction.Create(OpCodes.Br, handler.HandlerStart.Previous),
                    }
            );
            AddRelay(body, handler);
        }

        /// <summary>Throws on a halt that the filter has taken; <c>Halt.NeedsRelay</c> says why it may.</summary>
        void AddRelay(MethodBody body, ExceptionHandler handler) =>
            body.Prepend(
                handler.HandlerStart,
                new[] { Instruction.Create(OpCodes.Dup), guard.Call("Relay") }
            );

        /// <summary>One that only sets fields or leaves a lock always runs.</summary>
        void GuardFinally(MethodBody body, ExceptionHandler handler, List<Instruction> code)
        {
            if (
                code.All(instruction =>
                    Calls.EffectOf(instruction) == Effect.None && instruction.OpCode != OpCodes.Throw
                ) && !Loop.AllIn(body).Exists(loop => code.Contains(loop.Head))
            )
                return;
            // Truly before the first instruction, which may start a try block or a loop.
            Instruction own = handler.HandlerStart;
            int block = unchecked(body.Method.Module.Mvid.GetHashCode() + ++finallyBlocks);
            Instruction test = Instruction.Create(OpCodes.Ldc_I4, block);
            body.InsertAfter(
                own.Previous,
                new[]
                {
                    test,
                    guard.Call("SkipsFinallyBlock"),
                    Instruction.Create(OpCodes.Brfalse, own),
                    Instruction.Create(OpCodes.Endfinally),
                }
            );
            EndBefore(body, own, test);
            handler.HandlerStart = test;
        }

        /// <summary>Keeps code that was inserted before <paramref name="old"/> out of the blocks that ended there.</summary>
        static void EndBefore(MethodBody body, Instruction old, Instruction inserted)
        {
            foreach (ExceptionHandler handler in body.ExceptionHandlers)
            {
                if (handler.TryEnd == old)
                    handler.TryEnd = inserted;
                if (handler.HandlerEnd == old)
                    handler.HandlerEnd = inserted;
            }
        }

        /// <summary>Whether the library catches what a script throws below this call, and throws again from its handler.</summary>
        static bool Wraps(Instruction call)
        {
            TypeReference type = call.Callee()?.DeclaringType;
            return type != null
                && type.Namespace.StartsWith("System", StringComparison.Ordinal)
                && (
                    type.Name == "Activator"
                    || (type.Namespace == "System.Reflection" ? Reflective : Wrapping).Contains(
                        call.Callee().Name
                    )
                );
        }

        /// <summary>
        /// On .NET each of the library's throws is on top of the last, so a recursion through it would overflow the
        /// stack on its way out. Throwing from outside a handler frees the stack first.
        /// </summary>
        void UnwrapHalts(MethodDefinition method)
        {
            MethodBody body = method.Body;
            Instruction filter = guard.Call("WrapsHalt"),
                unwrap = guard.Call("Unwrap");
            VariableDefinition halt = body.AddLocal(unwrap.Callee().ReturnType);
            VariableDefinition result =
                method.ReturnType.WithoutModifiers().MetadataType == MetadataType.Void
                    ? null
                    : body.AddLocal(method.ReturnType);
            Instruction again = Instruction.Create(OpCodes.Ldloc, halt);
            Instruction done =
                result == null ? Instruction.Create(OpCodes.Nop) : Instruction.Create(OpCodes.Ldloc, result);
            var handler = new ExceptionHandler(ExceptionHandlerType.Filter)
            {
                FilterStart = filter,
                HandlerStart = unwrap,
                HandlerEnd = again,
            };
            Enclose(
                body,
                handler,
                new[]
                {
                    filter,
                    Instruction.Create(OpCodes.Endfilter),
                    unwrap,
                    Instruction.Create(OpCodes.Stloc, halt),
                    Instruction.Create(OpCodes.Leave, again),
                    again,
                    Instruction.Create(OpCodes.Throw),
                    done,
                    Instruction.Create(OpCodes.Ret),
                },
                done,
                result
            );
        }

        /// <summary>Makes a whole body the try block of a handler that starts <paramref name="tail"/>, and its returns go to <paramref name="done"/>.</summary>
        internal static void Enclose(
            MethodBody body,
            ExceptionHandler handler,
            Instruction[] tail,
            Instruction done,
            VariableDefinition result
        )
        {
            foreach (Instruction instruction in body.Instructions.ToList())
            {
                if (instruction.OpCode == OpCodes.Tail)
                    instruction.OpCode = OpCodes.Nop;
                if (instruction.OpCode != OpCodes.Ret)
                    continue;
                instruction.Become(Instruction.Create(OpCodes.Leave, done));
                if (result != null)
                    body.Prepend(instruction, new[] { Instruction.Create(OpCodes.Stloc, result) });
            }
            body.InsertAfter(body.Instructions.Last(), tail);
            EndBefore(body, null, tail[0]);
            handler.TryStart = body.Instructions[0];
            handler.TryEnd = tail[0];
            body.ExceptionHandlers.Add(handler);
        }
    }
}
