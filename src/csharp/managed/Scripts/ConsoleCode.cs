using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Runs the code that the engine has asked to evaluate. src/csharp/compile/console makes an assembly of
    /// each text, with one static method that takes the instance.
    /// </summary>
    static class ConsoleCode
    {
        const string EntryName = "__Evaluate";

        static readonly List<MethodInfo> entries = new List<MethodInfo>();

        /// <summary>Gives the index by which <see cref="Run"/> knows the code.</summary>
        internal static uint Load(byte[] image, byte[] symbols)
        {
            Assemblies.Load(image, symbols.Length == 0 ? null : symbols, out _);
            Type[] types = Assemblies.Scripts[Assemblies.Scripts.Count - 1].GetTypes();
            entries.Add(EntryOf(Array.Find(types, type => EntryOf(type) != null)));
            return (uint)entries.Count - 1;
        }

        static MethodInfo EntryOf(Type type) => type.GetMethod(EntryName, Members.Static);

        /// <summary>The values are on the scratch stack.</summary>
        internal static ValueSlice Run(uint index, Entity instance)
        {
            object result = entries[(int)index].Invoke(null, new object[] { instance });
            // Code that has no value returns this type.
            if (ReferenceEquals(result, typeof(void)) || Callable.GoesOnByItself(result, instance))
                return default(ValueSlice);
            if (result != null && Conversion.IsTuple(result.GetType()))
                return Outgoing.Values(Conversion.TupleItems(result));

            try
            {
                return Outgoing.Values(new[] { result });
            }
            catch (EngineException) when (!(result is IEnumerable))
            {
                // A console has more use for the text of a date, say, than for a refusal.
                return Outgoing.Values(new[] { result.ToString() });
            }
        }
    }
}
