using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// An immutable dictionary or set, or the builder of one. Its keys may refer back to it, so it starts as
    /// an empty object, and later gets the fields of one that was built in the usual way.
    /// </summary>
    sealed class ImmutableReplica : Replica
    {
        static readonly string[] Names =
        {
            "ImmutableDictionary`2",
            "ImmutableHashSet`1",
            "ImmutableSortedDictionary`2",
            "ImmutableSortedSet`1",
        };

        /// <summary>The collection's class, which for a builder is not <see cref="Replica.Type"/>.</summary>
        readonly Type immutable;
        readonly Type[] itemTypes;

        /// <summary>
        /// The properties that say how keys are compared and, in a dictionary, how values are.
        /// </summary>
        readonly string[] comparers;

        ImmutableReplica(Type type, Type immutable)
            : base(type)
        {
            this.immutable = immutable;
            itemTypes = type.GenericTypeArguments;
            comparers =
                itemTypes.Length == 1 ? new[] { "KeyComparer" } : new[] { "KeyComparer", "ValueComparer" };
        }

        internal static Replica For(Type type)
        {
            Type definition = type.Name == "Builder" ? type.DeclaringType : type;
            if (!type.IsConstructedGenericType || Array.IndexOf(Names, definition?.Name) < 0)
                return null;
            return new ImmutableReplica(
                type,
                definition.GetGenericTypeDefinition().MakeGenericType(type.GenericTypeArguments)
            );
        }

        internal override void Write(GraphWriter graph, object value)
        {
            foreach (string comparer in comparers)
                graph.Write(Type.GetProperty(comparer).GetValue(value));
            graph.Write(Internals.Field(Type, "version")?.GetValue(value));
            Entries.Write(graph, Entries.ItemsOf(value, itemTypes.Length), itemTypes);
        }

        internal override object Make(GraphReader graph)
        {
            object value = Members.Allocate(Type);
            Internals.Transplant(Finish(NewBuilder()), value);
            return value;
        }

        object NewBuilder() =>
            immutable.GetMethod("ToBuilder").Invoke(immutable.GetField("Empty").GetValue(null), null);

        object Finish(object builder) =>
            Type == immutable ? builder.GetType().GetMethod("ToImmutable").Invoke(builder, null) : builder;

        internal override int? Fill(GraphReader graph, object value)
        {
            object builder = NewBuilder();
            foreach (string name in comparers)
            {
                PropertyInfo property = builder.GetType().GetProperty(name);
                object comparer = graph.ReadItem(property.PropertyType);
                if (comparer != null)
                    property.SetValue(builder, comparer);
            }

            object version = graph.Read();
            List<object> items = Entries.Read(graph, itemTypes);
            MethodInfo add = itemTypes.Length == 1 ? builder.GetType().GetMethod("Add", itemTypes) : null;
            graph.Objects.WhenKeysAreFilled(
                value,
                _ =>
                {
                    Entries.Insert(graph, builder, items, itemTypes.Length, add);
                    Internals.Transplant(Finish(builder), value);
                    Internals.Field(Type, "version")?.SetValue(value, version);
                }
            );
            return items.Count / itemTypes.Length;
        }
    }
}
