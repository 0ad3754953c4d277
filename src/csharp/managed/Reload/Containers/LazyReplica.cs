using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A <c>Lazy</c> keeps its value, or else the function that is to make it.</summary>
    sealed class LazyReplica : Replica
    {
        const BindingFlags AnyInstance = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

        internal LazyReplica(Type type)
            : base(type) { }

        internal bool HasValue(object lazy) => (bool)Type.GetProperty("IsValueCreated").GetValue(lazy);

        /// <summary>Null if the value is made by its class's constructor.</summary>
        internal static object FactoryOf(object lazy) => Internals.Get(lazy, "factory");

        internal override void Write(GraphWriter graph, object value)
        {
            bool hasValue = HasValue(value);
            graph.Out.Write((bool)Type.GetProperty("IsValueFaulted", AnyInstance).GetValue(value));
            graph.Out.Write(hasValue);
            graph.Write(hasValue ? null : FactoryOf(value));

            graph.Out.Write(hasValue);
            if (hasValue)
                graph.Write(Internals.Get(value, "value"), Type.GenericTypeArguments[0]);
        }

        internal override object Make(GraphReader graph)
        {
            bool hasFailed = graph.In.ReadBoolean();
            bool hasValue = graph.In.ReadBoolean();
            object factory = graph.Read();
            if (hasFailed)
                return new Loss("making its value had failed");
            if (factory is Loss)
                return factory;

            // One that no constructor has run on counts as having its value.
            if (hasValue)
                return Members.Allocate(Type);
            if (factory == null)
                return Activator.CreateInstance(Type);
            Type factoryType = typeof(Func<>).MakeGenericType(Type.GenericTypeArguments);
            return Type.GetConstructor(new[] { factoryType }).Invoke(new[] { factory });
        }

        internal override int? Fill(GraphReader graph, object value)
        {
            bool hasValue = graph.In.ReadBoolean();
            if (hasValue)
                Internals.Field(Type, "value").SetValue(value, graph.ReadItem(Type.GenericTypeArguments[0]));
            return null;
        }
    }
}
