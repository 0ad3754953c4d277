using System;
using System.Reflection;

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

        readonly ParameterInfo[] parameters;
        readonly Type[] types;

        /// <summary>
        /// The kind of value that a stub reads for each parameter, or null if no stub can call the method.
        /// </summary>
        readonly ValueKind[] kinds;
        CallStub stub;
        IntPtr code;

        internal Invoker(MethodBase method)
        {
            Method = method;
            Result = (method as MethodInfo)?.ReturnType ?? typeof(void);
            AsTask = GameThreadQueue.AsTaskMethodOf(Result);
            parameters = method.GetParameters();
            types = Stubs.ParametersOf(method);
            kinds = Array.ConvertAll(types, Stubs.KindOf);

            bool canPassArguments = Array.IndexOf(kinds, ValueKind.Nil) < 0;
            bool canPassResult = Result == typeof(void) || Stubs.KindOf(Result) != ValueKind.Nil;
            if (!canPassArguments || !canPassResult)
                kinds = null;
        }

        /// <summary>Whether <see cref="Call"/> can take these arguments.</summary>
        internal bool TakesDirectly(Value* arguments, int count)
        {
            if (kinds == null || kinds.Length != count)
                return false;
            for (int i = 0; i < count; i++)
            {
                Value* argument = arguments + i;
                // An int may stand for an entity.
                if (
                    argument->Kind != kinds[i]
                    && !(argument->Kind == ValueKind.Int && kinds[i] == ValueKind.Entity)
                )
                    return false;
                // A number that is too large for an int is left to the slow path, which refuses it.
                if (
                    kinds[i] == ValueKind.Int
                    && argument->Bits != (int)argument->Bits
                    && types[i] == typeof(int)
                )
                    return false;
            }
            return true;
        }

        /// <summary>Returns the result, which is on the scratch stack, or null if there is none.</summary>
        internal Value* Call(object target, Value* arguments)
        {
            if (stub == null)
            {
                code = Stubs.AddressOf(Method);
                stub = Stubs.CallFor(Method.IsStatic, Result, types);
            }
            Value* result = ReferenceEquals(Result, typeof(void)) ? null : Scratch.Values(1);
            stub(target, code, (IntPtr)arguments, (IntPtr)result);
            return result;
        }

        /// <summary>Converts the arguments, gathers a <c>params</c> array and fills in defaults.</summary>
        internal object[] Fit(object[] given)
        {
            bool variadic =
                parameters.Length > 0
                && parameters[parameters.Length - 1].IsDefined(typeof(ParamArrayAttribute), inherit: false);
            int fixedCount = variadic ? parameters.Length - 1 : parameters.Length;

            bool tooMany = given.Length > fixedCount && !variadic;
            bool tooFew = given.Length < fixedCount && !parameters[given.Length].IsOptional;
            if (tooMany || tooFew)
            {
                string noun = given.Length == 1 ? " argument" : " arguments";
                throw Conversion.Refusal(Signature() + " cannot take " + given.Length + noun);
            }

            var fitted = new object[parameters.Length];
            for (int i = 0; i < fixedCount; i++)
                fitted[i] = i < given.Length ? Fit(i, types[i], given[i]) : Type.Missing;
            if (variadic)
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
