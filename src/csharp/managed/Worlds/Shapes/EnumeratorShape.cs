using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A loop over one of the library's collections. The runtimes' enumerators have different fields, so the
    /// node has only the collection, in <c>$of</c>, and in <c>$steps</c> how many items the loop has taken.
    /// That is -1 if the collection has changed under it. <c>$view</c> is <c>Keys</c> or <c>Values</c> for a
    /// loop over those, and <c>objects</c> for an array's enumerator that is not generic.
    /// </summary>
    sealed class EnumeratorShape : Shape
    {
        const int Stale = -1;
        const string Untyped = "objects";

        static readonly Type[] Collections =
        {
            typeof(Dictionary<,>),
            typeof(HashSet<>),
            typeof(LinkedList<>),
            typeof(List<>),
            typeof(Queue<>),
            typeof(Stack<>),
        };

        /// <summary>Those of arrays, on either runtime.</summary>
        static readonly string[] ArrayEnumerators =
        {
            "ArrayEnumerator",
            "InternalEnumerator`1",
            "SZArrayEnumerator",
            "SZGenericArrayEnumerator`1",
        };

        static readonly Func<object, object> Clone =
            (Func<object, object>)
                Delegate.CreateDelegate(
                    typeof(Func<object, object>),
                    typeof(object).GetMethod("MemberwiseClone", Members.Instance)
                );

        /// <summary>A node does not name its type, which follows from its collection.</summary>
        internal static readonly EnumeratorShape ForLoading = new EnumeratorShape(
            typeof(IEnumerator),
            null,
            null
        );

        readonly FieldInfo collection;
        readonly string view;

        EnumeratorShape(Type type, FieldInfo collection, string view)
            : base(type)
        {
            this.collection = collection;
            this.view = view;
            IsLate = type.IsValueType;
            AdmitsNil = true;
        }

        internal override string Kind => Kinds.Enumerator;

        /// <summary>Null for any other type.</summary>
        internal static EnumeratorShape For(Type type)
        {
            if (type.Namespace == "System" && Array.IndexOf(ArrayEnumerators, type.Name) >= 0)
                return new EnumeratorShape(
                    type,
                    Internals.Field(type, "array"),
                    type.IsGenericType ? null : Untyped
                );

            Type outer = type.DeclaringType;
            Type outermost = outer?.DeclaringType ?? outer;
            if (type.Name != "Enumerator" || Array.IndexOf(Collections, outermost) < 0)
                return null;
            Type owner = outermost.MakeGenericType(type.GenericTypeArguments);
            FieldInfo field = Array.Find(type.GetFields(Members.Instance), each => each.FieldType == owner);
            return new EnumeratorShape(
                type,
                field,
                outer == outermost ? null : outer.Name.Replace("Collection", "s")
            );
        }

        internal override bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            item = Items.Nil;
            return collection.GetValue(value) == null;
        }

        internal override void Write(ValueWriter writer, object value)
        {
            object source = collection.GetValue(value);
            writer.Graph.AddEntry("$of", writer.ItemOf(source, typeof(object)));
            if (view != null)
                writer.Graph.AddEntry("$view", writer.Graph.Text(view));
            writer.Graph.AddEntry("$steps", Items.Int(StepsOf(value, source)));
        }

        int StepsOf(object enumerator, object source)
        {
            int steps =
                (source as Array)?.Length ?? (int)collection.FieldType.GetProperty("Count").GetValue(source);
            try
            {
                for (var scout = (IEnumerator)Clone(enumerator); scout.MoveNext(); )
                    steps--;
                return steps;
            }
            catch (InvalidOperationException)
            {
                return Stale;
            }
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            object source = reader.Read(node.Get("$of"), typeof(IEnumerable));
            if (source is Loss)
                return source;
            Func<IEnumerator> begin = BeginningOf(source, node.Has("$view") ? node.Text("$view") : null);
            if (begin == null)
                throw node.Damaged("has no collection");
            long steps = node.Int("$steps");

            // An array has its length from the start.
            if (source is Array)
                return Replay(reader, begin(), steps);
            if (reader.IsLate)
            {
                reader.CompleteCollections();
                return Replay(reader, begin(), steps);
            }
            if (declared.IsValueType)
                return new Loss("it is a loop inside a collection");

            IEnumerator box = begin();
            reader.FillLate(() => Internals.Transplant(Replay(reader, begin(), steps), box));
            return box;
        }

        /// <summary>Null if there is no such loop.</summary>
        static Func<IEnumerator> BeginningOf(object source, string view)
        {
            if (source is Array array && (view == Untyped || array.Rank > 1))
                return array.GetEnumerator;
            if (source is Array)
            {
                Type sequence = typeof(IEnumerable<>).MakeGenericType(source.GetType().GetElementType());
                return () => (IEnumerator)sequence.GetMethod("GetEnumerator").Invoke(source, null);
            }

            Type type = source?.GetType();
            while (type != null && Array.IndexOf(Collections, TypeCatalog.DefinitionOf(type)) < 0)
                type = type.BaseType;
            bool isView = view == "Keys" || view == "Values";
            if (type == null || (view != null && !(isView && source is IDictionary)))
                return null;
            return () =>
            {
                object walked = isView ? type.GetProperty(view).GetValue(source) : source;
                return (IEnumerator)
                    (isView ? walked.GetType() : type).GetMethod("GetEnumerator").Invoke(walked, null);
            };
        }

        static IEnumerator Replay(ValueReader reader, IEnumerator enumerator, long steps)
        {
            for (long step = 0; step < steps && enumerator.MoveNext(); step++)
                reader.Budget.SpendStep();
            FieldInfo version = Internals.Field(enumerator.GetType(), "version");
            if (steps == Stale && version != null)
                version.SetValue(enumerator, (int)version.GetValue(enumerator) - 1);
            return enumerator;
        }
    }
}
