using System;

namespace Plait
{
    /// <summary>The values that an inspector offers for a number.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class RangeAttribute : Attribute
    {
        public RangeAttribute(double min, double max)
        {
            Min = min;
            Max = max;
        }

        public double Min { get; }
        public double Max { get; }
    }

    /// <summary>What an inspector says about a field.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string text)
        {
            Text = text;
        }

        public string Text { get; }
    }

    /// <summary>
    /// Marks a <c>ulong</c> as the id of an entity. A field of type <see cref="Entity"/> needs no mark.
    /// </summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class EntityIdAttribute : Attribute { }

    /// <summary>The title of a section of the inspector that begins with this field.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class HeaderAttribute : Attribute
    {
        public HeaderAttribute(string text)
        {
            Text = text;
        }

        public string Text { get; }
    }

    /// <summary>Has a member that is not public listed and saved as if it were.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class SerializeFieldAttribute : Attribute { }

    /// <summary>Keeps a member out of the inspector. It is still saved.</summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public sealed class HideInInspectorAttribute : Attribute { }

    /// <summary>
    /// A script's place in frames, phases and messages: lower is earlier, and the default is 0. Its
    /// subclasses inherit it.
    /// </summary>
    [AttributeUsage(AttributeTargets.Class)]
    public sealed class ExecutionOrderAttribute : Attribute
    {
        public ExecutionOrderAttribute(int order)
        {
            Order = order;
        }

        public int Order { get; }
    }

    /// <summary>
    /// An attribute that the engine has declared. Its subclasses are generated from the declarations.
    /// </summary>
    [AttributeUsage(AttributeTargets.Field | AttributeTargets.Property)]
    public abstract class EngineAttribute : Attribute
    {
        internal readonly string DeclaredName;
        internal readonly object[] DeclaredArguments;

        protected EngineAttribute(string name, params object[] arguments)
        {
            DeclaredName = name;
            // A lone null is taken for the array.
            DeclaredArguments = arguments ?? new object[] { null };
        }
    }
}
