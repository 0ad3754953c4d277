using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

// Checks that two graphs have the same values, and the same shape: what is one object in either is one object
// in the other.
public class GraphComparer
{
    const BindingFlags Declared =
        BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    readonly Dictionary<object, object> forward = new Dictionary<object, object>(new ByAddress());
    readonly Dictionary<object, object> backward = new Dictionary<object, object>(new ByAddress());
    readonly Queue<Tuple<object, object, string>> waiting = new Queue<Tuple<object, object, string>>();

    class ByAddress : IEqualityComparer<object>
    {
        bool IEqualityComparer<object>.Equals(object a, object b) => a == b;

        int IEqualityComparer<object>.GetHashCode(object value) => RuntimeHelpers.GetHashCode(value);
    }

    // Throws with the path to the first difference, which starts with the name.
    public static void AssertSame(object expected, object actual, string name)
    {
        var comparer = new GraphComparer();
        comparer.Later(expected, actual, name);
        while (comparer.waiting.Count > 0)
        {
            Tuple<object, object, string> next = comparer.waiting.Dequeue();
            comparer.Compare(next.Item1, next.Item2, next.Item3);
        }
    }

    void Later(object expected, object actual, string path) =>
        waiting.Enqueue(Tuple.Create(expected, actual, path));

    static void Require(bool holds, string path, string difference)
    {
        if (!holds)
            throw new Exception("the graphs differ at " + path + ": " + difference);
    }

    void Compare(object expected, object actual, string path)
    {
        Type type = expected?.GetType();
        if (type == null || actual == null || type.IsPrimitive || type.IsEnum || expected is string)
        {
            Require(Equals(expected, actual), path, "expected " + expected + ", got " + actual);
            return;
        }

        Require(
            PublicClassOf(type) == PublicClassOf(actual.GetType()),
            path,
            type + " became " + actual.GetType()
        );
        // The library has one object for all the empty collections of some kinds.
        bool isEmpty = (expected as IEnumerable)?.GetEnumerator().MoveNext() == false;
        bool mayBeShared = isEmpty && (type.IsArray || !type.Namespace.EndsWith("Generic"));
        if (!type.IsValueType && !mayBeShared && !IsNewPair(expected, actual, path))
            return;

        List<object> expectedParts = PartsOf(expected, path);
        List<object> actualParts = PartsOf(actual, path);
        Require(expectedParts.Count == actualParts.Count, path, "another number of parts");
        for (int i = 0; i < expectedParts.Count; i++)
            Later(expectedParts[i], actualParts[i], path + "/" + type.Name + ":" + i);
    }

    // A frozen collection has a private class that suits its keys.
    static Type PublicClassOf(Type type)
    {
        while (type.Namespace == "System.Collections.Frozen" && !type.IsPublic)
            type = type.BaseType;
        return type;
    }

    bool IsNewPair(object expected, object actual, string path)
    {
        if (!forward.ContainsKey(expected) && !backward.ContainsKey(actual))
        {
            forward[expected] = actual;
            backward[actual] = expected;
            return true;
        }
        Require(forward.ContainsKey(expected), path, "two objects have become one");
        Require(forward[expected] == actual, path, "one object has become two");
        return false;
    }

    static List<object> PartsOf(object value, string path)
    {
        var parts = new List<object>();
        if (value is Delegate)
        {
            foreach (Delegate each in ((Delegate)value).GetInvocationList())
                parts.AddRange(new[] { each.Method.Name, each.Target });
            return parts;
        }
#if NET
        if (value is Row row)
            return new List<object> { row[0], row[1], row[2], row[3] };
#endif
        if (value is Array)
            parts.Add(((Array)value).GetLength(0));
        if (value is IEnumerable)
            return parts.Concat(ItemsOf((IEnumerable)value, path)).ToList();

        for (Type type = value.GetType(); type != null; type = type.BaseType)
            parts.AddRange(type.GetFields(Declared).Select(field => field.GetValue(value)));
        return parts;
    }

    // This also checks that a keyed collection finds each of its keys.
    static IEnumerable<object> ItemsOf(IEnumerable collection, string path)
    {
        Type type = PublicClassOf(collection.GetType());
        List<object> items = collection.Cast<object>().ToList();
        bool isLookup = type.Name.Contains("Lookup");
        bool hasKeys = collection is IDictionary || isLookup;
        if (!hasKeys && !type.Name.Contains("Set`"))
            return items;

        Func<object, object> keyOf = item =>
            hasKeys ? item.GetType().GetProperty("Key").GetValue(item) : item;
        MethodInfo contains =
            type.GetMethod("ContainsKey") ?? type.GetMethods().First(method => method.Name == "Contains");
        foreach (object key in items.Select(keyOf))
            Require((bool)contains.Invoke(collection, new[] { key }), path, "a key is not found");

        bool isInHashOrder = !type.Name.Contains("Sorted") && type.Namespace != "System.Collections.Generic";
        if (isInHashOrder && !isLookup)
            items = items
                .OrderBy(item => (keyOf(item) as Knot)?.number.ToString() ?? keyOf(item).ToString())
                .ToList();
        return isLookup ? items.Select(keyOf).Concat(items) : items;
    }
}
