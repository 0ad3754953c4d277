using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>The components that a query asks for, and how its rows are made.</summary>
    abstract class QueryKind<TRow>
    {
        [NonSerialized]
        ComponentSource[] sources;

        internal ComponentSource[] Sources => sources ?? (sources = FindSources());

        protected abstract ComponentSource[] FindSources();

        internal abstract TRow RowOf(ulong entity);
    }

    /// <summary>
    /// One loop over the entities of a query. Its list comes from a pool. A loop that is abandoned keeps its
    /// list, which the collector then frees.
    /// </summary>
    unsafe struct QueryCursor
    {
        /// <summary>More loops than this are seldom inside each other.</summary>
        const int MostSpareLists = 8;

        static readonly Stack<EntityList> spareLists = new Stack<EntityList>();

        internal sealed class EntityList
        {
            internal ulong[] Entities = new ulong[64];

            /// <summary>
            /// Counts the loops that have ended, so that a copy of one cannot use the next.
            /// </summary>
            internal long Use;

            /// <summary>A snapshot may give a list that is in the pool back to its loop.</summary>
            internal bool IsSpare;
        }

        readonly EntityList list;
        readonly long use;
        readonly int count;
        int next;

        internal ulong Entity;

        internal QueryCursor(ComponentSource[] sources)
        {
            Engine.CheckGameThread();
            list = TakeSpareList() ?? new EntityList();
            use = list.Use;
            next = 0;
            Entity = Plait.Entity.NoID;

            while ((count = Fill(list.Entities, sources)) > list.Entities.Length)
                list.Entities = new ulong[count + count / 2];
        }

        /// <summary>A loop from a saved world.</summary>
        internal QueryCursor(ulong[] remaining, ulong current)
        {
            list = new EntityList { Entities = remaining };
            use = list.Use;
            count = remaining.Length;
            next = 0;
            Entity = current;
        }

        /// <summary>The entities that it has yet to look at.</summary>
        internal ulong[] Remaining()
        {
            var remaining = new ulong[list?.Use == use ? count - next : 0];
            for (int i = 0; i < remaining.Length; i++)
                remaining[i] = list.Entities[next + i];
            return remaining;
        }

        static EntityList TakeSpareList()
        {
            while (spareLists.Count > 0)
            {
                EntityList list = spareLists.Pop();
                if (list.IsSpare)
                {
                    list.IsSpare = false;
                    return list;
                }
            }
            return null;
        }

        /// <summary>Gives the number of the entities, even if they do not all fit.</summary>
        static int Fill(ulong[] entities, ComponentSource[] sources)
        {
            ulong* indices = stackalloc ulong[sources.Length];
            for (int i = 0; i < sources.Length; i++)
                indices[i] = (ulong)sources[i].Index();

            var components = new ComponentIndexSlice(indices, sources.Length);
            fixed (ulong* room = entities)
                return (int)
                    ObjectServices.ListEntities(components, new EntityPlaceSlice(room, entities.Length));
        }

        internal bool MoveNext(ComponentSource[] sources)
        {
            Engine.CheckGameThread();
            while (next < count && list.Use == use)
            {
                Entity = list.Entities[next];
                next++;
                if (HasAll(sources))
                    return true;
            }
            return false;
        }

        bool HasAll(ComponentSource[] sources)
        {
            foreach (ComponentSource source in sources)
            {
                if (source.Locate(Entity) == IntPtr.Zero)
                    return false;
            }
            return true;
        }

        internal void End()
        {
            if (list?.Use != use || !Engine.OnGameThread)
                return;
            list.Use++;
            list.IsSpare = true;
            if (spareLists.Count < MostSpareLists)
                spareLists.Push(list);
        }
    }

    /// <summary>
    /// The components that queries have handed out. Each entity keeps its own, so a script may hold on to
    /// one, and the next visit makes no garbage.
    /// </summary>
    static class VisitedComponents<T>
        where T : Component
    {
        const int FewestToPrune = 1024;

        static readonly Dictionary<ulong, T> byEntity = new Dictionary<ulong, T>();

        /// <summary>How many were left after the last pruning.</summary>
        static int keptCount;

        internal static T Of(ulong entity)
        {
            Engine.CheckGameThread();
            if (byEntity.TryGetValue(entity, out T component))
                return component;
            if (entity == Entity.NoID)
                return null;

            if (byEntity.Count >= Math.Max(FewestToPrune, 2 * keptCount))
                Prune();
            return byEntity[entity] = ComponentKind<T>.Make(entity);
        }

        /// <summary>Forgets the entities that no longer have the component.</summary>
        static void Prune()
        {
            foreach (ulong entity in new List<ulong>(byEntity.Keys))
            {
                if (!ComponentKind<T>.IsOn(entity))
                    byEntity.Remove(entity);
            }
            keptCount = byEntity.Count;
        }
    }
}
