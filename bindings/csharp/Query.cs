using System;
using System.Collections;
using System.Collections.Generic;
using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// Visits the entities that have some components: <c>foreach (var row in Query.With&lt;Body&gt;())</c>.
    /// </summary>
    public static class Query
    {
        public static Query<QueryRow<T1>> With<T1>()
            where T1 : Component => new Query<QueryRow<T1>>(QueryRow<T1>.Kind);

        public static Query<QueryRow<T1, T2>> With<T1, T2>()
            where T1 : Component
            where T2 : Component => new Query<QueryRow<T1, T2>>(QueryRow<T1, T2>.Kind);

        public static Query<QueryRow<T1, T2, T3>> With<T1, T2, T3>()
            where T1 : Component
            where T2 : Component
            where T3 : Component => new Query<QueryRow<T1, T2, T3>>(QueryRow<T1, T2, T3>.Kind);

        public static Query<QueryRow<T1, T2, T3, T4>> With<T1, T2, T3, T4>()
            where T1 : Component
            where T2 : Component
            where T3 : Component
            where T4 : Component => new Query<QueryRow<T1, T2, T3, T4>>(QueryRow<T1, T2, T3, T4>.Kind);
    }

    /// <summary>
    /// Each loop over it visits the entities that have the components as the loop begins, but for those that
    /// have lost one by their turn.
    /// </summary>
    public struct Query<TRow> : IEnumerable<TRow>
    {
        readonly QueryKind<TRow> kind;

        internal Query(QueryKind<TRow> kind)
        {
            this.kind = kind;
        }

        public Enumerator GetEnumerator() => new Enumerator(kind);

        IEnumerator<TRow> IEnumerable<TRow>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public struct Enumerator : IEnumerator<TRow>
        {
            readonly QueryKind<TRow> kind;
            QueryCursor cursor;

            internal Enumerator(QueryKind<TRow> kind)
            {
                this.kind = kind;
                cursor = new QueryCursor(kind.Sources);
            }

            public TRow Current => kind.RowOf(cursor.Entity);

            object IEnumerator.Current => Current;

            public bool MoveNext() => cursor.MoveNext(kind.Sources);

            public void Dispose() => cursor.End();

            void IEnumerator.Reset() => throw new NotSupportedException();
        }
    }
}
