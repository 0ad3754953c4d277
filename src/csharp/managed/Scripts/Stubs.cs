using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    delegate void UpdateLoop(Entity[] slots, IntPtr roster, IntPtr end, IntPtr method, float dt);

    delegate void CallStub(object target, IntPtr method, IntPtr arguments, IntPtr result);

    /// <summary>
    /// Code made at run time to call scripts with no boxing. It calls by address, so one stub serves every method of
    /// a signature, and the script's method is never inlined into it, which would lose its place in a stack trace.
    /// </summary>
    static unsafe class Stubs
    {
        static readonly Dictionary<string, Delegate> made = new Dictionary<string, Delegate>();

        /// <summary>The types that a stub passes, each with the kind of value that it reads.</summary>
        static readonly Dictionary<Type, Kind> kinds = new Dictionary<Type, Kind>
        {
            { typeof(bool), Kind.Bool },
            { typeof(int), Kind.Int },
            { typeof(long), Kind.Int },
            { typeof(ulong), Kind.Entity },
            { typeof(float), Kind.Float },
            { typeof(double), Kind.Float },
            { typeof(string), Kind.String },
            { typeof(Vector2), Kind.Vec2 },
            { typeof(Vector3), Kind.Vec3 },
            { typeof(Vector4), Kind.Vec4 },
            { typeof(Quaternion), Kind.Quat },
            { typeof(Entity), Kind.Entity },
        };

        /// <summary>The kind of value that a stub reads for a type, or nil if it reads none.</summary>
        internal static Kind KindOf(Type type)
        {
            Kind kind;
            return kinds.TryGetValue(type, out kind) ? kind : Kind.Nil;
        }

        internal static IntPtr AddressOf(MethodBase method)
        {
            // Compiled first, so that .NET gives the code itself and not a jump to it.
            if (!method.DeclaringType.IsGenericType)
                RuntimeHelpers.PrepareMethod(method.MethodHandle);
            return method.MethodHandle.GetFunctionPointer();
        }

        internal static Type[] ParametersOf(MethodBase method) =>
            Array.ConvertAll(method.GetParameters(), parameter => parameter.ParameterType);

        internal static bool FitsLoop(MethodInfo method)
        {
            Type[] takes = ParametersOf(method);
            return takes.Length == 0
                || takes.Length == 1 && (takes[0] == typeof(float) || takes[0] == typeof(double));
        }

        static T Make<T>(string key, Action<ILGenerator> write)
            where T : class
        {
            Delegate stub;
            if (!made.TryGetValue(key, out stub))
            {
                // Closed over an unused first argument: .NET calls such a delegate without shuffling the others.
                var takes = new List<Type>(ParametersOf(typeof(T).GetMethod("Invoke")));
                takes.Insert(0, typeof(object));
                var method = new DynamicMethod(
                    typeof(T).Name,
                    typeof(void),
                    takes.ToArray(),
                    typeof(Stubs).Module,
                    true
                );
                write(method.GetILGenerator());
                made[key] = stub = method.CreateDelegate(typeof(T), made);
            }
            return stub as T;
        }

        internal static UpdateLoop LoopFor(MethodInfo method) =>
            LoopFor(method.ReturnType, ParametersOf(method));

        internal static UpdateLoop LoopFor(Type result, params Type[] takes) =>
            Make<UpdateLoop>(
                "loop " + result + string.Join<Type>(",", takes),
                code =>
                {
                    const byte Slots = 1,
                        Roster = 2,
                        End = 3,
                        Method = 4,
                        Dt = 5;
                    LocalBuilder slot = code.DeclareLocal(typeof(int));
                    Label body = code.DefineLabel(),
                        test = code.DefineLabel();
                    code.Emit(OpCodes.Br, test);

                    code.MarkLabel(body);
                    code.Emit(OpCodes.Ldarg_S, Roster);
                    code.Emit(OpCodes.Ldind_I4);
                    code.Emit(OpCodes.Stloc, slot);
                    code.Emit(OpCodes.Ldarg_S, Roster);
                    code.Emit(OpCodes.Ldc_I4_4);
                    code.Emit(OpCodes.Add);
                    code.Emit(OpCodes.Starg_S, Roster);
                    // The top bit of an entry says to pass it over.
                    code.Emit(OpCodes.Ldloc, slot);
                    code.Emit(OpCodes.Ldc_I4_0);
                    code.Emit(OpCodes.Blt, test);
                    LoadAddress(code, Engine.Link->Instance);
                    code.Emit(OpCodes.Ldloc, slot);
                    code.Emit(OpCodes.Stind_I4);
                    LoadAddress(code, &Engine.Link->Cursor);
                    code.Emit(OpCodes.Ldarg_S, Roster);
                    code.Emit(OpCodes.Stind_I);

                    code.Emit(OpCodes.Ldarg_S, Slots);
                    code.Emit(OpCodes.Ldloc, slot);
                    code.Emit(OpCodes.Ldelem_Ref);
                    if (takes.Length > 0)
                        code.Emit(OpCodes.Ldarg_S, Dt);
                    if (takes.Length > 0 && takes[0] == typeof(double))
                        code.Emit(OpCodes.Conv_R8);
                    code.Emit(OpCodes.Ldarg_S, Method);
                    code.EmitCalli(OpCodes.Calli, CallingConventions.HasThis, result, takes, null);
                    if (result != typeof(void))
                        code.Emit(OpCodes.Pop);

                    code.MarkLabel(test);
                    code.Emit(OpCodes.Ldarg_S, Roster);
                    code.Emit(OpCodes.Ldarg_S, End);
                    code.Emit(OpCodes.Blt_Un, body);
                    code.Emit(OpCodes.Ret);
                }
            );

        /// <summary>For a signature whose types all have a <see cref="KindOf"/>, and arguments of just those kinds.</summary>
        internal static CallStub CallFor(bool isStatic, Type result, params Type[] takes) =>
            Make<CallStub>(
                (isStatic ? "static " : "") + result + string.Join<Type>(",", takes),
                code =>
                {
                    const byte Target = 1,
                        Method = 2,
                        Arguments = 3,
                        Result = 4;
                    if (result != typeof(void))
                        code.Emit(OpCodes.Ldarg_S, Result);
                    if (!isStatic)
                        code.Emit(OpCodes.Ldarg_S, Target);
                    for (int i = 0; i < takes.Length; i++)
                    {
                        code.Emit(OpCodes.Ldarg_S, Arguments);
                        LoadArgument(code, takes[i], i);
                    }
                    code.Emit(OpCodes.Ldarg_S, Method);
                    code.EmitCalli(
                        OpCodes.Calli,
                        isStatic ? CallingConventions.Standard : CallingConventions.HasThis,
                        result,
                        takes,
                        null
                    );
                    if (result != typeof(void))
                        StoreResult(code, result);
                    code.Emit(OpCodes.Ret);
                }
            );

        static void LoadAddress(ILGenerator code, void* address)
        {
            code.Emit(OpCodes.Ldc_I8, (long)address);
            code.Emit(OpCodes.Conv_U);
        }

        static void LoadArgument(ILGenerator code, Type type, int position)
        {
            const int ValueSize = 24,
                Payload = 8;
            code.Emit(OpCodes.Ldc_I4, position * ValueSize + (type.IsValueType ? Payload : 0));
            code.Emit(OpCodes.Add);
            if (type == typeof(string))
                code.Emit(OpCodes.Call, typeof(Incoming).GetMethod(nameof(Incoming.ToText), Members.Static));
            else if (type == typeof(Entity))
                code.Emit(
                    OpCodes.Call,
                    typeof(Incoming).GetMethod(nameof(Incoming.ToEntity), Members.Static)
                );
            else
                code.Emit(
                    OpCodes.Ldobj,
                    type == typeof(int) ? typeof(long)
                        : type == typeof(float) ? typeof(double)
                        : type
                );
            if (type == typeof(int))
                code.Emit(OpCodes.Conv_I4);
            if (type == typeof(float))
                code.Emit(OpCodes.Conv_R4);
        }

        static void StoreResult(ILGenerator code, Type type)
        {
            if (type == typeof(int))
                code.Emit(OpCodes.Conv_I8);
            if (type == typeof(float))
                code.Emit(OpCodes.Conv_R8);
            if (type == typeof(int) || type == typeof(ulong))
                type = typeof(long);
            if (type == typeof(float))
                type = typeof(double);
            if (type == typeof(Entity))
                type = typeof(object);
            Type[] takes = { typeof(Value).MakePointerType(), type };
            code.Emit(
                OpCodes.Call,
                typeof(Outgoing).GetMethod(nameof(Outgoing.Put), Members.Static, null, takes, null)
            );
        }
    }
}
