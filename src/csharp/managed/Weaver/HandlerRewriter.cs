using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Rewrites a script's exception handlers, so that none can catch a halt or delay it for long.
    /// </summary>
    sealed class HandlerRewriter
    {
        /// <summary>
        /// The methods in <c>System.Reflection</c> that wrap a script's exception in one of their own.
        /// </summary>
        static readonly string[] WrappingReflectionMethods = { "Invoke", "GetValue", "SetValue" };

        /// <summary>The methods elsewhere in the library that do so.</summary>
        static readonly string[] OtherWrappingMethods =
        {
            "DynamicInvoke",
            "InvokeMember",
            "Sort",
            "BinarySearch",
        };

        readonly CoreClass guard;

        /// <summary>How many <c>finally</c> blocks have been guarded.</summary>
        int finallyBlocks;

        internal HandlerRewriter(CoreClass guard)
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
                    GuardFinally(body, handler);
            }

            if (body.Instructions.Any(Wraps))
                UnwrapHalts(method);
        }

        /// <summary>
        /// Turns a typed <c>catch</c> into a filter. Unlike a test in the handler, a filter lets a halt pass
        /// any number of frames in one throw.
        /// </summary>
        void AddFilter(MethodBody body, ExceptionHandler handler)
        {
            Instruction[] test =
            {
                Instruction.Create(OpCodes.Dup),
                Instruction.Create(OpCodes.Isinst, handler.CatchType),
                guard.Call("CatchesOrRelays"),
            };
            ReplaceCatchType(body, handler, test);
            AddRelay(body, handler);
        }

        /// <summary>Has a <c>catch</c> take the exceptions for which some code gives true.</summary>
        internal static void ReplaceCatchType(MethodBody body, ExceptionHandler handler, Instruction[] test)
        {
            var filter = new List<Instruction>(test) { Instruction.Create(OpCodes.Endfilter) };
            body.InsertAfter(handler.HandlerStart.Previous, filter);
            EndBefore(body, handler.HandlerStart, test[0]);
            handler.HandlerType = ExceptionHandlerType.Filter;
            handler.FilterStart = test[0];
            handler.CatchType = null;
        }

        /// <summary>Has a script's own filter run only for an exception that the script may catch.</summary>
        void NarrowFilter(MethodBody body, ExceptionHandler handler)
        {
            Instruction endFilter = handler.HandlerStart.Previous;
            body.Prepend(
                handler.FilterStart,
                scriptsFilter =>
                    new[]
                    {
                        Instruction.Create(OpCodes.Dup),
                        guard.Call("MayCatch"),
                        Instruction.Create(OpCodes.Brtrue, scriptsFilter),
                        guard.Call("Relays"),
                        Instruction.Create(OpCodes.Br, endFilter),
                    }
            );
            AddRelay(body, handler);
        }

        /// <summary>
        /// Throws on a halt that the filter has taken; <c>HaltException.NeedsRelay</c> says why it may take
        /// one.
        /// </summary>
        void AddRelay(MethodBody body, ExceptionHandler handler) =>
            body.Prepend(handler.HandlerStart, Instruction.Create(OpCodes.Dup), guard.Call("Relay"));

        /// <summary>
        /// Has a <c>finally</c> block ask whether it is to be skipped. One that only sets fields or leaves a
        /// lock always runs.
        /// </summary>
        void GuardFinally(MethodBody body, ExceptionHandler handler)
        {
            if (IsSureToEnd(body, handler))
                return;

            // The module's id keeps the numbers of different modules apart.
            finallyBlocks++;
            int blockNumber = unchecked(body.Method.Module.Mvid.GetHashCode() + finallyBlocks);

            // Prepend will not do, since the first instruction may start a try block or a loop, and the test
            // must stay outside those.
            Instruction first = handler.HandlerStart;
            Instruction[] test =
            {
                Instruction.Create(OpCodes.Ldc_I4, blockNumber),
                guard.Call("SkipsFinallyBlock"),
                Instruction.Create(OpCodes.Brfalse, first),
                Instruction.Create(OpCodes.Endfinally),
            };
            body.InsertAfter(first.Previous, test);
            EndBefore(body, first, test[0]);
            handler.HandlerStart = test[0];
        }

        /// <summary>
        /// Whether a handler has no call that matters, no allocation, no throw and no loop.
        /// </summary>
        static bool IsSureToEnd(MethodBody body, ExceptionHandler handler)
        {
            List<Instruction> code = Il.Range(handler.HandlerStart, handler.HandlerEnd).ToList();
            if (code.Any(each => Effects.Of(each) != Effect.None || each.OpCode == OpCodes.Throw))
                return false;
            return !IlLoop.AllIn(body).Exists(loop => code.Contains(loop.Head));
        }

        /// <summary>
        /// Keeps code that was inserted before <paramref name="old"/> out of the blocks that ended there.
        /// </summary>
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

        /// <summary>
        /// Whether the library catches what a script throws below this call, and throws again from its
        /// handler.
        /// </summary>
        static bool Wraps(Instruction call)
        {
            MethodReference callee = call.Callee();
            TypeReference type = callee?.DeclaringType;
            if (type == null || !type.Namespace.StartsWith("System", StringComparison.Ordinal))
                return false;
            if (type.Name == "Activator")
                return true;

            string[] names =
                type.Namespace == "System.Reflection" ? WrappingReflectionMethods : OtherWrappingMethods;
            return names.Contains(callee.Name);
        }

        /// <summary>
        /// On .NET each of the library's throws is on top of the last, so a recursion through it would
        /// overflow the stack on its way out. Throwing from outside a handler frees the stack first:
        /// <code>
        /// try { ...; return; }
        /// catch (Exception e) when (WrapsHalt(e)) { halt = Unwrap(e); }
        /// throw halt;
        /// </code>
        /// </summary>
        void UnwrapHalts(MethodDefinition method)
        {
            MethodBody body = method.Body;
            Instruction filter = guard.Call("WrapsHalt");
            Instruction unwrap = guard.Call("Unwrap");
            VariableDefinition halt = body.AddLocal(unwrap.Callee().ReturnType);
            Instruction loadHalt = Variables.Load(halt);

            bool returnsValue = method.ReturnType.WithoutModifiers().MetadataType != MetadataType.Void;
            VariableDefinition result = returnsValue ? body.AddLocal(method.ReturnType) : null;
            Instruction done = returnsValue ? Variables.Load(result) : Instruction.Create(OpCodes.Nop);

            var handler = new ExceptionHandler(ExceptionHandlerType.Filter)
            {
                FilterStart = filter,
                HandlerStart = unwrap,
                HandlerEnd = loadHalt,
            };
            Instruction[] tail =
            {
                filter,
                Instruction.Create(OpCodes.Endfilter),
                unwrap,
                Variables.Store(halt),
                Instruction.Create(OpCodes.Leave, loadHalt),
                loadHalt,
                Instruction.Create(OpCodes.Throw),
                done,
                Instruction.Create(OpCodes.Ret),
            };
            Enclose(body, handler, tail, done, result);
        }

        /// <summary>
        /// Makes a whole body the try block of a handler, whose code is at the start of
        /// <paramref name="tail"/>. Each return stores its value in <paramref name="result"/>, if there is
        /// one, and goes to <paramref name="done"/>.
        /// </summary>
        internal static void Enclose(
            MethodBody body,
            ExceptionHandler handler,
            Instruction[] tail,
            Instruction done,
            VariableDefinition result
        )
        {
            var targets = new HashSet<Instruction>(body.Instructions.SelectMany(Il.Targets));
            foreach (Instruction instruction in body.Instructions.ToList())
            {
                // A try block can have neither a tail call nor a return.
                if (instruction.OpCode == OpCodes.Tail)
                    instruction.OpCode = OpCodes.Nop;
                if (instruction.OpCode != OpCodes.Ret)
                    continue;
                instruction.ReplaceWith(Instruction.Create(OpCodes.Leave, done));

                // Mono's compiler ends `=> throw ...` with a return that is never reached, and has no value.
                bool isReached =
                    instruction.Previous?.OpCode != OpCodes.Throw || targets.Contains(instruction);
                if (result != null && isReached)
                    body.Prepend(instruction, Variables.Store(result));
            }

            body.InsertAfter(body.Instructions.Last(), tail);
            EndBefore(body, null, tail[0]);
            handler.TryStart = body.Instructions[0];
            handler.TryEnd = tail[0];
            body.ExceptionHandlers.Add(handler);
        }
    }
}
