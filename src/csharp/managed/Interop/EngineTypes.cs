using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// The engine's structs, fixed arrays and classes that the bindings have. The tables are filled as the
    /// bindings are loaded, so any thread may read them afterwards.
    /// </summary>
    static class EngineTypes
    {
        // The generator has these names too.
        const string ListName = "$Types";
        const string ElementsSuffix = "$Elements";

        static readonly Dictionary<Type, uint> numbers = new Dictionary<Type, uint>();
        static readonly Dictionary<uint, Type> types = new Dictionary<uint, Type>();

        /// <summary>For each struct and fixed array.</summary>
        static readonly Dictionary<Type, Elements> values = new Dictionary<Type, Elements>();

        internal static void AddAllOf(Assembly bindings) =>
            bindings.GetType(ListName)?.GetMethod("AddAll").Invoke(null, null);

        /// <summary>A fixed array has no number.</summary>
        internal static void AddValue(uint number, Elements elements)
        {
            values[elements.Type] = elements;
            if (number != 0)
                Add(number, elements.Type);
        }

        internal static void AddClass(uint number, RuntimeTypeHandle type) =>
            Add(number, Type.GetTypeFromHandle(type));

        static void Add(uint number, Type type)
        {
            numbers[type] = number;
            types[number] = type;
        }

        /// <summary>The <c>plait_type_id</c> of a struct or a class of the engine, or else 0.</summary>
        internal static uint NumberOf(Type type) => numbers.TryGetValue(type, out uint number) ? number : 0;

        /// <summary>Null for a type that the engine has declared since the bindings were made.</summary>
        internal static Type TypeOf(uint number) => types.TryGetValue(number, out Type type) ? type : null;

        /// <summary>Null for anything but a struct or a fixed array of the engine.</summary>
        internal static Elements ElementsOf(Type type) =>
            values.TryGetValue(type, out Elements found) ? found : null;

        /// <summary>Null if the bindings have no layout of that name.</summary>
        internal static Elements ElementsNamed(string layout)
        {
            Type type = Assemblies.Bindings.GetType(layout + ElementsSuffix);
            return type == null ? null : (Elements)Activator.CreateInstance(type);
        }

        internal static bool IsStruct(Type type) => type.IsValueType && numbers.ContainsKey(type);

        internal static bool IsFixedArray(Type type) =>
            values.ContainsKey(type) && !numbers.ContainsKey(type);

        /// <summary>A struct by its declared name, which has no namespace; or null.</summary>
        internal static Type StructNamed(string name) =>
            new List<Type>(values.Keys).Find(type => type.Name == name && IsStruct(type));

        internal static string NameOf(uint number) => Incoming.Text(ObjectServices.NameOfType(number));

        internal static Exception Unknown(uint number) =>
            Conversion.Refusal(
                "C# has no type for a "
                    + NameOf(number)
                    + ", since no declaration had it when the scripts were last loaded"
            );
    }
}
