using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>What one step of a path leads to: a member, an item or an entry.</summary>
    abstract class FieldPart
    {
        /// <summary>
        /// What it is a part of. A struct is a boxed copy, and an array is replaced when its length changes.
        /// </summary>
        internal object Whole;
        internal Type Type;

        /// <summary>If not, setting it adds it.</summary>
        internal bool Exists = true;
        internal bool IsReadOnly;
        internal bool CanRemove;

        /// <summary>Whether getting it runs code, which may give another object each time.</summary>
        internal bool IsComputed;

        internal abstract object Get();

        internal abstract void Set(object value);

        internal virtual void Remove() => throw new NotSupportedException();

        /// <summary>
        /// The key is a name or an index. Null if there is no such part, and none can be added.
        /// </summary>
        internal static FieldPart Find(object whole, object key)
        {
            if (whole is IDictionary map)
                return EntryPart.Find(map, key);
            if (key is string name)
                return MemberPart.Find(whole, name);
            return (FieldPart)FixedItemPart.Find(whole, (long)key) ?? ItemPart.Find(whole, (long)key);
        }

        /// <summary>The end of a sentence about a value that has no such part.</summary>
        internal static string WhyItLacks(object whole, object key)
        {
            if (whole == null)
                return "is null";
            if (whole is IDictionary)
                return "has no key " + (key is string ? "'" + key + "'" : key);
            if (key is string)
                return "has no member '" + key + "'";
            int? count = FixedItemPart.LengthOf(whole) ?? ItemPart.ItemsOf(whole)?.Count;
            return count == null ? "is not a list" : "has " + count + (count == 1 ? " item" : " items");
        }

        /// <summary>
        /// The type arguments with which an object implements a generic interface, or null.
        /// </summary>
        protected static Type[] ArgumentsOf(object whole, Type generic) =>
            Array
                .Find(
                    whole.GetType().GetInterfaces(),
                    each => each.IsGenericType && each.GetGenericTypeDefinition() == generic
                )
                ?.GenericTypeArguments;
    }

    sealed class MemberPart : FieldPart
    {
        readonly MemberInfo member;

        internal MemberPart(object whole, MemberInfo member)
        {
            this.member = member;
            Whole = whole;
            Type = ScriptFields.TypeOf(member);
            IsReadOnly = ScriptFields.IsReadOnly(member);
            IsComputed = member is PropertyInfo;
        }

        internal static MemberPart Find(object whole, string name)
        {
            // To the engine an entity is only an id.
            if (whole is Entity)
                return null;
            // The other languages spell a vector's parts in lower case.
            if (StubParameter.KindOf(whole.GetType()) != ValueKind.Nil)
                name = name.ToUpperInvariant();
            MemberInfo member = ScriptFields.Find(whole.GetType(), name);
            return member != null && MayReach(member) ? new MemberPart(whole, member) : null;
        }

        /// <summary>
        /// The insides of the class library's objects, and of Plait's, are not the game's data.
        /// </summary>
        static bool MayReach(MemberInfo member)
        {
            Assembly assembly = member.DeclaringType.Assembly;
            if (Assemblies.IsScript(assembly))
                return true;
            if (member is FieldInfo field)
                return field.IsPublic;
            return assembly == Assemblies.Bindings && ((PropertyInfo)member).GetGetMethod() != null;
        }

        internal override object Get() => ScriptFields.Read(Whole, member);

        internal override void Set(object value) => ScriptFields.Write(Whole, member, value);
    }

    sealed class EntryPart : FieldPart
    {
        object key;

        internal static EntryPart Find(IDictionary map, object key)
        {
            Type[] types =
                ArgumentsOf(map, typeof(IDictionary<,>)) ?? new[] { typeof(object), typeof(object) };
            try
            {
                key = Conversion.To(types[0], key);
            }
            catch (EngineException)
            {
                return null;
            }
            if (key == null)
                return null;
            return new EntryPart
            {
                key = key,
                Whole = map,
                Type = types[1],
                Exists = map.Contains(key),
                IsReadOnly = map.IsReadOnly,
                CanRemove = true,
            };
        }

        internal override object Get() => ((IDictionary)Whole)[key];

        internal override void Set(object value) => ((IDictionary)Whole)[key] = value;

        internal override void Remove() => ((IDictionary)Whole).Remove(key);
    }

    /// <summary>An item of a list, an array, a set or a queue.</summary>
    sealed class ItemPart : FieldPart
    {
        /// <summary>The whole, or if that has no indices a copy of its items.</summary>
        IList items;
        int index;

        /// <summary>Null for what is no list to the engine.</summary>
        internal static IList ItemsOf(object whole)
        {
            if (whole is IList list)
                return whole is Array array && array.Rank != 1 ? null : list;
            if (!(whole is IEnumerable) || Conversion.ElementOf(whole.GetType()) == null)
                return null;
            var copy = new List<object>();
            foreach (object item in (IEnumerable)whole)
                copy.Add(item);
            return copy;
        }

        internal static ItemPart Find(object whole, long index)
        {
            IList items = ItemsOf(whole);
            if (items == null || index < 0 || index > items.Count)
                return null;
            return new ItemPart
            {
                items = items,
                index = (int)index,
                Whole = whole,
                Type =
                    whole.GetType().GetElementType() ?? ArgumentsOf(whole, typeof(IEnumerable<>))?[0]
                    ?? typeof(object),
                Exists = index < items.Count,
                IsReadOnly = items.IsReadOnly,
                CanRemove = true,
            };
        }

        internal override object Get() => items[index];

        internal override void Set(object value)
        {
            bool isSet = ArgumentsOf(Whole, typeof(ISet<>)) != null;
            if (isSet && items.Contains(value) && items.IndexOf(value) != index)
                throw Conversion.Refusal("the set has that item already");
            if (Exists)
                items[index] = value;
            else
                Resizable().Add(value);
            Refill();
        }

        internal override void Remove()
        {
            Resizable().RemoveAt(index);
            Refill();
        }

        IList Resizable() => Whole is Array array ? items = new ArrayList(array) : items;

        /// <summary>Makes the whole have the items, if they are a copy.</summary>
        void Refill()
        {
            if (ReferenceEquals(items, Whole))
                return;
            if (Whole is Array)
            {
                Whole = ((ArrayList)items).ToArray(Type);
                return;
            }

            Type collection = Whole.GetType();
            MethodInfo add = collection.GetMethod("Enqueue") ?? collection.GetMethod("Add");
            collection.GetMethod("Clear").Invoke(Whole, null);
            foreach (object item in items)
                add.Invoke(Whole, new[] { item });
        }
    }

    /// <summary>An element of one of the engine's fixed arrays.</summary>
    sealed class FixedItemPart : FieldPart
    {
        PropertyInfo indexer;
        object[] index;

        /// <summary>Null for any other value.</summary>
        internal static int? LengthOf(object whole) =>
            EngineTypes.IsFixedArray(whole.GetType()) ? Structs.LengthOf(whole.GetType()) : (int?)null;

        internal static FixedItemPart Find(object whole, long index)
        {
            if (index < 0 || index >= (LengthOf(whole) ?? 0))
                return null;
            PropertyInfo indexer = whole.GetType().GetProperty("Item");
            return new FixedItemPart
            {
                indexer = indexer,
                index = new object[] { (int)index },
                Whole = whole,
                Type = indexer.PropertyType,
            };
        }

        internal override object Get()
        {
            object item = indexer.GetValue(Whole, index);
            return Structs.HoldsIds(Whole.GetType()) ? new Entity((ulong)item) : item;
        }

        internal override void Set(object value) => indexer.SetValue(Whole, value, index);
    }
}
