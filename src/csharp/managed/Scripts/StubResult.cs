using System;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>How a stub stores something as a value of the engine.</summary>
    static class StubResult
    {
        /// <summary>Whether a stub can store a value of this type with no boxing.</summary>
        internal static bool CanStore(Type type) =>
            StubParameter.KindOf(StubParameter.PassedAs(type)) != ValueKind.Nil
            || StubParameter.StructNumberOf(type) != 0;

        /// <summary>Takes the address of a value from the stack, and above it what that is to hold.</summary>
        internal static void Store(ILGenerator code, Type type)
        {
            uint structNumber = StubParameter.StructNumberOf(type);
            if (structNumber != 0)
            {
                StoreStruct(code, type, structNumber);
                return;
            }

            Type passedAs = StubParameter.PassedAs(type);
            if (passedAs == typeof(int) || passedAs == typeof(ulong))
            {
                code.Emit(OpCodes.Conv_I8);
                passedAs = typeof(long);
            }
            else if (passedAs == typeof(float))
            {
                code.Emit(OpCodes.Conv_R8);
                passedAs = typeof(double);
            }
            else if (passedAs == typeof(Entity) || !CanStore(type))
            {
                if (type.IsValueType)
                    code.Emit(OpCodes.Box, type);
                passedAs = typeof(object);
            }

            Type[] takes = { typeof(Value).MakePointerType(), passedAs };
            MethodInfo put = typeof(Outgoing).GetMethod(
                nameof(Outgoing.Put),
                Members.Static,
                null,
                takes,
                null
            );
            code.Emit(OpCodes.Call, put);
        }

        static void StoreStruct(ILGenerator code, Type type, uint number)
        {
            LocalBuilder value = code.DeclareLocal(type);
            code.Emit(OpCodes.Stloc, value);
            code.Emit(OpCodes.Ldc_I4, (int)number);
            code.Emit(OpCodes.Sizeof, type);
            Stubs.Call(code, typeof(Outgoing), nameof(Outgoing.ReserveStruct));
            code.Emit(OpCodes.Ldloc, value);
            code.Emit(OpCodes.Stobj, type);
        }
    }
}
