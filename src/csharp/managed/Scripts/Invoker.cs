using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// Calls one method: through a stub when the arguments are as it takes them, else by reflection.
    /// </summary>
    sealed unsafe class Invoker
    {
        internal readonly MethodBase Method;
        internal readonly Type Result;

        /// <summary>What makes a task of the result, if that is a <c>ValueTask</c>.</summary>
        internal readonly MethodInfo AsTask;

        /// <summary>Whether a stub can take its result, or it has none.</summary>
        internal readonly bool HasPlainResult;
        internal readonly bool HasResult;

        // How many arguments it takes.
        internal readonly int Fewest;
        internal readonly int Most;

        readonly ParameterInfo[] parameters;
        readonly Type[] types;
        readonly StubParameter[] stubParameters;
        CallStub stub;
        RosterLoop loop;
        IntPtr code;

        internal Invoker(MethodBase method, bool hasOverloads = false)
        {
            Method = method;
            Result = (method as MethodInfo)?.ReturnType ?? typeof(void);
            AsTask = GameThreadQueue.AsTaskMethodOf(Result);
            HasResult = Result != typeof(void);
            HasPlainResult = !HasResult || StubResult.CanStore(Result);

            parameters = method.GetParameters();
            types = Stubs.ParametersOf(method);
            stubParameters = Array.ConvertAll(types, type => new StubParameter(type, !hasOverloads));

            bool isVariadic =
                parameters.Length > 0
                && types[types.Length - 1].IsArray
                && parameters[types.Length - 1].IsDefined(typeof(ParamArrayAttribute), inherit: false);
            Most = isVariadic ? int.MaxValue : parameters.Length;
            Fewest = FixedCount;
            while (Fewest > 0 && parameters[Fewest - 1].IsOptional)
                Fewest--;
        }

        bool IsVariadic => Most == int.MaxValue;

        /// <summary>The number of its parameters, without a <c>params</c> array.</summary>
        int FixedCount => IsVariadic ? parameters.Length - 1 : parameters.Length;

        internal bool ReturnsTask => AsTask != null || typeof(Task).IsAssignableFrom(Result);

        /// <summary>Whether a stub can pass these arguments.</summary>
        internal bool TakesDirectly(Value* arguments, int count)
        {
            if (stubParameters.Length != count)
                return false;
            for (int i = 0; i < count; i++)
            {
                if (!stubParameters[i].Accepts(arguments + i))
                    return false;
            }
            return true;
        }

        /// <summary>
        /// For a method that <see cref="HasPlainResult"/>, which is dropped if <paramref name="result"/> is
        /// null.
        /// </summary>
        internal void Call(object target, Value* arguments, Value* result)
        {
            if (stub == null)
            {
                code = Stubs.AddressOf(Method);
                stub = StubFor(Method.IsStatic);
            }
            stub(target, code, (IntPtr)arguments, types.Length, (IntPtr)result);
        }

        /// <summary>The stub for any method that has this one's parameters and result.</summary>
        internal CallStub StubFor(bool isStatic) => Stubs.CallFor(isStatic, Result, stubParameters);

        internal bool HasSignatureOf(MethodInfo other) =>
            other.ReturnType == Result
            && ((IStructuralEquatable)types).Equals(
                Stubs.ParametersOf(other),
                EqualityComparer<object>.Default
            );

        /// <summary>Calls it on the instance in each slot of a roster.</summary>
        internal void CallEach(uint* roster, long count, Value* arguments)
        {
            if (loop == null)
            {
                code = Stubs.AddressOf(Method);
                loop = Stubs.LoopFor(Result, types);
            }
            loop(Instances.Slots, (IntPtr)roster, (IntPtr)(roster + count), code, (IntPtr)arguments);
        }

        /// <summary>Converts the arguments, gathers a <c>params</c> array and fills in defaults.</summary>
        internal object[] Fit(object[] given)
        {
            int fixedCount = FixedCount;
            if (given.Length < Fewest || given.Length > Most)
            {
                string noun = given.Length == 1 ? " argument" : " arguments";
                throw Conversion.Refusal(Signature() + " cannot take " + given.Length + noun);
            }

            var fitted = new object[parameters.Length];
            for (int i = 0; i < fixedCount; i++)
                fitted[i] = i < given.Length ? Fit(i, types[i], given[i]) : Type.Missing;
            if (IsVariadic)
                fitted[fixedCount] = GatherRest(given, fixedCount);
            return fitted;
        }

        Array GatherRest(object[] given, int fixedCount)
        {
            Type element = types[fixedCount].GetElementType();
            Array rest = Array.CreateInstance(element, Math.Max(given.Length - fixedCount, 0));
            for (int i = 0; i < rest.Length; i++)
            {
                int position = fixedCount + i;
                rest.SetValue(Fit(position, element, given[position]), i);
            }
            return rest;
        }

        object Fit(int position, Type type, object value)
        {
            try
            {
                return Conversion.To(type.IsByRef ? type.GetElementType() : type, value);
            }
            catch (EngineException refusal)
            {
                throw Conversion.Refusal(
                    Signature() + ": argument " + (position + 1) + ": " + refusal.Message
                );
            }
        }

        string Signature()
        {
            string[] typeNames = Array.ConvertAll(types, Conversion.NameOf);
            return Members.SourceName(Method) + "(" + string.Join(", ", typeNames) + ")";
        }
    }
}
