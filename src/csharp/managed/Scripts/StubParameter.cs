using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Which of the engine's values a stub can read for one parameter, and how it reads them.
    /// </summary>
    unsafe struct StubParameter
    {
        /// <summary>The types that have a kind of value to themselves.</summary>
        static readonly Dictionary<Type, ValueKind> plainKinds = new Dictionary<Type, ValueKind>
        {
            { typeof(bool), ValueKind.Bool },
            { typeof(int), ValueKind.Int },
            { typeof(long), ValueKind.Int },
            { typeof(ulong), ValueKind.Entity },
            { typeof(float), ValueKind.Float },
            { typeof(double), ValueKind.Float },
            { typeof(string), ValueKind.String },
            { typeof(Vector2), ValueKind.Vec2 },
            { typeof(Vector3), ValueKind.Vec3 },
            { typeof(Vector4), ValueKind.Vec4 },
            { typeof(Quaternion), ValueKind.Quat },
            { typeof(Entity), ValueKind.Entity },
        };

        internal readonly Type Type;

        /// <summary>One bit for each kind of value that it accepts.</summary>
        readonly int kinds;
        readonly bool has32Bits;

        /// <summary>For a struct of the engine, the number of its type. Otherwise 0.</summary>
        readonly uint structNumber;

        /// <summary>
        /// With <paramref name="mayConvert"/> it also accepts an int for a float or an enum. That would
        /// change the choice among overloads, so it is for a method that has none.
        /// </summary>
        internal StubParameter(Type type, bool mayConvert)
        {
            Type = type;
            structNumber = StructNumberOf(type.IsByRef ? type.GetElementType() : type);
            Type passed = mayConvert ? PassedAs(type) : type;
            has32Bits = passed == typeof(int);

            ValueKind kind = structNumber != 0 ? ValueKind.Struct : KindOf(passed);
            kinds = kind == ValueKind.Nil ? 0 : BitOf(kind);
            if (kind == ValueKind.Entity || (kind == ValueKind.Float && mayConvert))
                kinds |= BitOf(ValueKind.Int);
        }

        /// <summary>A part of the key of a stub.</summary>
        public override string ToString() => Type + " " + kinds;

        static int BitOf(ValueKind kind) => 1 << (int)kind;

        /// <summary>The kind of value for a number, a string, a vector or an entity. Otherwise nil.</summary>
        internal static ValueKind KindOf(Type type) =>
            plainKinds.TryGetValue(type, out ValueKind kind) ? kind : ValueKind.Nil;

        internal static uint StructNumberOf(Type type) => type.IsValueType ? EngineTypes.NumberOf(type) : 0;

        /// <summary>The integer that a stub takes an enum for. Any other type stands for itself.</summary>
        internal static Type PassedAs(Type type)
        {
            Type integer = type.IsEnum ? Enum.GetUnderlyingType(type) : null;
            return integer == typeof(int) || integer == typeof(long) ? integer : type;
        }

        /// <summary>What it does not accept is left to reflection, which converts it or refuses it.</summary>
        internal bool Accepts(Value* value) =>
            (kinds & BitOf(value->Kind)) != 0
            && (!has32Bits || value->Bits == (int)value->Bits)
            && (structNumber == 0 || structNumber == (uint)value->Length);

        /// <summary>
        /// Writes the same test as code, which Mono runs in a tenth of the time. <paramref name="loadValue"/>
        /// loads the value's address.
        /// </summary>
        internal void WriteTest(ILGenerator code, Action loadValue, Label refuse)
        {
            Action<string> load = field =>
            {
                loadValue();
                code.Emit(OpCodes.Ldfld, typeof(Value).GetField(field, Members.Instance));
            };

            code.Emit(OpCodes.Ldc_I4, kinds);
            load(nameof(Value.Kind));
            code.Emit(OpCodes.Shr_Un);
            code.Emit(OpCodes.Ldc_I4_1);
            code.Emit(OpCodes.And);
            code.Emit(OpCodes.Brfalse, refuse);
            if (has32Bits)
            {
                load(nameof(Value.Bits));
                code.Emit(OpCodes.Dup);
                code.Emit(OpCodes.Conv_I4);
                code.Emit(OpCodes.Conv_I8);
                code.Emit(OpCodes.Bne_Un, refuse);
            }
            if (structNumber != 0)
            {
                load(nameof(Value.Length));
                code.Emit(OpCodes.Conv_I4);
                code.Emit(OpCodes.Ldc_I4, (int)structNumber);
                code.Emit(OpCodes.Bne_Un, refuse);
            }
        }

        /// <summary>Replaces the address of a value, which is on the stack, by what that holds.</summary>
        internal static void Load(ILGenerator code, Type type)
        {
            type = PassedAs(type);
            if (type == typeof(string))
            {
                Stubs.Call(code, typeof(Incoming), nameof(Incoming.ToText));
            }
            else if (type == typeof(Entity))
            {
                Stubs.Call(code, typeof(Incoming), nameof(Incoming.ToEntity));
            }
            else if (KindOf(type) == ValueKind.Float)
            {
                string reader = type == typeof(float) ? nameof(ToSingle) : nameof(ToDouble);
                Stubs.Call(code, typeof(StubParameter), reader);
            }
            else
            {
                code.Emit(OpCodes.Ldc_I4, Protocol.ValuePayloadOffset);
                code.Emit(OpCodes.Add);
                LoadPayload(code, type);
            }
        }

        static void LoadPayload(ILGenerator code, Type type)
        {
            if (type == typeof(int))
            {
                code.Emit(OpCodes.Ldind_I8);
                code.Emit(OpCodes.Conv_I4);
                return;
            }
            // The payload of a struct is the address of its bytes.
            if (StructNumberOf(type) != 0)
                code.Emit(OpCodes.Ldind_I);
            code.Emit(OpCodes.Ldobj, type);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static float ToSingle(Value* value) =>
            value->Kind == ValueKind.Int ? (float)value->Bits : (float)*(double*)&value->Bits;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        static double ToDouble(Value* value) =>
            value->Kind == ValueKind.Int ? value->Bits : *(double*)&value->Bits;
    }
}
