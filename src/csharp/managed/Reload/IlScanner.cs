using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>Finds the members that a loaded method uses, by decoding its IL.</summary>
    static class IlScanner
    {
        /// <summary>The first byte of every opcode that has two.</summary>
        const int TwoBytePrefix = 0xfe;

        /// <summary>The kind of operand that follows each opcode.</summary>
        static readonly Dictionary<int, OperandType> operands = new Dictionary<int, OperandType>();

        static IlScanner()
        {
            foreach (FieldInfo field in typeof(OpCodes).GetFields())
            {
                var code = (OpCode)field.GetValue(null);
                operands[(ushort)code.Value] = code.OperandType;
            }
        }

        /// <summary>The methods and fields that a method's code names.</summary>
        internal static List<MemberInfo> MembersUsedBy(MethodBase method)
        {
            byte[] code = method.GetMethodBody()?.GetILAsByteArray() ?? new byte[0];
            Type[] typeArguments = method.DeclaringType.GetGenericArguments();
            Type[] methodArguments = method.IsGenericMethod ? method.GetGenericArguments() : null;

            var used = new List<MemberInfo>();
            int position = 0;
            while (position < code.Length)
            {
                int opcode = code[position];
                position++;
                if (opcode == TwoBytePrefix)
                {
                    opcode = opcode << 8 | code[position];
                    position++;
                }

                OperandType operand = operands[opcode];
                if (operand == OperandType.InlineMethod || operand == OperandType.InlineField)
                {
                    int token = BitConverter.ToInt32(code, position);
                    used.Add(method.Module.ResolveMember(token, typeArguments, methodArguments));
                }
                position += SizeOf(operand, code, position);
            }
            return used;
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
