using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// A method's frame is made before its check runs, and one that holds a very large struct can reach past
    /// all that is kept free below the floor of the stack. So room for such a frame is asked for before the
    /// call.
    /// </summary>
    sealed class LargeFrames
    {
        /// <summary>
        /// A frame of this size is large. It is well below the least stack that is kept free, which must also
        /// do for a throw.
        /// </summary>
        const long LargeBytes = 32 << 10;

        /// <summary>
        /// Only a temporary of at least this size is counted, so that a long method of small values is not
        /// taken for large.
        /// </summary>
        const long CountedBytes = 256;

        /// <summary>A guess at how many values of its type argument a generic method holds.</summary>
        const int CopiesInGenericCode = 8;

        /// <summary>
        /// Bounds on a frame's size. How many copies of a value it holds is the JIT's choice.
        /// </summary>
        struct FrameSize
        {
            internal long Least;
            internal long Most;
            internal bool IsLarge => Most >= LargeBytes;
        }

        readonly CoreClass guard;
        readonly ReferenceResolver resolver;
        readonly ValueSizes sizes;

        /// <summary>For each method that has been measured, by the way that instructions name it.</summary>
        readonly Dictionary<MethodReference, FrameSize> frames = new Dictionary<MethodReference, FrameSize>();

        /// <summary>
        /// The largest frame that a call may make without naming its method, or 0 if none is large, as in
        /// nearly every module. Each check of the stack asks for this much.
        /// </summary>
        internal readonly long Margin;

        /// <summary>Every method is measured before any is changed.</summary>
        internal LargeFrames(
            List<MethodDefinition> methods,
            CallGraph calls,
            CoreClass guard,
            ReferenceResolver resolver,
            ValueSizes sizes
        )
        {
            this.guard = guard;
            this.resolver = resolver;
            this.sizes = sizes;
            long largest = 0;
            foreach (MethodDefinition method in methods)
            {
                FrameSize frame = FrameOf(method);
                if (calls.IsCalledIndirectly(method))
                    largest = Math.Max(largest, frame.Most);
                foreach (Instruction instruction in method.Body.Instructions)
                {
                    if (instruction.Operand is MethodReference named)
                        largest = Math.Max(largest, MostForTypeArguments(named));
                }
            }
            Margin = largest >= LargeBytes ? largest : 0;
        }

        internal void Rewrite(MethodDefinition method)
        {
            if (FrameOf(method).IsLarge)
                ForbidInlining(method);

            List<Instruction> calls = method.Body.Instructions.Where(each => each.Callee() != null).ToList();
            foreach (Instruction call in calls)
            {
                FrameSize frame = FrameOfCall(call.Callee());
                if (!frame.IsLarge)
                    continue;
                ForbidInlining(CodeOf(call.Callee()));
                method.Body.Prepend(call, Reserve(frame.Least, frame.Most));
            }
        }

        /// <summary>
        /// Inlined, a method would make its caller's frame large, and nothing would have asked for that.
        /// </summary>
        static void ForbidInlining(MethodDefinition method)
        {
            method.AggressiveInlining = false;
            method.NoInlining = true;
        }

        /// <summary>
        /// Has a method ask for room for one more of its own frames. It may be called again by a way that
        /// passes no other check, such as reflection.
        /// </summary>
        internal void ReserveAnother(MethodDefinition method, Instruction at)
        {
            FrameSize frame = FrameOf(method);
            if (frame.IsLarge)
                method.Body.Prepend(at, Reserve(0, frame.Most));
        }

        internal Instruction[] Reserve(long least, long most) =>
            new[]
            {
                Instruction.Create(OpCodes.Ldc_I8, least),
                Instruction.Create(OpCodes.Ldc_I8, most),
                guard.Call("ReserveFrame"),
            };

        /// <summary>
        /// The most that the type arguments of a method and its class may add to its frame.
        /// </summary>
        long MostForTypeArguments(MethodReference method)
        {
            IEnumerable<long> arguments = sizes
                .ArgumentsOf(method)
                .Concat(sizes.ArgumentsOf(method.DeclaringType));
            return CopiesInGenericCode * arguments.DefaultIfEmpty().Max();
        }

        /// <summary>A generic method's frame depends on the types that the call gives it.</summary>
        FrameSize FrameOfCall(MethodReference callee)
        {
            FrameSize frame = FrameOf(callee.GetElementMethod());
            long most = MostForTypeArguments(callee);
            MethodDefinition definition = most >= LargeBytes ? CodeOf(callee) : null;
            if (definition == null)
                return frame;

            long largestLocal = 0;
            foreach (VariableDefinition local in definition.Body.Variables)
                largestLocal = Math.Max(largestLocal, sizes.Of(local.VariableType, callee));
            if (largestLocal < CountedBytes)
                return frame;
            return new FrameSize { Least = Math.Max(frame.Least, largestLocal), Most = frame.Most + most };
        }

        FrameSize FrameOf(MethodReference method)
        {
            if (frames.TryGetValue(method, out FrameSize frame))
                return frame;

            MethodDefinition definition = CodeOf(method);
            if (definition != null)
                frame = definition == method ? Measure(definition.Body) : FrameOf(definition);
            frames[method] = frame;
            return frame;
        }

        /// <summary>The definition of a method that has code and is the game's own, or null.</summary>
        MethodDefinition CodeOf(MethodReference method)
        {
            TypeReference type = method.DeclaringType;
            string assembly = type.Scope?.Name;
            bool isPlaits = assembly == "Plait.Bindings" || assembly == "Plait.ScriptCore";
            if (type.IsArray || resolver.IsOfRuntime(type) || isPlaits)
                return null;

            MethodDefinition definition = method.Resolve();
            return definition?.HasCode() == true ? definition : null;
        }

        FrameSize Measure(MethodBody body)
        {
            var frame = new FrameSize();
            foreach (VariableDefinition local in body.Variables)
            {
                long size = sizes.Of(local.VariableType);
                frame.Least = Math.Max(frame.Least, size);
                frame.Most += size;
            }

            // All calls share the place for their arguments.
            long outgoing = 0;
            foreach (Instruction instruction in body.Instructions)
            {
                long size = SizeOfValueFrom(body, instruction);
                if (size >= CountedBytes)
                    frame.Most += size;
                MethodReference callee = instruction.Callee();
                if (callee != null && callee.HasParameters)
                {
                    long arguments = callee.Parameters.Sum(each => sizes.Of(each.ParameterType, callee));
                    outgoing = Math.Max(outgoing, arguments);
                }
            }
            frame.Least += outgoing;
            frame.Most += outgoing;
            return frame;
        }

        /// <summary>
        /// The size of the value that an instruction loads or makes, for which the JIT may set a place aside.
        /// </summary>
        long SizeOfValueFrom(MethodBody body, Instruction instruction)
        {
            switch (instruction.OpCode.Code)
            {
                case Code.Ldfld:
                case Code.Ldsfld:
                    var field = (FieldReference)instruction.Operand;
                    return sizes.Of(field.FieldType, field);
                case Code.Ldobj:
                case Code.Ldelem_Any:
                case Code.Unbox_Any:
                    return sizes.Of((TypeReference)instruction.Operand);
                case Code.Newobj:
                    return sizes.Of(instruction.Callee().DeclaringType);
                case Code.Call:
                case Code.Callvirt:
                    return sizes.Of(instruction.Callee().ReturnType, instruction.Callee());
                default:
                    object variable = body.LoadedBy(instruction);
                    return variable == null ? 0 : sizes.Of(Variables.TypeOf(variable));
            }
        }
    }
}
