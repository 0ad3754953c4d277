using System;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Names a method as its author knows it. A compiler calls what it generates <c>&lt;Origin&gt;suffix</c>,
    /// where the origin may be such a name too, or empty.
    /// </summary>
    static class SourceNames
    {
        /// <summary>Such as <c>Farm.Door.Open</c> or <c>Door.Open.lambda</c>.</summary>
        internal static string Of(MethodDefinition method)
        {
            TypeDefinition owner = method.DeclaringType;
            string name = method.Name;
            // The methods of a state machine or a closure may say nothing of where they were written.
            if (owner.IsGenerated() && OriginOf(owner.Name) != "" && OriginOf(name) == "")
                name = name.StartsWith("<>m__") && IsClosureOfMcs(owner) ? owner.Name + "Lambda" : owner.Name;

            while (owner.IsGenerated() && owner.IsNested)
                owner = owner.DeclaringType;
            return NameOf(owner) + "." + Spell(name, owner);
        }

        static bool IsClosureOfMcs(TypeDefinition type) => type.Name.Contains("c__AnonStorey");

        static string NameOf(TypeDefinition type)
        {
            string outer = type.IsNested ? NameOf(type.DeclaringType) : type.Namespace;
            return (outer == "" ? "" : outer + ".") + WithoutArity(type.Name);
        }

        static string WithoutArity(string name) => name.Split('`')[0];

        /// <summary>What is between the outermost angle brackets, if a name begins with one.</summary>
        static string OriginOf(string name)
        {
            int end = name.LastIndexOf('>');
            return name[0] == '<' && end > 0 ? name.Substring(1, end - 1) : "";
        }

        static string Spell(string name, TypeDefinition owner)
        {
            string origin = OriginOf(name);
            if (origin == "")
                return SpellMember(name, owner);

            string suffix = name.Substring(origin.Length + "<>".Length);
            if (suffix.StartsWith("g__", StringComparison.Ordinal))
                return Spell(origin, owner) + "." + suffix.Substring("g__".Length).Split('|')[0];
            bool isLambda =
                suffix.StartsWith("b__", StringComparison.Ordinal)
                || suffix.StartsWith("m__", StringComparison.Ordinal)
                || suffix.EndsWith("Lambda", StringComparison.Ordinal);
            return Spell(origin, owner) + (isLambda ? ".lambda" : "");
        }

        static string SpellMember(string name, TypeDefinition owner)
        {
            if (name == ".ctor" || name == ".cctor")
                return WithoutArity(owner.Name);
            foreach (PropertyDefinition property in owner.Properties)
            {
                if (property.GetMethod?.Name == name)
                    return property.Name + ".get";
                if (property.SetMethod?.Name == name)
                    return property.Name + ".set";
            }
            return name;
        }

        /// <summary>Whether a method only starts the state machine that has its code.</summary>
        internal static bool IsAsyncStub(MethodDefinition method) =>
            method.Body.Instructions.Any(AsyncMethods.IsStart);

        /// <summary>Whether the weaver has added it, around an event's handler or for a check.</summary>
        internal static bool IsAddedByWeaver(MethodDefinition method) =>
            method.Name.EndsWith("$Handler", StringComparison.Ordinal)
            || (method.Name.IndexOf('$') > 0 && !method.IsGenerated());
    }
}
