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
    /// <paramref name="end"/>, with the engine's values for arguments.
    /// </summary>
    delegate void RosterLoop(Entity[] slots, IntPtr roster, IntPtr end, IntPtr method, IntPtr arguments);

    /// <summary>
    /// Calls a method with the engine's values for arguments, and stores its result as one unless
    /// <paramref name="result"/> is null. If it cannot take those arguments, it only returns false.
    /// </summary>
    delegate bool CallStub(object target, IntPtr method, IntPtr arguments, int count, IntPtr result);

    /// <summary>Stores something as a value of the engine.</summary>
    delegate void StoreStub<T>(IntPtr to, T value);

    /// <summary>
    /// Code made at run time to call scripts with no boxing. It calls by address, so one stub serves every
    /// method of a signature, and the script's method is never inlined into it, which would lose its place in
    /// a stack trace.
    /// </summary>
    static unsafe class Stubs
    {
        static readonly Dictionary<string, Delegate> made = new Dictionary<string, Delegate>();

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
            MethodInfo invoke = typeof(T).GetMethod("Invoke");
            var takes = new List<Type> { typeof(object) };
            takes.AddRange(ParametersOf(invoke));
            var method = new DynamicMethod(
                typeof(T).Name,
                invoke.ReturnType,
                takes.ToArray(),
                typeof(Stubs).Module,
                skipVisibility: true
            );
            write(method.GetILGenerator());

            stub = method.CreateDelegate(typeof(T), target: made);
            made[key] = stub;
            return stub as T;
        }

        /// <summary>The arguments must be ones that the <see cref="StubParameter"/>s accept.</summary>
        internal static RosterLoop LoopFor(Type result, params Type[] takes)
        {
            string key = "loop " + result + string.Join<Type>(",", takes);
            return Make<RosterLoop>(key, code => WriteLoop(code, result, takes));
        }

        static void WriteLoop(ILGenerator code, Type result, Type[] takes)
        {
            // The positions of RosterLoop's parameters, after the unused one.
            const byte Slots = 1;
            const byte Roster = 2;
            const byte End = 3;
            const byte Method = 4;
            const byte Arguments = 5;

            // No method can change what it gets by value, so that is read only once.
            var arguments = new LocalBuilder[takes.Length];
            for (int i = 0; i < takes.Length; i++)
            {
                if (takes[i].IsByRef)
                    continue;
                arguments[i] = code.DeclareLocal(takes[i]);
                LoadArgument(code, Arguments, i, takes[i]);
                code.Emit(OpCodes.Stloc, arguments[i]);
            }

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
            for (int i = 0; i < takes.Length; i++)
            {
                if (arguments[i] != null)
                    code.Emit(OpCodes.Ldloc, arguments[i]);
                else
                    LoadArgument(code, Arguments, i, takes[i]);
            }
            code.Emit(OpCodes.Ldarg_S, Method);
            code.EmitCalli(OpCodes.Calli, CallingConventions.HasThis, result, takes, null);
            if (result != typeof(void))
                TakeResultInLoop(code, result);

            code.MarkLabel(test);
            code.Emit(OpCodes.Ldarg_S, Roster);
            code.Emit(OpCodes.Ldarg_S, End);
            code.Emit(OpCodes.Blt_Un, body);
            code.Emit(OpCodes.Ret);
        }

        /// <summary>A task is watched for its exception, and any other result is dropped.</summary>
        static void TakeResultInLoop(ILGenerator code, Type result)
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
            Call(code, typeof(GameThreadQueue), nameof(GameThreadQueue.ObserveInRoster));
        }

        /// <summary>For a method whose result, if any, <see cref="StubResult.CanStore"/>.</summary>
        internal static CallStub CallFor(bool isStatic, Type result, StubParameter[] takes)
        {
            string key = (isStatic ? "static " : "") + result + string.Join(",", takes);
            return Make<CallStub>(key, code => WriteCall(code, isStatic, result, takes));
        }

        static void WriteCall(ILGenerator code, bool isStatic, Type result, StubParameter[] takes)
        {
            // The positions of CallStub's parameters, after the unused one.
            const byte Target = 1;
            const byte Method = 2;
            const byte Arguments = 3;
            const byte Count = 4;
            const byte Result = 5;

            Label refuse = code.DefineLabel();
            code.Emit(OpCodes.Ldarg_S, Count);
            code.Emit(OpCodes.Ldc_I4, takes.Length);
            code.Emit(OpCodes.Bne_Un, refuse);
            for (int i = 0; i < takes.Length; i++)
                takes[i].WriteTest(code, () => LoadValueAddress(code, Arguments, i), refuse);

            Type[] types = Array.ConvertAll(takes, parameter => parameter.Type);
            if (!isStatic)
                code.Emit(OpCodes.Ldarg_S, Target);
            for (int i = 0; i < types.Length; i++)
                LoadArgument(code, Arguments, i, types[i]);
            var convention = isStatic ? CallingConventions.Standard : CallingConventions.HasThis;
            code.Emit(OpCodes.Ldarg_S, Method);
            code.EmitCalli(OpCodes.Calli, convention, result, types, null);

            if (result != typeof(void))
            {
                LocalBuilder returned = code.DeclareLocal(result);
                Label done = code.DefineLabel();
                code.Emit(OpCodes.Stloc, returned);
                code.Emit(OpCodes.Ldarg_S, Result);
                code.Emit(OpCodes.Brfalse, done);
                code.Emit(OpCodes.Ldarg_S, Result);
                code.Emit(OpCodes.Ldloc, returned);
                StubResult.Store(code, result);
                code.MarkLabel(done);
            }
            code.Emit(OpCodes.Ldc_I4_1);
            code.Emit(OpCodes.Ret);

            code.MarkLabel(refuse);
            code.Emit(OpCodes.Ldc_I4_0);
            code.Emit(OpCodes.Ret);
        }

        /// <summary>It boxes only a value that no stub <see cref="StubResult.CanStore"/>.</summary>
        internal static StoreStub<T> StoreFor<T>() =>
            Make<StoreStub<T>>(
                "store " + typeof(T).TypeHandle.Value,
                code =>
                {
                    code.Emit(OpCodes.Ldarg_1);
                    code.Emit(OpCodes.Ldarg_2);
                    StubResult.Store(code, typeof(T));
                    code.Emit(OpCodes.Ret);
                }
            );

        static void LoadAddress(ILGenerator code, void* address)
        {
            code.Emit(OpCodes.Ldc_I8, (long)address);
            code.Emit(OpCodes.Conv_U);
        }

        /// <summary>The stub's parameter <paramref name="list"/> leads to the values.</summary>
        static void LoadValueAddress(ILGenerator code, byte list, int position)
        {
            code.Emit(OpCodes.Ldarg_S, list);
            code.Emit(OpCodes.Ldc_I4, position * sizeof(Value));
            code.Emit(OpCodes.Add);
        }

        static void LoadArgument(ILGenerator code, byte list, int position, Type type)
        {
            LoadValueAddress(code, list, position);
            if (!type.IsByRef)
            {
                StubParameter.Load(code, type);
                return;
            }

            // An `in` or `ref` parameter gets a copy, since the next call may get the same value.
            LocalBuilder copy = code.DeclareLocal(type.GetElementType());
            StubParameter.Load(code, type.GetElementType());
            code.Emit(OpCodes.Stloc, copy);
            code.Emit(OpCodes.Ldloca, copy);
        }

        internal static void Call(ILGenerator code, Type owner, string staticMethod) =>
            code.Emit(OpCodes.Call, owner.GetMethod(staticMethod, Members.Static));
    }
}
