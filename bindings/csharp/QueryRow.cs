using Plait.Hosting;

namespace Plait
{
    /// <summary>An entity that a query has found, and its component.</summary>
    public struct QueryRow<T1>
        where T1 : Component
    {
        internal static readonly QueryKind<QueryRow<T1>> Kind = new RowKind();

        public ulong Entity { get; private set; }

        public T1 First => VisitedComponents<T1>.Of(Entity);

        sealed class RowKind : QueryKind<QueryRow<T1>>
        {
            internal override QueryRow<T1> RowOf(ulong entity) => new QueryRow<T1> { Entity = entity };

            protected override ComponentSource[] FindSources() => new[] { ComponentKind<T1>.Source };
        }
    }

    /// <summary>The same with two components.</summary>
    public struct QueryRow<T1, T2>
        where T1 : Component
        where T2 : Component
    {
        internal static readonly QueryKind<QueryRow<T1, T2>> Kind = new RowKind();

        public ulong Entity { get; private set; }

        public T1 First => VisitedComponents<T1>.Of(Entity);

        public T2 Second => VisitedComponents<T2>.Of(Entity);

        sealed class RowKind : QueryKind<QueryRow<T1, T2>>
        {
            internal override QueryRow<T1, T2> RowOf(ulong entity) =>
                new QueryRow<T1, T2> { Entity = entity };

            protected override ComponentSource[] FindSources() =>
                new[] { ComponentKind<T1>.Source, ComponentKind<T2>.Source };
        }
    }

    /// <summary>The same with three components.</summary>
    public struct QueryRow<T1, T2, T3>
        where T1 : Component
        where T2 : Component
        where T3 : Component
    {
        internal static readonly QueryKind<QueryRow<T1, T2, T3>> Kind = new RowKind();

        public ulong Entity { get; private set; }

        public T1 First => VisitedComponents<T1>.Of(Entity);

        public T2 Second => VisitedComponents<T2>.Of(Entity);

        public T3 Third => VisitedComponents<T3>.Of(Entity);

        sealed class RowKind : QueryKind<QueryRow<T1, T2, T3>>
        {
            internal override QueryRow<T1, T2, T3> RowOf(ulong entity) =>
                new QueryRow<T1, T2, T3> { Entity = entity };

            protected override ComponentSource[] FindSources() =>
                new[] { ComponentKind<T1>.Source, ComponentKind<T2>.Source, ComponentKind<T3>.Source };
        }
    }

    /// <summary>The same with four components.</summary>
    public struct QueryRow<T1, T2, T3, T4>
        where T1 : Component
        where T2 : Component
        where T3 : Component
        where T4 : Component
    {
        internal static readonly QueryKind<QueryRow<T1, T2, T3, T4>> Kind = new RowKind();

        public ulong Entity { get; private set; }

        public T1 First => VisitedComponents<T1>.Of(Entity);

        public T2 Second => VisitedComponents<T2>.Of(Entity);

        public T3 Third => VisitedComponents<T3>.Of(Entity);

        public T4 Fourth => VisitedComponents<T4>.Of(Entity);

        sealed class RowKind : QueryKind<QueryRow<T1, T2, T3, T4>>
        {
            internal override QueryRow<T1, T2, T3, T4> RowOf(ulong entity) =>
                new QueryRow<T1, T2, T3, T4> { Entity = entity };

            protected override ComponentSource[] FindSources() =>
                new[]
                {
                    ComponentKind<T1>.Source,
                    ComponentKind<T2>.Source,
                    ComponentKind<T3>.Source,
                    ComponentKind<T4>.Source,
                };
        }
    }
}
