using System;

namespace Plait.Hosting
{
    /// <summary>
    /// A weak reference refers to the copy of its target, for as long as something else does.
    /// </summary>
    sealed class WeakReferenceReplica : Replica
    {
        internal WeakReferenceReplica(Type type)
            : base(type) { }

        Type TargetType => Type.IsGenericType ? Type.GenericTypeArguments[0] : typeof(object);

        internal override void Write(GraphWriter graph, object value)
        {
            var target = new object[] { (value as WeakReference)?.Target };
            if (Type.IsGenericType)
                Type.GetMethod("TryGetTarget").Invoke(value, target);
            graph.Write(target[0]);
        }

        internal override object Make(GraphReader graph) =>
            Type.GetConstructor(new[] { TargetType }).Invoke(new object[] { null });

        internal override int? Fill(GraphReader graph, object value)
        {
            string setter = Type.IsGenericType ? "SetTarget" : "set_Target";
            Type.GetMethod(setter).Invoke(value, new[] { graph.ReadItem(TargetType) });
            return null;
        }
    }

    /// <summary>
    /// A <c>BlockingCollection</c> gets new semaphores around the copy of the collection inside it.
    /// </summary>
    sealed class BlockingCollectionReplica : Replica
    {
        internal BlockingCollectionReplica(Type type)
            : base(type) { }

        internal override void Write(GraphWriter graph, object value)
        {
            bool isDisposed = (bool)Internals.Get(value, "isDisposed");
            graph.Write(Internals.Get(value, "collection"));
            graph.Out.Write((int)Internals.Get(value, "boundedCapacity"));
            graph.Out.Write(isDisposed || (bool)Type.GetProperty("IsAddingCompleted").GetValue(value));
        }

        internal override object Make(GraphReader graph) => Activator.CreateInstance(Type);

        internal override int? Fill(GraphReader graph, object value)
        {
            object inner = graph.Read();
            int capacity = graph.In.ReadInt32();
            bool isComplete = graph.In.ReadBoolean();
            if (inner is Loss loss)
            {
                graph.NoteReset(loss);
                return null;
            }

            // The constructor counts the items, so this runs after they have been inserted.
            object[] arguments = capacity < 0 ? new[] { inner } : new[] { inner, capacity };
            graph.Objects.WhenComplete(() =>
            {
                Internals.Transplant(Activator.CreateInstance(Type, arguments), value);
                if (isComplete)
                    Type.GetMethod("CompleteAdding").Invoke(value, null);
            });
            return null;
        }
    }
}
