using System;

namespace Plait.Hosting
{
    /// <summary>Stands for a value that could not be carried.</summary>
    sealed class Loss
    {
        /// <summary>The reason, as the warning gives it.</summary>
        internal readonly string Why;

        internal Loss(string why)
        {
            Why = why;
        }

        internal static Loss OfType(string name) => new Loss(name + " cannot be carried");

        internal static Loss OfFit(object value, Type type) =>
            new Loss("its " + NameOf(value?.GetType()) + " does not convert to " + NameOf(type));

        /// <summary>A short name for a type, as in <c>List&lt;Int32&gt;</c>.</summary>
        internal static string NameOf(Type type)
        {
            if (type == null)
                return "null";
            if (Members.IsGenerated(type))
                return Members.SourceName(type);
            if (!type.IsConstructedGenericType)
                return type.Name;
            string[] arguments = Array.ConvertAll(type.GenericTypeArguments, NameOf);
            return type.Name.Split('`')[0] + "<" + string.Join(", ", arguments) + ">";
        }
    }
}
