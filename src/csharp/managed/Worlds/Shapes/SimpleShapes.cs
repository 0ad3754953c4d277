using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>A value that is made at once from a few others, which are its node's entries.</summary>
    sealed class SimpleShape : Shape
    {
        readonly string[] names;
        readonly Type[] types;
        readonly Func<object, object[]> split;
        readonly Func<object[], object> join;

        /// <summary>
        /// <paramref name="split"/> gives null for a value that cannot be saved. <paramref name="join"/> may
        /// give null or throw an <c>ArgumentException</c>.
        /// </summary>
        internal SimpleShape(
            Type type,
            string[] names,
            Type[] types,
            Func<object, object[]> split,
            Func<object[], object> join
        )
            : base(type)
        {
            this.names = names;
            this.types = types;
            this.split = split;
            this.join = join;
            HasIdentityInBox = false;
            IsMadeAtOnce = true;
        }

        /// <summary>For one that is made of one other.</summary>
        internal static SimpleShape Of<T>(
            Type type,
            string name,
            Func<object, T> split,
            Func<T, object> join
        ) =>
            new SimpleShape(
                type,
                new[] { name },
                new[] { typeof(T) },
                value => split(value) is object part ? new[] { part } : null,
                parts => parts[0] == null ? null : join((T)parts[0])
            );

        /// <summary>For an object that the library or Plait may hand out again and again.</summary>
        internal SimpleShape WithoutIdentity()
        {
            HasIdentity = false;
            return this;
        }

        internal override bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            bool isLost = split(value) == null;
            item = isLost ? writer.Graph.Lost(LostShape.Describe(Type)) : Items.Nil;
            return isLost;
        }

        internal override void Write(ValueWriter writer, object value)
        {
            object[] parts = split(value);
            for (int i = 0; i < parts.Length; i++)
                writer.Graph.AddEntry(names[i], writer.ItemOf(parts[i], types[i]));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            var parts = new object[names.Length];
            for (int i = 0; i < parts.Length; i++)
            {
                parts[i] = reader.Read(node.Get(names[i]), types[i]);
                if (parts[i] is Loss)
                    return parts[i];
                reader.Budget.SpendBytes(sizeof(char) * (long)((parts[i] as string)?.Length ?? 0));
            }
            try
            {
                return join(parts) ?? new Loss("its " + Loss.NameOf(Type) + " is gone");
            }
            catch (ArgumentException)
            {
                throw node.Damaged("has a value out of range");
            }
        }
    }

    /// <summary>The library's types, and Plait's, that have a <see cref="SimpleShape"/>.</summary>
    static class SimpleShapes
    {
        internal static readonly Type[] LibraryTypes =
        {
            typeof(BitArray),
            typeof(Comparer<>),
            typeof(DateTime),
            typeof(DateTimeOffset),
            typeof(EqualityComparer<>),
            typeof(Lazy<>),
            typeof(StringBuilder),
            typeof(StringComparer),
            typeof(Type),
        };

        /// <summary>Null for any other type.</summary>
        internal static Shape For(Type type) =>
            Assemblies.IsLibrary(type.Assembly) ? OfLibrary(type) ?? OfComparer(type) : OfPlait(type);

        static Shape OfPlait(Type type)
        {
            if (type == typeof(WaitForSeconds))
                return SimpleShape.Of(
                    type,
                    "Seconds",
                    wait => ((WaitForSeconds)wait).Seconds,
                    seconds => new WaitForSeconds(seconds)
                );
            if (type == typeof(WaitForUnscaledSeconds))
                return SimpleShape.Of(
                    type,
                    "Seconds",
                    wait => ((WaitForUnscaledSeconds)wait).Seconds,
                    seconds => new WaitForUnscaledSeconds(seconds)
                );
            if (type == typeof(Coroutine))
                return SimpleShape.Of(
                    type,
                    "$task",
                    coroutine => ((Coroutine)coroutine).TaskId,
                    task => new Coroutine(task)
                );
            if (type.IsSubclassOf(typeof(ScriptEventBase)))
                return SimpleShape
                    .Of(
                        type,
                        "Name",
                        source => ((ScriptEventBase)source).Name,
                        name => ScriptEventBase.Undeclared(type, name)
                    )
                    .WithoutIdentity();
            return null;
        }

        static Shape OfLibrary(Type type)
        {
            if (type == typeof(StringBuilder))
                return SimpleShape.Of(
                    type,
                    "$text",
                    builder => builder.ToString(),
                    text => new StringBuilder(text)
                );
            if (type == typeof(BitArray))
                return SimpleShape.Of(type, "$bits", bits => DigitsOf((BitArray)bits), BitsOf);
            if (typeof(Type).IsAssignableFrom(type))
                return SimpleShape.Of(typeof(Type), "$name", NameOfType, TypeCatalog.Find).WithoutIdentity();
            if (TypeCatalog.DefinitionOf(type) == typeof(Lazy<>))
                return OfLazy(type);
            if (type == typeof(DateTime))
            {
                return new SimpleShape(
                    type,
                    new[] { "Ticks", "Kind" },
                    new[] { typeof(long), typeof(int) },
                    time => new object[] { ((DateTime)time).Ticks, (int)((DateTime)time).Kind },
                    parts => new DateTime((long)parts[0], (DateTimeKind)(int)parts[1])
                );
            }
            if (type == typeof(DateTimeOffset))
            {
                return new SimpleShape(
                    type,
                    new[] { "Ticks", "Offset" },
                    new[] { typeof(long), typeof(TimeSpan) },
                    time => new object[] { ((DateTimeOffset)time).Ticks, ((DateTimeOffset)time).Offset },
                    parts => new DateTimeOffset((long)parts[0], (TimeSpan)parts[1])
                );
            }
            return null;
        }

        /// <summary>It has its value, or else its factory, which is nil for a constructor.</summary>
        static Shape OfLazy(Type type)
        {
            Type made = type.GenericTypeArguments[0];
            Type factory = typeof(Func<>).MakeGenericType(made);
            Func<object, object[]> split = lazy =>
            {
                bool hasValue = (bool)type.GetProperty("IsValueCreated").GetValue(lazy);
                bool hasFailed = (bool)type.GetProperty("IsValueFaulted", Members.Instance).GetValue(lazy);
                object[] parts = { hasValue, Internals.Get(lazy, "value"), LazyReplica.FactoryOf(lazy) };
                return hasFailed ? null : parts;
            };
            Func<object[], object> join = parts =>
            {
                if ((bool)parts[0])
                {
                    // One that no constructor has run on counts as having its value.
                    object lazy = Members.Allocate(type);
                    Internals.Field(type, "value").SetValue(lazy, parts[1]);
                    return lazy;
                }
                if (parts[2] != null)
                    return type.GetConstructor(new[] { factory }).Invoke(new[] { parts[2] });
                // A file must not choose a constructor of the library's.
                return Assemblies.IsScript(made.Assembly) || Shapes.Of(made) is CollectionShape
                    ? Activator.CreateInstance(type)
                    : null;
            };
            string[] names = { "IsValueCreated", "Value", "$factory" };
            return new SimpleShape(type, names, new[] { typeof(bool), made, factory }, split, join);
        }

        static string NameOfType(object type) =>
            TypeCatalog.Knows((Type)type) ? TypeCatalog.NameOf((Type)type) : null;

        static string DigitsOf(BitArray bits)
        {
            var digits = new StringBuilder(bits.Length);
            foreach (bool bit in bits)
                digits.Append(bit ? '1' : '0');
            return digits.ToString();
        }

        static object BitsOf(string digits) =>
            new BitArray(Array.ConvertAll(digits.ToCharArray(), digit => digit == '1'));

        static Shape OfComparer(Type type)
        {
            if (typeof(StringComparer).IsAssignableFrom(type))
            {
                return SimpleShape
                    .Of(
                        typeof(StringComparer),
                        "$name",
                        SavedComparers.NameForStrings,
                        SavedComparers.FindForStrings
                    )
                    .WithoutIdentity();
            }
            for (; type != null; type = type.BaseType)
            {
                Type definition = TypeCatalog.DefinitionOf(type);
                if (definition == typeof(Comparer<>) || definition == typeof(EqualityComparer<>))
                    return OfGenericComparer(type).WithoutIdentity();
            }
            return null;
        }

        /// <summary>It is the default one, or has the <c>Comparison</c> that it was created from.</summary>
        static SimpleShape OfGenericComparer(Type type)
        {
            Type comparison = typeof(Comparison<>).MakeGenericType(type.GenericTypeArguments);
            Func<object> getDefault = () => type.GetProperty("Default").GetValue(null);
            Func<object, object[]> split = comparer =>
            {
                FieldInfo field = Internals.Field(comparer.GetType(), "comparison");
                if (field?.FieldType == comparison)
                    return new[] { field.GetValue(comparer) };
                return comparer == getDefault() ? new object[1] : null;
            };
            MethodInfo create = type.GetMethod("Create", new[] { comparison });
            return new SimpleShape(
                type,
                new[] { "$comparison" },
                new[] { comparison },
                split,
                parts => parts[0] == null ? getDefault() : create?.Invoke(null, parts)
            );
        }
    }
}
