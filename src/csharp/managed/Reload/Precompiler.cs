using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>Compiles scripts' methods, and those that they call, to machine code without running any of them.</summary>
    sealed class Precompiler
    {
        /// <summary>An edit should show soon, so in a large game the rest is compiled as it is called.</summary>
        const int MaxMilliseconds = 1000;

        /// <summary>Mono inlines a method with fewer than 20 bytes of code.</summary>
        const int InlinedBytes = 32;
        const int TwoBytePrefix = 0xfe;

        static readonly Dictionary<int, OperandType> operands = new Dictionary<int, OperandType>();

        readonly Queue<MethodBase> waiting = new Queue<MethodBase>();
        readonly HashSet<MethodBase> seen = new HashSet<MethodBase>();

        static Precompiler()
        {
            foreach (FieldInfo field in typeof(OpCodes).GetFields())
            {
                var code = (OpCode)field.GetValue(null);
                operands[(ushort)code.Value] = code.OperandType;
            }
        }

        internal void Add(MethodBase method)
        {
            if (method != null && IsOurs(method) && !method.IsAbstract && seen.Add(method))
                waiting.Enqueue(method);
        }

        internal void Run()
        {
            for (
                var clock = Stopwatch.StartNew();
                waiting.Count > 0 && clock.ElapsedMilliseconds < MaxMilliseconds;

            )
            {
                MethodBase method = waiting.Dequeue();
                try
                {
                    List<MemberInfo> used = MembersUsedBy(method);
                    if (!Assemblies.OnMono || !MayInitialize(method, used, 0))
                        Stubs.AddressOf(method);
                    used.ForEach(member => Add(member as MethodBase));
                }
                catch (Exception)
                {
                    // A method that cannot be compiled fails again when it is called, and is reported then.
                }
            }
        }

        static bool IsOurs(MemberInfo member) => !Assemblies.IsLibrary(member.DeclaringType.Assembly);

        /// <summary>Mono runs a static constructor when it compiles a method that needs it; .NET does not.</summary>
        static bool MayInitialize(MethodBase method, List<MemberInfo> used, int depth)
        {
            const int MaxInlining = 10;
            return depth > MaxInlining
                || HasInitializer(method.DeclaringType)
                || used.Exists(member =>
                {
                    var callee = member as MethodBase;
                    bool inlined =
                        callee != null
                        && IsOurs(callee)
                        && (
                            callee.GetMethodBody()?.GetILAsByteArray().Length < InlinedBytes
                            || (callee.MethodImplementationFlags & MethodImplAttributes.AggressiveInlining)
                                != 0
                        );
                    return inlined
                        ? MayInitialize(callee, MembersUsedBy(callee), depth + 1)
                        : HasInitializer(member.DeclaringType);
                });
        }

        static bool HasInitializer(Type type) =>
            Assemblies.IsScript(type.Assembly) && type.Name[0] != '<' && type.TypeInitializer != null;

        /// <summary>The methods and fields that a method's code names.</summary>
        static List<MemberInfo> MembersUsedBy(MethodBase method)
        {
            var used = new List<MemberInfo>();
            byte[] code = method.GetMethodBody()?.GetILAsByteArray() ?? new byte[0];
            Type[] ofType = method.DeclaringType.GetGenericArguments(),
                ofMethod = method.IsGenericMethod ? method.GetGenericArguments() : null;
            for (int at = 0; at < code.Length; )
            {
                OperandType operand = operands[
                    code[at] == TwoBytePrefix ? code[at++] << 8 | code[at++] : code[at++]
                ];
                if (operand == OperandType.InlineMethod || operand == OperandType.InlineField)
                    used.Add(method.Module.ResolveMember(BitConverter.ToInt32(code, at), ofType, ofMethod));
                at +=
                    operand == OperandType.InlineSwitch
                        ? 4 + 4 * BitConverter.ToInt32(code, at)
                        : SizeOf(operand);
            }
            return used;
        }

        static int SizeOf(OperandType operand)
        {
            switch (operand)
            {
                case OperandType.InlineNone:
                    return 0;
                case OperandType.ShortInlineBrTarget:
                case OperandType.ShortInlineI:
                case OperandType.ShortInlineVar:
                    return 1;
                case OperandType.InlineVar:
                    return 2;
                case OperandType.InlineI8:
                case OperandType.InlineR:
                    return 8;
                default:
                    return 4;
            }
        }
    }
}
