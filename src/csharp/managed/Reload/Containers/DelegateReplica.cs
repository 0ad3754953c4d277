using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>A delegate keeps those of its methods that the new code still has.</summary>
    sealed class DelegateReplica : Replica
    {
        internal DelegateReplica(Type type)
            : base(type) { }

        internal override void Write(GraphWriter graph, object value)
        {
            Delegate[] parts = ((Delegate)value).GetInvocationList();
            graph.Out.Write(parts.Length);
            foreach (Delegate part in parts)
            {
                bool isEmitted = TypeNames.IsEmitted(part.Method);
                graph.Out.Write(!isEmitted);
                if (isEmitted)
                {
                    graph.Reach.Mark(Traits.Reflects | Traits.Broken);
                    continue;
                }

                if (TypeSchema.Of(part.Method.DeclaringType).IsOfGame)
                    graph.Reach.Mark(Traits.HoldsGame);
                graph.WriteMethod(part.Method);
                graph.Write(part.Target);
            }
        }

        internal override object Make(GraphReader graph)
        {
            Delegate whole = null;
            Loss loss = null;
            for (int left = graph.In.ReadInt32(); left > 0; left--)
            {
                object part = graph.In.ReadBoolean() ? ReadPart(graph) : Loss.OfType("emitted code");
                whole = Delegate.Combine(whole, part as Delegate);
                loss = loss ?? part as Loss;
            }

            if (whole == null)
                return loss;
            if (loss != null)
                graph.NoteReset(loss);
            return whole;
        }

        object ReadPart(GraphReader graph)
        {
            MethodInfo method = graph.Types.ReadMethod();
            object target = graph.Read();
            if (target is Loss)
                return target;

            Delegate part = null;
            if (method != null && target == null)
                part = Delegate.CreateDelegate(Type, method, throwOnBindFailure: false);
            else if (method != null)
                part = Delegate.CreateDelegate(Type, target, method, throwOnBindFailure: false);
            return (object)part ?? new Loss("its method or lambda is gone or has changed");
        }
    }
}
