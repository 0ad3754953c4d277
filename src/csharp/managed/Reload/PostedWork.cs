using System;
using System.Collections.Generic;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// The part of a <see cref="Snapshot"/> that holds the callbacks which scripts have posted to the game's
    /// thread, themselves or through a <c>Progress</c>. The rest of that queue are awaits, which end.
    /// </summary>
    static class PostedWork
    {
        internal static void Save(GraphWriter graph)
        {
            List<GameThreadQueue.WorkItem> items = GameThreadQueue.Waiting();
            items.RemoveAll(item => Hooks.IsDetached(item.Owner) || !IsOfScript(item.Callback));
            graph.Out.Write(items.Count);
            foreach (GameThreadQueue.WorkItem item in items)
            {
                graph.Out.Write(Callable.NameOf(ShieldedCallback.Inside(item.Callback)));
                graph.Write(item.Owner);
                graph.Write(item.Callback);
                graph.Write(item.State);
            }
        }

        /// <summary>Whether a posted callback is a script's own, and not the rest of an await.</summary>
        internal static bool IsOfScript(Delegate callback)
        {
            Type owner = ShieldedCallback.Inside(callback).Method.DeclaringType;
            return owner != null && (Assemblies.IsScript(owner.Assembly) || owner.Name == "Progress`1");
        }

        internal static void Restore(GraphReader graph, List<Action> deferred)
        {
            for (int left = graph.In.ReadInt32(); left > 0; left--)
            {
                string name = graph.In.ReadString();
                var owner = graph.Read() as Entity;
                object callback = graph.Read();
                object state = graph.Read();
                deferred.Add(() =>
                {
                    bool hasOwner = (object)owner == null || owner.Attached;
                    Loss loss = graph.Damaged.LossOf(callback) ?? state as Loss;
                    if (loss == null && hasOwner)
                        GameThreadQueue.Post(owner, (SendOrPostCallback)callback, state);
                    else
                        graph.Resets.Add(
                            "a posted call of "
                                + name
                                + " ("
                                + (loss?.Why ?? "its instance has stopped")
                                + ")"
                        );
                });
            }
        }
    }
}
