using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A list, a queue or a stack. Its items are in the order in which a loop gives them.</summary>
    sealed class SequenceShape : CollectionShape
    {
        /// <summary>The name of the method that adds to each.</summary>
        static readonly Dictionary<Type, string> Adders = new Dictionary<Type, string>
        {
            { typeof(List<>), "Add" },
            { typeof(Queue<>), "Enqueue" },
            { typeof(Stack<>), "Push" },
            { typeof(LinkedList<>), "AddLast" },
        };

        readonly Type element;
        readonly Type definition;
        readonly MethodInfo add;

        SequenceShape(Type type)
            : base(type)
        {
            element = type.GenericTypeArguments[0];
            definition = type.GetGenericTypeDefinition();
            add = type.GetMethod(Adders[definition], new[] { element });
            Contents = Contents.Items;
        }

        internal static IEnumerable<Type> LibraryTypes => Adders.Keys;

        internal static SequenceShape ForSequence(Type type) =>
            Adders.ContainsKey(TypeCatalog.DefinitionOf(type)) ? new SequenceShape(type) : null;

        internal override void Write(ValueWriter writer, object value)
        {
            if (ReferenceEquals(value.GetType(), Type) && TryWriteNumbers(writer.Graph, value, element))
                return;
            for (IEnumerator items = Enumerate(value); items.MoveNext(); )
                writer.Graph.AddItem(writer.ItemOf(items.Current, element));
        }

        internal override void Fill(ValueReader reader, WorldNode node, object value)
        {
            reader.Budget.SpendBytes((long)node.ItemCount * Storage.CachedSizeOf(element));
            var arguments = new object[1];
            for (int i = 0; i < node.ItemCount; i++)
            {
                // A loop gives a stack's top first.
                int index = definition == typeof(Stack<>) ? node.ItemCount - 1 - i : i;
                arguments[0] = reader.ReadOrZero(node.ItemAt(index), element, Type);
                add.Invoke(value, arguments);
            }
        }
    }
}
