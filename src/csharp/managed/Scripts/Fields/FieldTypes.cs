using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>What an inspector makes of a C# type.</summary>
    static class FieldTypes
    {
        /// <summary>
        /// The name that a declaration has for a type, or null if its values cannot be passed to the engine.
        /// </summary>
        internal static string DeclaredName(Type type, int depth = 0)
        {
            // A record may hold itself, as a tree's node does.
            const int EnoughDepth = 4;
            if (depth > EnoughDepth || type == typeof(object))
                return "any";
            if (Nullable.GetUnderlyingType(type) != null)
                return DeclaredName(Nullable.GetUnderlyingType(type), depth) == null ? null : "any";
            if (type.IsEnum || EngineTypes.NumberOf(type) != 0)
                return type.Name;
            if (type == typeof(char))
                return "string";
            if (Conversion.IsNumber(type))
                return Conversion.IsFloat(type) ? "float" : "int";
            if (typeof(Entity).IsAssignableFrom(type))
                return "entity";
            if (StubParameter.KindOf(type) != ValueKind.Nil)
                return StubParameter.KindOf(type).ToString().ToLowerInvariant();
            return DeclaredContainer(type, depth);
        }

        /// <summary>
        /// "list" or "map" if a type is one and all that it holds can be passed; else null.
        /// </summary>
        static string DeclaredContainer(Type type, int depth)
        {
            Type element = ElementOf(type);
            Type[] parts = element != null ? new[] { element } : Conversion.PairOf(type);
            if (parts == null && Conversion.IsRecord(type))
                parts = Array.ConvertAll(Conversion.RecordFields(type), field => field.FieldType);
            if (parts == null || Array.Exists(parts, part => DeclaredName(part, depth + 1) == null))
                return null;
            return element != null ? "list" : "map";
        }

        /// <summary>Null for a type that is no list to the engine.</summary>
        internal static Type ElementOf(Type type) =>
            EngineTypes.IsFixedArray(type) ? Structs.ItemTypeOf(type) : Conversion.ElementOf(type);

        /// <summary>What a list of this type gets when the engine asks for a default item.</summary>
        internal static object NewItem(Type type)
        {
            if (type == typeof(string))
                return "";
            if (type == typeof(Quaternion))
                return Quaternion.Identity;
            if (type.IsValueType || EngineTypes.NumberOf(type) != 0)
                return Members.ZeroOf(type);

            bool isContainer =
                Conversion.ElementOf(type) != null
                || Conversion.PairOf(type) != null
                || Conversion.IsRecord(type);
            // An empty list converts to any of those.
            return isContainer ? Conversion.To(type, new List<object>()) : null;
        }
    }
}
