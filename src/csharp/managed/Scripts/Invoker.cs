using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Calls one method: through a stub when the arguments are as it takes them, else by reflection.</summary>
    sealed unsafe class Invoker
    {
        internal readonly MethodBase Method;
        internal readonly Type Result;

        readonly ParameterInfo[] parameters;
        readonly Type[] types;

        /// <summary>Null if no stub can call the method.</summary>
        readonly Kind[] kinds;
        CallStub stub;
        IntPtr code;

        internal Invoker(MethodBase method)
        {
            Method = method;
            Result = (method as MethodInfo)?.ReturnType ?? typeof(void);
            parameters = method.GetParameters();
            types = Stubs.ParametersOf(method);
            kinds = Array.ConvertAll(types, Stubs.KindOf);
            if (
                Array.IndexOf(kinds, Kind.Nil) >= 0
                || Result != typeof(void) && Stubs.KindOf(Result) == Kind.Nil
            )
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
                if (argument->Kind != kinds[i] && !(argument->Kind == Kind.Int && kinds[i] == Kind.Entity))
                    return false;
                if (kinds[i] == Kind.Int && argument->Bits != (int)argument->Bits && types[i] == typeof(int))
                    return false;
            }
            return true;
        }

        internal void Call(object target, Value* arguments, Request* reply)
        {
            if (stub == null)
            {
                code = Stubs.AddressOf(Method);
                stub = Stubs.CallFor(Method.IsStatic, Result, types);
            }
            Value* result = ReferenceEquals(Result, typeof(void)) ? null : Scratch.Values(1);
            stub(target, code, (IntPtr)arguments, (IntPtr)result);
            if (result == null)
                return;
            reply->Values = result;
            reply->Count = 1;
        }

        /// <summary>Converts the arguments, gathers a <c>params</c> array and fills in defaults.</summary>
        internal object[] Fit(object[] given)
        {
            bool variadic =
                parameters.Length > 0
                && parameters[parameters.Length - 1].IsDefined(typeof(ParamArrayAttribute), false);
            int fixedCount = parameters.Length - (variadic ? 1 : 0);
            if (
                given.Length > fixedCount && !variadic
                || given.Length < fixedCount && !parameters[given.Length].IsOptional
            )
                throw Conversion.Refusal(
                    Signature()
                        + " cannot take "
                        + given.Length
                        + " argument"
                        + (given.Length == 1 ? "" : "s")
                );
            var fitted = new object[parameters.Length];
            for (int i = 0; i < fixedCount; i++)
                fitted[i] = i < given.Length ? Fit(i, types[i], given[i]) : Type.Missing;
            if (variadic)
            {
                Type element = types[fixedCount].GetElementType();
                Array rest = Array.CreateInstance(element, Math.Max(given.Length - fixedCount, 0));
                for (int i = 0; i < rest.Length; i++)
                    rest.SetValue(Fit(fixedCount + i, element, given[fixedCount + i]), i);
                fitted[fixedCount] = rest;
            }
            return fitted;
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

        string Signature() =>
            Members.SourceName(Method)
            + "("
            + string.Join(", ", Array.ConvertAll(types, Conversion.NameOf))
            + ")";
    }
}
