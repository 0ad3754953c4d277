using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// An enum's value is saved as its name, and flags as their names with <c>", "</c> between them. One that
    /// has no name is an int. The library's own choice among equal members differs between the runtimes.
    /// </summary>
    sealed class EnumNames
    {
        const string Separator = ", ";

        readonly Type type;
        readonly bool isFlags;
        readonly Dictionary<string, long> numbers = new Dictionary<string, long>();

        /// <summary>The first member to be declared with each number.</summary>
        readonly Dictionary<long, string> names = new Dictionary<long, string>();

        internal EnumNames(Type type)
        {
            this.type = type;
            isFlags = Members.AttributeOf<FlagsAttribute>(type) != null;
            FieldInfo[] members = type.GetFields(Members.Static);
            Array.Sort(members, (a, b) => a.MetadataToken.CompareTo(b.MetadataToken));
            foreach (FieldInfo member in members)
            {
                long number = Conversion.NumberOf((Enum)member.GetValue(null));
                numbers[member.Name] = number;
                if (!names.ContainsKey(number))
                    names[number] = member.Name;
            }
        }

        internal WorldItem ItemOf(GraphBuilder graph, Enum value)
        {
            long number = Conversion.NumberOf(value);
            if (!names.TryGetValue(number, out string name) && isFlags)
                name = NameOfFlags(number);
            return name == null ? Items.Int(number) : graph.Text(name);
        }

        /// <summary>Null unless each of its bits has a name.</summary>
        string NameOfFlags(long number)
        {
            var parts = new List<string>();
            for (long left = number; left != 0; left &= left - 1)
            {
                if (!names.TryGetValue(left & -left, out string name))
                    return null;
                parts.Add(name);
            }
            return parts.Count == 0 ? null : string.Join(Separator, parts);
        }

        internal object ValueOf(long number) => Enum.ToObject(type, number);

        /// <summary>Null if a member is gone.</summary>
        internal object Parse(string text)
        {
            long whole = 0;
            foreach (string name in text.Split(new[] { Separator }, StringSplitOptions.None))
            {
                if (!numbers.TryGetValue(name, out long number))
                    return null;
                whole |= number;
            }
            return ValueOf(whole);
        }
    }
}
