using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Guards each method that a publisher may call without knowing whose it is: an event's handler, or a
    /// listener's virtual method. ScriptCore's <c>Subscribers</c> then blames a fault in it on its own
    /// instance.
    /// </summary>
    sealed class SubscriberGuards
    {
        readonly CoreClass subscribers;
        readonly ScriptTypes scripts;
        readonly HashSet<MethodDefinition> guarded = new HashSet<MethodDefinition>();

        /// <summary>This must see the methods before their delegates are pointed at wrappers.</summary>
        internal SubscriberGuards(List<MethodDefinition> methods, ScriptTypes scripts, CoreClass subscribers)
        {
            this.subscribers = subscribers;
            this.scripts = scripts;
            if (!scripts.Any)
                return;

            foreach (MethodDefinition method in methods)
            {
                if (IsOfListener(method))
                    guarded.Add(method);
                foreach (Instruction instruction in method.Body.Instructions)
                {
                    MethodDefinition target = DelegateUses.TargetOf(instruction);
                    if (target != null && IsHandler(target, instruction, method))
                        guarded.Add(target);
                }
            }
            guarded.RemoveWhere(method => !CanBeCutShort(method));
        }

        /// <summary>An explicit implementation of an interface is private, and has overrides.</summary>
        bool IsOfListener(MethodDefinition method) =>
            method.IsVirtual
            && (method.IsPublic || method.IsAssembly || (method.IsPrivate && method.HasOverrides))
            && ReturnsNothing(method)
            && !method.IsSpecialName
            && !method.DeclaringType.IsGenerated()
            && scripts.Contains(method.DeclaringType);

        bool IsHandler(MethodDefinition target, Instruction load, MethodDefinition maker)
        {
            if (DelegateUses.IsSubscribed(load))
                return true;
            // It may yet be put in a list of listeners, or be given to a method that subscribes it.
            return ReturnsNothing(target)
                && scripts.HasInstance(maker)
                && !DelegateUses.IsRunByLibrary(load)
                && (scripts.HasInstance(target) || target.IsGenerated());
        }

        static bool ReturnsNothing(MethodDefinition method) =>
            method.ReturnType.MetadataType == MetadataType.Void;

        /// <summary>
        /// Whether its caller can go on with the default of its result. Plait itself calls <c>OnUpdate</c>,
        /// and very often.
        /// </summary>
        static bool CanBeCutShort(MethodDefinition method) =>
            method.HasCode()
            && method.Name != "OnUpdate"
            && !method.DeclaringType.IsValueType
            && !method.ReturnType.WithoutModifiers().IsByReference
            && method.ReturnType.Namespace != "System.Threading.Tasks"
            && !method.Parameters.Any(parameter => parameter.IsOut);

        /// <summary>This must come after the passes that add checks and rewrite handlers.</summary>
        internal void Rewrite(MethodDefinition method)
        {
            if (!scripts.Any)
                return;
            foreach (Instruction combine in method.Body.Instructions.Where(IsCombine).ToList())
                method.Body.Prepend(
                    combine,
                    Instruction.Create(OpCodes.Dup),
                    subscribers.Call("Subscribing")
                );
            if (guarded.Contains(method))
                Guard(method);
        }

        static bool IsCombine(Instruction instruction) =>
            instruction.Callee() != null && DelegateUses.IsCombine(instruction.Callee());

        /// <summary>
        /// Wraps the code of a method like this:
        /// <code>
        /// long call = Begin(subject);
        /// if (call == 0) return default;
        /// try { ...; return result; }
        /// catch (Exception e) when (MayBlame(e, subject, ref call))
        /// {
        ///     if (!Blames(e, subject, ref call)) throw;
        ///     failure = e;
        /// }
        /// Blame(failure, subject);
        /// return default;
        /// </code>
        /// </summary>
        void Guard(MethodDefinition method)
        {
            MethodBody body = method.Body;
            TypeSystem system = method.Module.TypeSystem;
            body.InitLocals = true;
            // ScriptCore looks for the method's own frame.
            method.NoInlining = true;
            method.AggressiveInlining = false;

            VariableDefinition subject = body.AddLocal(system.Object);
            VariableDefinition call = body.AddLocal(system.Int64);
            VariableDefinition failure = body.AddLocal(system.Object);
            VariableDefinition result = ReturnsNothing(method) ? null : body.AddLocal(method.ReturnType);

            Instruction done = result == null ? Instruction.Create(OpCodes.Nop) : Variables.Load(result);
            Instruction filter = Variables.Load(subject);
            Instruction caught = Variables.Store(failure);
            Instruction blame = Variables.Load(failure);
            Instruction leaveToBlame = Instruction.Create(OpCodes.Leave, blame);
            Instruction[] tail =
            {
                filter,
                Instruction.Create(OpCodes.Ldloca, call),
                subscribers.Call("MayBlame"),
                Instruction.Create(OpCodes.Endfilter),
                caught,
                Variables.Load(failure),
                Variables.Load(subject),
                Instruction.Create(OpCodes.Ldloca, call),
                subscribers.Call("Blames"),
                Instruction.Create(OpCodes.Brtrue, leaveToBlame),
                Instruction.Create(OpCodes.Rethrow),
                leaveToBlame,
                blame,
                Variables.Load(subject),
                subscribers.Call("Blame"),
                done,
                Instruction.Create(OpCodes.Ret),
            };
            var handler = new ExceptionHandler(ExceptionHandlerType.Filter)
            {
                FilterStart = filter,
                HandlerStart = caught,
                HandlerEnd = blame,
            };
            HandlerRewriter.Enclose(body, handler, tail, done, result);

            List<Instruction> head = LoadSubject(method);
            head.Add(Instruction.Create(OpCodes.Dup));
            head.Add(Variables.Store(subject));
            head.Add(subscribers.Call("Begin"));
            head.Add(Instruction.Create(OpCodes.Dup));
            head.Add(Variables.Store(call));
            head.Add(Instruction.Create(OpCodes.Brfalse, done));
            body.InsertAtStart(head);
        }

        /// <summary>
        /// Loads the method's instance if it can reach one, and else its delegate's target.
        /// </summary>
        List<Instruction> LoadSubject(MethodDefinition method)
        {
            if (scripts.HasInstance(method))
                return Closures.LoadOwner(method.DeclaringType);
            return new List<Instruction>
            {
                Instruction.Create(method.HasThis ? OpCodes.Ldarg_0 : OpCodes.Ldnull),
            };
        }
    }
}
