using System;
using System.Text.RegularExpressions;

namespace Plait.Hosting
{
    /// <summary>A regular expression is parsed again.</summary>
    sealed class RegexReplica : Replica
    {
        internal RegexReplica(Type type)
            : base(type) { }

        /// <summary>The pattern and the options.</summary>
        internal static string Describe(object value) => value + " " + ((Regex)value).Options;

        internal override void Write(GraphWriter graph, object value)
        {
            var regex = (Regex)value;
            graph.Write(regex.ToString());
            graph.Out.Write((int)regex.Options);
            graph.Out.Write(regex.MatchTimeout.Ticks);
        }

        internal override object Make(GraphReader graph)
        {
            var pattern = (string)graph.Read();
            var options = (RegexOptions)graph.In.ReadInt32();
            return new Regex(pattern, options, new TimeSpan(graph.In.ReadInt64()));
        }
    }
}
