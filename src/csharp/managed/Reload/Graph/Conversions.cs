using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Gives an old value the type that an edit has given its variable.</summary>
    sealed class Conversions
    {
        /// <summary>
        /// The collections that a sequence converts to, each with the method that appends to it.
        /// </summary>
        static readonly Dictionary<string, string> Appenders = new Dictionary<string, string>
        {
            { "List`1", "Add" },
            { "HashSet`1", "Add" },
            { "SortedSet`1", "Add" },
            { "LinkedList`1", "AddLast" },
            { "Queue`1", "Enqueue" },
            { "Stack`1", "Push" },
        };

        readonly GraphReader graph;

        /// <summary>
        /// What each collection has been converted to, so that one which was shared still is.
        /// </summary>
        readonly Dictionary<object, List<object>> converted = new Dictionary<object, List<object>>(
            new IdentityComparer()
        );

        internal Conversions(GraphReader graph)
        {
            this.graph = graph;
        }

        /// <summary>Gives a value of the type, or a <see cref="Loss"/>.</summary>
        internal object Fit(object value, Type type)
        {
            if (ReferenceEquals(value?.GetType(), type) || value is Loss)
                return value;
            if (value == null)
                return !type.IsValueType || Nullable.GetUnderlyingType(type) != null
                    ? null
                    : Loss.OfFit(null, type);
            if (type.IsInstanceOfType(value))
                return value;

            type = Nullable.GetUnderlyingType(type) ?? type;
            if (type.IsInstanceOfType(value))
                return value;
            if (IsNumber(value.GetType()) && IsNumber(type))
                return FitNumber(value, type);
            return FitCollection(value, type) ?? Loss.OfFit(value, type);
        }

        /// <summary>An enum counts, since its code is that of its underlying type.</summary>
        static bool IsNumber(Type type) =>
            Type.GetTypeCode(type) >= TypeCode.SByte && Type.GetTypeCode(type) <= TypeCode.Decimal;

        object FitNumber(object value, Type type)
        {
            CultureInfo culture = CultureInfo.InvariantCulture;
            if (value is Enum name && type.IsEnum)
                return Enum.IsDefined(type, name.ToString())
                    ? Enum.Parse(type, name.ToString())
                    : Loss.OfFit(value, type);

            try
            {
                TypeCode from = Type.GetTypeCode(value.GetType());
                object result = Convert.ChangeType(value, Type.GetTypeCode(type), culture);
                if (
                    Convert.ChangeType(result, from, culture).Equals(Convert.ChangeType(value, from, culture))
                )
                    return type.IsEnum ? Enum.ToObject(type, result) : result;

                bool isFloating = result is float || result is double || result is decimal;
                if (!isFloating || double.IsInfinity(Convert.ToDouble(result, culture)))
                    return Loss.OfFit(value, type);
                // The nearest float to 0.1 is as good as the nearest double was.
                if (Convert.ToString(result, culture) != Convert.ToString(value, culture))
                    graph.NoteReset(new Loss("it was rounded to a " + type.Name));
                return result;
            }
            catch (OverflowException)
            {
                return Loss.OfFit(value, type);
            }
        }

        /// <summary>
        /// Gives a collection that is filled once its source has been, or null if there is no way.
        /// </summary>
        object FitCollection(object source, Type type)
        {
            type = ConcreteFor(type);
            if (!CanConvertItems(source.GetType(), type))
                return null;
            if (!converted.TryGetValue(source, out List<object> earlier))
            {
                earlier = new List<object>();
                converted[source] = earlier;
            }
            object target = earlier.Find(type.IsInstanceOfType);
            if (target != null)
                return target;

            target = type.IsArray
                ? Array.CreateInstance(type.GetElementType(), LengthsOf(source))
                : Activator.CreateInstance(type);
            earlier.Add(target);

            FieldInfo reachedThrough = graph.CurrentField;
            graph.Objects.WhenComplete(() => Copy(source, target, reachedThrough));
            return target;
        }

        /// <summary>A list or a dictionary for an interface that one has; any other type as it is.</summary>
        static Type ConcreteFor(Type type)
        {
            if (!type.IsInterface || !type.IsConstructedGenericType)
                return type;
            Type[] arguments = type.GenericTypeArguments;
            if (arguments.Length > 2)
                return type;
            Type concrete = (arguments.Length == 1 ? typeof(List<>) : typeof(Dictionary<,>)).MakeGenericType(
                arguments
            );
            return type.IsAssignableFrom(concrete) ? concrete : type;
        }

        /// <summary>
        /// The type of a sequence's items, or those of a dictionary's keys and values; else null.
        /// </summary>
        static Type[] ItemTypesOf(Type type)
        {
            if (type.IsArray)
                return new[] { type.GetElementType() };
            bool isCommon = Appenders.ContainsKey(type.Name) || typeof(IDictionary).IsAssignableFrom(type);
            return isCommon && type.Namespace == "System.Collections.Generic"
                ? type.GenericTypeArguments
                : null;
        }

        static int RankOf(Type type) => type.IsArray ? type.GetArrayRank() : 1;

        static bool CanConvertItems(Type from, Type to)
        {
            Type[] fromItems = ItemTypesOf(from);
            Type[] toItems = ItemTypesOf(to);
            if (fromItems == null || toItems?.Length != fromItems.Length || RankOf(from) != RankOf(to))
                return false;
            for (int i = 0; i < fromItems.Length; i++)
            {
                if (!MayFit(fromItems[i], toItems[i]))
                    return false;
            }
            return true;
        }

        static bool MayFit(Type from, Type to)
        {
            from = Nullable.GetUnderlyingType(from) ?? from;
            to = Nullable.GetUnderlyingType(to) ?? to;
            return to.IsAssignableFrom(from)
                || from.IsAssignableFrom(to)
                || (IsNumber(from) && IsNumber(to))
                || CanConvertItems(from, ConcreteFor(to));
        }

        int[] LengthsOf(object source)
        {
            if (source is Array array)
                return Arrays.LengthsOf(array);
            int count =
                graph.Objects.FillNow(source) ?? (int)source.GetType().GetProperty("Count").GetValue(source);
            return new[] { count };
        }

        void Copy(object source, object target, FieldInfo reachedThrough)
        {
            graph.CurrentField = reachedThrough;
            Type[] itemTypes = ItemTypesOf(target.GetType());
            List<object> items = Entries.ItemsOf(source, itemTypes.Length);
            if (target is Array array)
            {
                var position = new int[array.Rank];
                foreach (object item in items)
                {
                    array.SetValue(graph.ItemOf(item, itemTypes[0]), position);
                    Arrays.MoveToNextElement(position, array);
                }
                return;
            }

            // A stack gives its items in the opposite order to that in which they came.
            string name = target.GetType().Name;
            if (name == "Stack`1" && source.GetType().Name == name)
                items.Reverse();
            MethodInfo append =
                target is IDictionary ? null : target.GetType().GetMethod(Appenders[name], itemTypes);
            Entries.Insert(graph, target, Entries.Fit(graph, items, itemTypes), itemTypes.Length, append);
        }
    }
}
