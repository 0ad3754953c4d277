using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// Calls a method on the instance of each slot from <paramref name="roster"/> up to
    /// <paramref name="end"/>.
    /// </summary>
    delegate void UpdateLoop(Entity[] slots, IntPtr roster, IntPtr end, IntPtr method, float dt);

    /// <summary>
    /// Calls a method with the engine's values for arguments, and stores its result as one.
    /// </summary>
    delegate void CallStub(object target, IntPtr method, IntPtr arguments, IntPtr result);

    /// <summary>
    /// Code made at run time to call scripts with no boxing. It calls by address, so one stub serves every
    /// method of a signature, and the script's method is never inlined into it, which would lose its place in
    /// a stack trace.
    /// </summary>
    static unsafe class Stubs
    {
        static readonly Dictionary<string, Delegate> made = new Dictionary<string, Delegate>();

        /// <summary>The types that a stub passes, each with the kind of value that it reads.</summary>
        static readonly Dictionary<Type, ValueKind> kinds = new Dictionary<Type, ValueKind>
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

        /// <summary>The kind of value that a stub reads for a type, or nil if it reads none.</summary>
        internal static ValueKind KindOf(Type type)
        {
            ValueKind kind;
            return kinds.TryGetValue(type, out kind) ? kind : ValueKind.Nil;
        }

        /// <summary>Compiles a method, and returns the address of its machine code.</summary>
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
            if (takes.Length == 0)
                return true;
            return takes.Length == 1 && (takes[0] == typeof(float) || takes[0] == typeof(double));
        }

        /// <summary>
        /// Returns the stub for a key, and has <paramref name="write"/> write its code if it is new.
        /// </summary>
        static T Make<T>(string key, Action<ILGenerator> write)
            where T : class
        {
            if (made.TryGetValue(key, out Delegate stub))
                return stub as T;

            // The delegate is closed over an unused first argument, since .NET calls such a one without
            // shuffling the others.
            var takes = new List<Type> { typeof(object) };
            takes.AddRange(ParametersOf(typeof(T).GetMethod("Invoke")));
            var method = new DynamicMethod(
                typeof(T).Name,
                typeof(void),
                takes.ToArray(),
                typeof(Stubs).Module,
                skipVisibility: true
            );
            write(method.GetILGenerator());

            stub = method.CreateDelegate(typeof(T), target: made);
            made[key] = stub;
            return stub as T;
        }

        internal static UpdateLoop LoopFor(MethodInfo method) =>
            LoopFor(method.ReturnType, ParametersOf(method));

        internal static UpdateLoop LoopFor(Type result, params Type[] takes)
        {
            string key = "loop " + result + string.Join<Type>(",", takes);
            return Make<UpdateLoop>(key, code => WriteLoop(code, result, takes));
        }

        static void WriteLoop(ILGenerator code, Type result, Type[] takes)
        {
            // The positions of UpdateLoop's parameters, after the unused one.
            const byte Slots = 1;
            const byte Roster = 2;
            const byte End = 3;
            const byte Method = 4;
            const byte Dt = 5;
            LocalBuilder slot = code.DeclareLocal(typeof(int));
            Label body = code.DefineLabel();
            Label test = code.DefineLabel();
            code.Emit(OpCodes.Br, test);

            // Read the next entry of the roster, and move past it.
            code.MarkLabel(body);
            code.Emit(OpCodes.Ldarg_S, Roster);
            code.Emit(OpCodes.Ldind_I4);
            code.Emit(OpCodes.Stloc, slot);
            code.Emit(OpCodes.Ldarg_S, Roster);
            code.Emit(OpCodes.Ldc_I4_4);
            code.Emit(OpCodes.Add);
            code.Emit(OpCodes.Starg_S, Roster);

            // Pass over an entry that has Protocol.RosterSkipBit. That is the sign bit, which Mono tests
            // more quickly than it compares with a large constant.
            code.Emit(OpCodes.Ldloc, slot);
            code.Emit(OpCodes.Ldc_I4_0);
            code.Emit(OpCodes.Blt, test);

            // Tell the runtime which instance is running, and how far the loop has come.
            LoadAddress(code, Engine.Shared->Instance);
            code.Emit(OpCodes.Ldloc, slot);
            code.Emit(OpCodes.Stind_I4);
            LoadAddress(code, &Engine.Shared->RosterCursor);
            code.Emit(OpCodes.Ldarg_S, Roster);
            code.Emit(OpCodes.Stind_I);

            // Call the method on that instance.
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
                TakeResultOfUpdate(code, result);

            code.MarkLabel(test);
            code.Emit(OpCodes.Ldarg_S, Roster);
            code.Emit(OpCodes.Ldarg_S, End);
            code.Emit(OpCodes.Blt_Un, body);
            code.Emit(OpCodes.Ret);
        }

        /// <summary>A task is watched for its exception, and any other result is dropped.</summary>
        static void TakeResultOfUpdate(ILGenerator code, Type result)
        {
            MethodInfo asTask = GameThreadQueue.AsTaskMethodOf(result);
            if (asTask != null)
            {
                LocalBuilder valueTask = code.DeclareLocal(result);
                code.Emit(OpCodes.Stloc, valueTask);
                code.Emit(OpCodes.Ldloca, valueTask);
                code.Emit(OpCodes.Call, asTask);
            }
            else if (!typeof(Task).IsAssignableFrom(result))
            {
                code.Emit(OpCodes.Pop);
                return;
            }
            code.Emit(
                OpCodes.Call,
                typeof(GameThreadQueue).GetMethod(nameof(GameThreadQueue.ObserveUpdate), Members.Static)
            );
        }

        /// <summary>
        /// For a signature whose types all have a <see cref="KindOf"/>, and arguments of just those kinds.
        /// </summary>
        internal static CallStub CallFor(bool isStatic, Type result, params Type[] takes)
        {
            string key = (isStatic ? "static " : "") + result + string.Join<Type>(",", takes);
            return Make<CallStub>(key, code => WriteCall(code, isStatic, result, takes));
        }

        static void WriteCall(ILGenerator code, bool isStatic, Type result, Type[] takes)
        {
            // The positions of CallStub's parameters, after the unused one.
            const byte Target = 1;
            const byte Method = 2;
            const byte Arguments = 3;
            const byte Result = 4;

            // The place for the result waits on the stack, below the call's arguments.
            if (result != typeof(void))
                code.Emit(OpCodes.Ldarg_S, Result);
            if (!isStatic)
                code.Emit(OpCodes.Ldarg_S, Target);
            for (int i = 0; i < takes.Length; i++)
            {
                code.Emit(OpCodes.Ldarg_S, Arguments);
                LoadArgument(code, takes[i], i);
            }

            CallingConventions convention = isStatic
                ? CallingConventions.Standard
                : CallingConventions.HasThis;
            code.Emit(OpCodes.Ldarg_S, Method);
            code.EmitCalli(OpCodes.Calli, convention, result, takes, null);
            if (result != typeof(void))
                StoreResult(code, result);
            code.Emit(OpCodes.Ret);
        }

        static void LoadAddress(ILGenerator code, void* address)
        {
            code.Emit(OpCodes.Ldc_I8, (long)address);
            code.Emit(OpCodes.Conv_U);
        }

        /// <summary>Replaces the address of the arguments, which is on the stack, by one of them.</summary>
        static void LoadArgument(ILGenerator code, Type type, int position)
        {
            // A struct is read from the value's payload, and an object is made from the whole value.
            int offset = position * sizeof(Value) + (type.IsValueType ? Protocol.ValuePayloadOffset : 0);
            code.Emit(OpCodes.Ldc_I4, offset);
            code.Emit(OpCodes.Add);

            if (type == typeof(string))
            {
                CallIncoming(code, nameof(Incoming.ToText));
            }
            else if (type == typeof(Entity))
            {
                CallIncoming(code, nameof(Incoming.ToEntity));
            }
            else if (type == typeof(int))
            {
                code.Emit(OpCodes.Ldobj, typeof(long));
                code.Emit(OpCodes.Conv_I4);
            }
            else if (type == typeof(float))
            {
                code.Emit(OpCodes.Ldobj, typeof(double));
                code.Emit(OpCodes.Conv_R4);
            }
            else
            {
                code.Emit(OpCodes.Ldobj, type);
            }
        }

        static void CallIncoming(ILGenerator code, string name) =>
            code.Emit(OpCodes.Call, typeof(Incoming).GetMethod(name, Members.Static));

        /// <summary>Calls the overload of <c>Outgoing.Put</c> that takes the result.</summary>
        static void StoreResult(ILGenerator code, Type type)
        {
            Type passedAs = type;
            if (type == typeof(int))
            {
                code.Emit(OpCodes.Conv_I8);
                passedAs = typeof(long);
            }
            else if (type == typeof(float))
            {
                code.Emit(OpCodes.Conv_R8);
                passedAs = typeof(double);
            }
            else if (type == typeof(ulong))
            {
                passedAs = typeof(long);
            }
            else if (type == typeof(Entity))
            {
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
    }
}
