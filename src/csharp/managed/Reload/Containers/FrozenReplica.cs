using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A frozen dictionary or set. The library picks a subclass to suit the keys, so one with plain keys is
    /// frozen as soon as it is reached. Other keys are not whole by then, and may refer back to it. So that
    /// one starts as an empty object of the general subclass, and is constructed later.
    /// </summary>
    sealed class FrozenReplica : Replica
    {
        readonly Type[] itemTypes;

        /// <summary>"Dictionary" or "Set".</summary>
        readonly string kind;

        FrozenReplica(Type type)
            : base(type)
        {
            itemTypes = type.GenericTypeArguments;
            kind = itemTypes.Length == 1 ? "Set" : "Dictionary";
        }

        internal static Replica For(Type type)
        {
            if (type.Namespace != "System.Collections.Frozen")
                return null;
            while (type != null && type.Name != "FrozenDictionary`2" && type.Name != "FrozenSet`1")
                type = type.BaseType;
            return type == null ? null : new FrozenReplica(type);
        }

        internal override void Write(GraphWriter graph, object value)
        {
            object comparer = Type.GetProperty("Comparer").GetValue(value);
            List<object> items = Entries.ItemsOf(value, itemTypes.Length);
            bool hasPlainKeys =
                itemTypes[0].IsPrimitive || itemTypes[0].IsEnum || itemTypes[0] == typeof(string);
            bool hasPlainComparer =
                TypeSchema.Of(comparer.GetType()).Fields.Length == 0 || comparer is StringComparer;

            graph.Out.Write(items.Count == 0 || (hasPlainKeys && hasPlainComparer));
            graph.Write(comparer);
            Entries.Write(graph, items, itemTypes);
        }

        internal override object Make(GraphReader graph)
        {
            bool freezesNow = graph.In.ReadBoolean();
            object source = NewSource(graph);
            List<object> items = Entries.Read(graph, itemTypes);
            if (freezesNow || items.Count == 0)
            {
                Insert(graph, source, items);
                return Freeze(source);
            }

            Type general = Type
                .Assembly.GetType(Type.Namespace + ".Default" + Type.Name)
                .MakeGenericType(itemTypes);
            object value = Members.Allocate(general);
            graph.Objects.WhenKeysAreFilled(
                value,
                _ =>
                {
                    Insert(graph, source, items);
                    general.GetConstructors(Members.Instance)[0].Invoke(value, new[] { source });
                }
            );
            return value;
        }

        /// <summary>An ordinary dictionary or set, with the comparer that comes next.</summary>
        object NewSource(GraphReader graph)
        {
            Type type = (kind == "Set" ? typeof(HashSet<>) : typeof(Dictionary<,>)).MakeGenericType(
                itemTypes
            );
            Type comparerType = typeof(IEqualityComparer<>).MakeGenericType(itemTypes[0]);
            return type.GetConstructor(new[] { comparerType }).Invoke(new[] { graph.ReadItem(comparerType) });
        }

        void Insert(GraphReader graph, object source, List<object> items)
        {
            MethodInfo add = kind == "Set" ? source.GetType().GetMethod("Add") : null;
            Entries.Insert(graph, source, items, itemTypes.Length, add);
        }

        /// <summary>Calls <c>source.ToFrozenSet(source.Comparer)</c>, or its like for a dictionary.</summary>
        object Freeze(object source)
        {
            MethodInfo[] methods = Type.Assembly.GetType(Type.Namespace + ".Frozen" + kind).GetMethods();
            MethodInfo freeze = Array.Find(
                methods,
                method => method.Name == "ToFrozen" + kind && method.GetParameters().Length == 2
            );
            object comparer = source.GetType().GetProperty("Comparer").GetValue(source);
            return freeze.MakeGenericMethod(itemTypes).Invoke(null, new[] { source, comparer });
        }
    }
}
