using System;
using System.Collections.Generic;
using System.Linq;

partial class Programs
{
    [Program]
    void Dispatch()
    {
        Shape[] shapes = { new Square(Pass(3)), new Cube(Pass(2)) };
        foreach (Shape shape in shapes)
            Show(shape + " " + shape.Area + " " + ((IComparable<Shape>)shape).CompareTo(shapes[0]));
        Show((shapes[0] is Cube) + " " + (shapes[1] as Square)?.Side);
    }

    abstract class Shape : IComparable<Shape>
    {
        internal abstract int Area { get; }

        int IComparable<Shape>.CompareTo(Shape other) => Area - other.Area;

        public override string ToString() => GetType().Name;
    }

    class Square : Shape
    {
        internal Square(int side)
        {
            Side = side;
        }

        internal int Side { get; }
        internal override int Area => Side * Side;
    }

    sealed class Cube : Square
    {
        internal Cube(int side)
            : base(side) { }

        internal override int Area => 6 * base.Area;

        public override string ToString() => "a " + base.ToString();
    }

    [Program]
    void Structs()
    {
        var counter = new Counter { Count = Pass(1) };
        Counter copy = counter;
        ICounter boxed = counter;
        counter.Bump();
        boxed.Bump();
        BumpTwice(ref copy);
        Counter sum = counter + copy + 4;
        Show(
            counter.Count
                + " "
                + copy.Count
                + " "
                + ((Counter)boxed).Count
                + " "
                + sum[2]
                + " "
                + sum.Equals(copy)
        );
    }

    interface ICounter
    {
        void Bump();
    }

    struct Counter : ICounter
    {
        internal int Count;

        public void Bump() => Count++;

        internal int this[int times] => Count * times;

        public static Counter operator +(Counter a, Counter b) => a.Count + b.Count;

        public static implicit operator Counter(int count) => new Counter { Count = count };
    }

    static void BumpTwice<T>(ref T counter)
        where T : ICounter
    {
        counter.Bump();
        counter.Bump();
    }

    [Program]
    void LargeStructs()
    {
        var pages = new List<Page> { default(Page) };
        Func<Page, int, Page> stamp = Stamp;
        pages.Add(stamp(pages[0], Pass(4)));
        Show(pages[0].Last + " " + pages[1].Last);
        Show(new Shelf<string>().Read("book", Pass(3)));
    }

    unsafe struct Book
    {
        internal fixed int Words[20000];
    }

    class Shelf<T>
    {
        internal virtual unsafe string Read(T title, int pages)
        {
            Book book;
            try
            {
                for (book.Words[19999] = 0; pages > 0; pages--)
                    book.Words[19999] += pages;
                return title + " " + book.Words[19999];
            }
            finally
            {
                Require(pages == 0);
            }
        }
    }

    [System.Runtime.InteropServices.StructLayout(System.Runtime.InteropServices.LayoutKind.Explicit)]
    struct Page
    {
        [System.Runtime.InteropServices.FieldOffset(9000)]
        internal int Last;
    }

    static Page Stamp(Page page, int times)
    {
        page.Last += times;
        return times == 0 ? page : Stamp(page, times - 1);
    }

    [Program]
    void Generics()
    {
        Registry<int>.Count = Pass(2);
        Registry<string>.Count = Pass(3);
        Show(
            Registry<int>.Count
                + " "
                + Registry<string>.Count
                + " "
                + Registry<long>.Count
                + " "
                + Registry<int>.Kind.Late
        );
        Show(Make<Counter>().Count + " " + Make<List<int>>().Count + " " + Nest<int>(3));
        IEnumerable<object> covariant = new List<string> { "a", "b" };
        ShowAll(covariant);
    }

    static class Registry<T>
    {
        internal enum Kind
        {
            Early,
            Late,
        }

        internal static int Count;
    }

    static T Make<T>()
        where T : new() => new T();

    static int Nest<T>(int depth) => depth == 0 ? typeof(T).ToString().Length : Nest<T[]>(depth - 1);

    [Program]
    void StaticConstructors()
    {
        Show(Tables.Squares[Pass(9)] + " " + Tables.Name + " " + Tables.Origin.Count);
        ShowFailure(() => Show(Broken.Value));
    }

    static class Tables
    {
        internal static readonly int[] Squares = Enumerable.Range(0, 10).Select(n => n * n).ToArray();
        internal static readonly Counter Origin = 5;
        internal static readonly string Name;

        static Tables()
        {
            try
            {
                Name = Squares[3].ToString();
            }
            finally
            {
                Name += "!";
            }
        }
    }

    static class Broken
    {
        internal static readonly int Value;

        static Broken()
        {
            Value = int.Parse("none");
        }
    }

    [Program]
    void DelegatesAndEvents()
    {
        Scored += OnScored;
        Scored += OnScoredVirtual;
        Scored += OnAnything;
        Action<int> lambda = points => Show("lambda " + points);
        Scored += lambda;
        Scored(Pass(1));
        Scored -= OnScored;
        Scored -= OnScoredVirtual;
        Scored -= lambda;
        Scored(Pass(2));
        Func<string> bound = new Cube(1).ToString,
            extension = "abc".Reverse().Count().ToString;
        Show(bound() + extension() + new Action<int>(OnScored).Equals(new Action<int>(OnScored)));
        Swap swap = SwapIn;
        var counter = new Counter();
        int old;
        swap(ref counter, out old, 7, 8);
        Show(old + " " + counter.Count);
    }

    event Action<int> Scored;
    delegate void Swap(ref Counter counter, out int old, params int[] parts);

    void OnScored(int points) => Show("method " + points);

    protected virtual void OnScoredVirtual(int points) => Show("virtual " + points);

    void OnAnything<T>(T value) => Show("generic " + value);

    void SwapIn(ref Counter counter, out int old, params int[] parts)
    {
        old = counter.Count;
        counter.Count = parts.Sum();
    }

    [Program]
    void Closures()
    {
        var actions = new List<Func<int>>();
        int shared = Pass(10);
        for (int i = 0; i < 3; i++)
        {
            int own = i;
            actions.Add(() => shared++ + own * 100 + i * 1000);
        }
        Func<int, Func<int, int>> add = a => b => a + b + shared;
        ShowAll(actions.Select(action => action()));
        Show(add(1)(2));
    }

    [Program]
    void Queries()
    {
        var words = new[] { "pear", "fig", "plum", "apple", "kiwi" };
        int least = Pass(3);
        var groups =
            from word in words
            where word.Length > least
            orderby word
            group word by word.Length into same
            select new { Length = same.Key, Words = string.Join("+", same) };
        ShowAll(groups);
        var prices = new SortedDictionary<string, int> { ["fig"] = Pass(2), ["kiwi"] = 5 };
        foreach (KeyValuePair<string, int> price in prices)
            Show($"{price.Key, -5}{price.Value:D3}");
        System.Linq.Expressions.Expression<Func<int, int>> tree = n => n * 2 + 1;
        Show(tree.Body);
    }
}
