using System;

namespace Plait.Hosting
{
    /// <summary>
    /// An object of the engine is carried as its id. The old code holds it until the new code has taken hold.
    /// </summary>
    sealed class EngineObjectReplica : Replica
    {
        internal EngineObjectReplica(Type type)
            : base(type) { }

        internal override void Write(GraphWriter graph, object value) =>
            graph.Out.Write(((EngineObject)value).hold?.Id ?? 0);

        internal override object Make(GraphReader graph)
        {
            try
            {
                return EngineObjects.Import(graph.In.ReadUInt64());
            }
            catch (EngineException)
            {
                // Nothing holds what is only in the snapshot of a stranded instance.
                return new Loss("the engine has taken its object back");
            }
        }
    }
}
