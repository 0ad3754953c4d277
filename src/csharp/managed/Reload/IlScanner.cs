using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    struct IlInstruction
    {
        internal int Offset;
        internal OpCode OpCode;

        /// <summary>
        /// The constant that it loads, or the field or the method that it names; else null.
        /// </summary>
        internal object Operand;
    }

    /// <summary>Finds the members that a loaded method uses, by decoding its IL.</summary>
    static class IlScanner
    {
        /// <summary>The first byte of every opcode that has two.</summary>
        const int TwoBytePrefix = 0xfe;

        static readonly Dictionary<int, OpCode> opcodes = new Dictionary<int, OpCode>();

        static IlScanner()
        {
            foreach (FieldInfo field in typeof(OpCodes).GetFields())
            {
                var code = (OpCode)field.GetValue(null);
                opcodes[(ushort)code.Value] = code;
            }
        }

        /// <summary>The methods and fields that a method's code names.</summary>
        internal static List<MemberInfo> MembersUsedBy(MethodBase method)
        {
            byte[] code = CodeOf(method);
            Type[] typeArguments = method.DeclaringType.GetGenericArguments();
            Type[] methodArguments = method.IsGenericMethod ? method.GetGenericArguments() : null;

            var used = new List<MemberInfo>();
            int position = 0;
            while (position < code.Length)
            {
                OperandType operand = ReadOpcode(code, ref position).OperandType;
                if (operand == OperandType.InlineMethod || operand == OperandType.InlineField)
                {
                    int token = BitConverter.ToInt32(code, position);
                    used.Add(method.Module.ResolveMember(token, typeArguments, methodArguments));
                }
                position += SizeOf(operand, code, position);
            }
            return used;
        }

        /// <summary>
        /// The literal texts that a method passes, as the last argument, to the constructors of a class's
        /// subclasses.
        /// </summary>
        internal static List<string> TextsPassedToNew(MethodBase method, Type baseClass)
        {
            byte[] code = CodeOf(method);
            Type[] typeArguments = method.DeclaringType.GetGenericArguments();

            var texts = new List<string>();
            OpCode previous = OpCodes.Nop;
            int previousOperand = 0;
            for (int position = 0; position < code.Length; )
            {
                OpCode opcode = ReadOpcode(code, ref position);
                if (opcode == OpCodes.Newobj && previous == OpCodes.Ldstr)
                {
                    int token = BitConverter.ToInt32(code, position);
                    Type made = method.Module.ResolveMethod(token, typeArguments, null).DeclaringType;
                    if (made.IsSubclassOf(baseClass))
                        texts.Add(method.Module.ResolveString(BitConverter.ToInt32(code, previousOperand)));
                }
                previous = opcode;
                previousOperand = position;
                position += SizeOf(opcode.OperandType, code, position);
            }
            return texts;
        }

        /// <summary>
        /// The field that a method returns as it is, or null if the method does anything else.
        /// </summary>
        internal static FieldInfo FieldReturnedBy(MethodBase method)
        {
            // A debug build passes the result through a local.
            string[] plain = { "ldarg.0", "ldfld", "ldsfld", "ret", "nop", "stloc.0", "ldloc.0", "br.s" };
            byte[] code;
            try
            {
                code = CodeOf(method);
            }
            catch (Exception)
            {
                // It has a local from an assembly that is missing.
                return null;
            }

            int position = 0;
            while (position < code.Length)
            {
                OpCode opcode = ReadOpcode(code, ref position);
                if (Array.IndexOf(plain, opcode.Name) < 0)
                    return null;
                position += SizeOf(opcode.OperandType, code, position);
            }

            List<MemberInfo> used = MembersUsedBy(method);
            return used.Count == 1 ? (FieldInfo)used[0] : null;
        }

        /// <summary>A constructor's instructions, and the offsets to which any of them may jump.</summary>
        internal static List<IlInstruction> Decode(ConstructorInfo method, out HashSet<int> jumpTargets)
        {
            byte[] code = CodeOf(method);
            var instructions = new List<IlInstruction>();
            jumpTargets = new HashSet<int>();
            for (int position = 0; position < code.Length; )
            {
                var instruction = new IlInstruction { Offset = position };
                instruction.OpCode = ReadOpcode(code, ref position);
                instruction.Operand = OperandOf(method, instruction.OpCode, code, position);
                instructions.Add(instruction);

                OperandType operand = instruction.OpCode.OperandType;
                int end = position + SizeOf(operand, code, position);
                if (operand == OperandType.ShortInlineBrTarget)
                    jumpTargets.Add(end + (sbyte)code[position]);
                else if (operand == OperandType.InlineBrTarget)
                    jumpTargets.Add(end + BitConverter.ToInt32(code, position));
                position = end;
            }
            return instructions;
        }

        static object OperandOf(ConstructorInfo method, OpCode opcode, byte[] code, int position)
        {
            if (opcode.Value >= OpCodes.Ldc_I4_M1.Value && opcode.Value <= OpCodes.Ldc_I4_8.Value)
                return opcode.Value - OpCodes.Ldc_I4_0.Value;
            switch (opcode.OperandType)
            {
                case OperandType.ShortInlineI:
                    return (int)(sbyte)code[position];
                case OperandType.InlineI:
                    return BitConverter.ToInt32(code, position);
                case OperandType.InlineI8:
                    return BitConverter.ToInt64(code, position);
                case OperandType.ShortInlineR:
                    return BitConverter.ToSingle(code, position);
                case OperandType.InlineR:
                    return BitConverter.ToDouble(code, position);
                case OperandType.InlineString:
                    return method.Module.ResolveString(BitConverter.ToInt32(code, position));
                case OperandType.InlineField:
                case OperandType.InlineMethod:
                    Type[] typeArguments = method.DeclaringType.GetGenericArguments();
                    return method.Module.ResolveMember(
                        BitConverter.ToInt32(code, position),
                        typeArguments,
                        null
                    );
                default:
                    return null;
            }
        }

        static byte[] CodeOf(MethodBase method) => method.GetMethodBody()?.GetILAsByteArray() ?? new byte[0];

        static OpCode ReadOpcode(byte[] code, ref int position)
        {
            int value = code[position];
            position++;
            if (value == TwoBytePrefix)
            {
                value = value << 8 | code[position];
                position++;
            }
            return opcodes[value];
        }

        static int SizeOf(OperandType operand, byte[] code, int position)
        {
            switch (operand)
            {
                case OperandType.InlineNone:
                    return 0;
                case OperandType.ShortInlineBrTarget:
                case OperandType.ShortInlineI:
                case OperandType.ShortInlineVar:
                    return sizeof(byte);
                case OperandType.InlineVar:
                    return sizeof(short);
                case OperandType.InlineI8:
                case OperandType.InlineR:
                    return sizeof(long);
                case OperandType.InlineSwitch:
                    int targetCount = BitConverter.ToInt32(code, position);
                    return sizeof(int) + targetCount * sizeof(int);
                default:
                    return sizeof(int);
            }
        }
    }
}
