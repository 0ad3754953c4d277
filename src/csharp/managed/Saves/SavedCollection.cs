using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// How to read and make one kind of collection, other than an array. It is found out by reflection, since
    /// ScriptCore is built against a class library that lacks many of them.
    /// </summary>
    sealed class SavedCollection
    {
        static readonly Dictionary<Type, SavedCollection> byType = new Dictionary<Type, SavedCollection>();
        static readonly string[] AdderNames = { "Add", "AddLast", "Enqueue", "Push" };

        readonly Type type;

        /// <summary>The type of an item; for a map, those of a key and of a value.</summary>
        internal readonly Type[] Parts;

        /// <summary>
        /// Adds an item or sets an entry. Null for a collection that is made with all its items.
        /// </summary>
        readonly MethodInfo adder;

        SavedCollection(Type type, Type[] parts)
        {
            this.type = type;
            Parts = parts;
            bool isImmutable = type.Namespace == "System.Collections.Immutable" && !type.IsNested;
            if (isImmutable || type.IsAbstract || type.GetConstructor(Type.EmptyTypes) == null)
                return;
            foreach (string name in IsMap ? new[] { "set_Item" } : AdderNames)
                adder = adder ?? type.GetMethod(name, parts);
        }

        internal bool IsMap => Parts.Length == 2;

        /// <summary>Whether it is made empty and then filled. Only such a one can be inside itself.</summary>
        internal bool IsFilledLater => adder != null;

        /// <summary>A stack gives its last item first.</summary>
        bool IsReversed => type.GetMethod("Push", Parts) != null;

        /// <summary>Null if the type is no collection, or one that cannot be made again.</summary>
        internal static SavedCollection Of(Type type)
        {
            if (byType.TryGetValue(type, out SavedCollection collection))
                return collection;
            Type[] parts = type.IsInterface || type.IsArray ? null : PartsOf(type);
            collection = parts == null ? null : new SavedCollection(type, parts);
            bool canBeMade =
                collection != null && (collection.IsFilledLater || collection.FindMaker(null) != null);
            return byType[type] = canBeMade ? collection : null;
        }

        static Type[] PartsOf(Type type)
        {
            if (
                SavedClassNames.IsSystem(type)
                && !type.Namespace.StartsWith("System.Collections", StringComparison.Ordinal)
            )
                return null;
            if (type.Name == "PriorityQueue`2")
                return PartsOf(type.GetProperty("UnorderedItems").PropertyType);
            if (type == typeof(BitArray))
                return new[] { typeof(bool) };

            Type[] parts =
                ArgumentsOf(type, typeof(IDictionary<,>)) ?? ArgumentsOf(type, typeof(IEnumerable<>));
            if (parts != null)
                return parts;
            if (typeof(IDictionary).IsAssignableFrom(type))
                return new[] { typeof(object), typeof(object) };
            return typeof(ICollection).IsAssignableFrom(type) ? new[] { typeof(object) } : null;
        }

        /// <summary>
        /// The type arguments with which a type is or implements a generic interface, or null.
        /// </summary>
        internal static Type[] ArgumentsOf(Type type, Type definition)
        {
            Predicate<Type> isWanted = each =>
                each.IsGenericType && each.GetGenericTypeDefinition() == definition;
            return (isWanted(type) ? type : Array.Find(type.GetInterfaces(), isWanted))?.GenericTypeArguments;
        }

        /// <summary>The usual class for a variable of an interface, or null.</summary>
        internal static Type UsualClassFor(Type declared)
        {
            Type[] parts = declared.GenericTypeArguments;
            Type[] candidates = { typeof(List<object>), typeof(Dictionary<object, object>) };
            if (parts.Length == 1)
                candidates = new[]
                {
                    typeof(List<>).MakeGenericType(parts),
                    typeof(HashSet<>).MakeGenericType(parts),
                };
            else if (parts.Length == 2)
                candidates = new[] { typeof(Dictionary<,>).MakeGenericType(parts) };
            return Array.Find(candidates, declared.IsAssignableFrom);
        }

        /// <summary>For a map, keys and values alternate.</summary>
        internal IEnumerable ItemsOf(object collection)
        {
            if (!(collection is IEnumerable))
                return (IEnumerable)type.GetProperty("UnorderedItems").GetValue(collection);
            return IsMap ? EntriesOf((IEnumerable)collection) : (IEnumerable)collection;
        }

        static IEnumerable EntriesOf(IEnumerable map)
        {
            PropertyInfo key = null;
            PropertyInfo value = null;
            foreach (object entry in map)
            {
                key = key ?? entry.GetType().GetProperty("Key");
                value = value ?? entry.GetType().GetProperty("Value");
                yield return key.GetValue(entry);
                yield return value.GetValue(entry);
            }
        }

        /// <summary>For one that <see cref="IsFilledLater"/>. The comparer may be null.</summary>
        internal object MakeEmpty(object comparer)
        {
            ConstructorInfo withComparer = Array.Find(
                type.GetConstructors(),
                each => each.GetParameters().Length == 1 && TakesComparer(each.GetParameters()[0], comparer)
            );
            object collection = withComparer?.Invoke(new[] { comparer }) ?? Activator.CreateInstance(type);
            // A script's own constructor may have put some items in.
            if (!SavedClassNames.IsSystem(type))
                type.GetMethod("Clear", Type.EmptyTypes)?.Invoke(collection, null);
            return collection;
        }

        /// <summary>The arguments of each call of <see cref="Add"/>, in order.</summary>
        internal List<object[]> Additions(List<object> items)
        {
            var additions = new List<object[]>();
            for (int i = 0; i < items.Count; i += Parts.Length)
                additions.Add(items.GetRange(i, Parts.Length).ToArray());
            if (IsReversed)
                additions.Reverse();
            return additions;
        }

        internal void Add(object collection, object[] addition) => adder.Invoke(collection, addition);

        /// <summary>For any other. The comparer may be null.</summary>
        internal object MakeWith(List<object> items, object comparer)
        {
            SavedCollection plain = Of(PlainType);
            object source = plain.MakeEmpty(comparer);
            foreach (object[] addition in Additions(items))
                plain.Add(source, addition);
            if (type == typeof(BitArray))
                return new BitArray(((List<bool>)source).ToArray());

            MethodBase maker = FindMaker(comparer) ?? FindMaker(null);
            object[] arguments = Array.ConvertAll(
                maker.GetParameters(),
                parameter => TakesItems(parameter) ? source : comparer
            );
            return (maker as ConstructorInfo)?.Invoke(arguments) ?? maker.Invoke(null, arguments);
        }

        /// <summary>What holds the items while such a collection is being made.</summary>
        Type PlainType => (IsMap ? typeof(Dictionary<,>) : typeof(List<>)).MakeGenericType(Parts);

        /// <summary>
        /// The constructor or static method that takes all the items, and the comparer if there is one.
        /// </summary>
        MethodBase FindMaker(object comparer)
        {
            if (!SavedClassNames.IsSystem(type))
                return null;
            if (type == typeof(BitArray))
                return type.GetConstructor(new[] { typeof(bool[]) });
            return Makers()
                .Find(maker =>
                {
                    ParameterInfo[] parameters = maker.GetParameters();
                    ParameterInfo[] others = Array.FindAll(parameters, parameter => !TakesItems(parameter));
                    if (others.Length != parameters.Length - 1)
                        return false;
                    if (comparer != null)
                        return others.Length == 1 && TakesComparer(others[0], comparer);
                    return Array.TrueForAll(others, parameter => parameter.IsOptional);
                });
        }

        /// <summary>An immutable or frozen collection is made by a static class of the same name.</summary>
        List<MethodBase> Makers()
        {
            var makers = new List<MethodBase>(type.GetConstructors());
            string name = type.Name.Split('`')[0];
            Type factory = type.IsGenericType ? type.Assembly.GetType(type.Namespace + "." + name) : null;
            foreach (MethodInfo method in factory?.GetMethods() ?? new MethodInfo[0])
            {
                bool isMaker = method.Name == "CreateRange" || method.Name == "To" + name;
                if (isMaker && method.GetGenericArguments().Length == type.GenericTypeArguments.Length)
                    makers.Add(method.MakeGenericMethod(type.GenericTypeArguments));
            }
            return makers;
        }

        bool TakesItems(ParameterInfo parameter) =>
            parameter.ParameterType.IsGenericType && parameter.ParameterType.IsAssignableFrom(PlainType);

        static bool TakesComparer(ParameterInfo parameter, object comparer) =>
            parameter.ParameterType.IsInterface && parameter.ParameterType.IsInstanceOfType(comparer);
    }
}
