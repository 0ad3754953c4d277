using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Makes the values of one saved field. A class that a file names is made only if it suits the declared
    /// type and has a <see cref="SavedShape"/>, so no file can have the class library do anything else.
    /// </summary>
    sealed class ObjectRestorer
    {
        /// <summary>
        /// How deep structs, tuples and immutable collections may nest, since they are made at once.
        /// </summary>
        const int MaxDepth = 100;

        readonly RestoreWork work;
        int depth;

        internal ObjectRestorer(RestoreWork work)
        {
            this.work = work;
        }

        /// <summary>
        /// Throws if the item does not fit. What it gives may be unfinished until the work is.
        /// <paramref name="replaced"/> is what the variable holds now, which may lend its comparer.
        /// </summary>
        internal object ValueOf(object item, Type declared, object replaced = null)
        {
            if (item == null)
                return declared.Name == "ImmutableArray`1"
                    ? Members.ZeroOf(declared)
                    : Conversion.To(declared, null);
            declared = Nullable.GetUnderlyingType(declared) ?? declared;

            object value;
            if (item is LostItem lost)
                throw Conversion.Refusal("it is " + lost.What);
            else if (item is NamedItem named)
                value = SavedReferences.ToNamed(named, work);
            else if (item is SavedObject saved)
                value = saved.Restored ?? ConstantOf(saved, declared) ?? Make(saved, declared, replaced);
            else
                value = ScalarOf(item, declared);
            return value == null ? null : RequireInstanceOf(declared, value);
        }

        static object RequireInstanceOf(Type declared, object value)
        {
            if (!declared.IsInstanceOfType(value))
                throw Mismatch(declared, "a " + Conversion.NameOf(value.GetType()));
            return value;
        }

        static Exception Mismatch(Type declared, string found) =>
            Conversion.Refusal("expected " + Conversion.NameOf(declared) + ", got " + found);

        object ScalarOf(object item, Type type)
        {
            if (SavedShapes.Of(type) == SavedShape.Entity || (type.IsInterface && item is Entity))
                return SavedReferences.ToScript(item, type, work);
            return SavedScalars.FromItem(type, item);
        }

        /// <summary>The static object that this was saved from, or null if it has to be made.</summary>
        object ConstantOf(SavedObject saved, Type declared)
        {
            if (!(saved.Member(SavedShapes.IdentityKey) is string name) || IsDictionary(saved, declared))
                return null;

            object constant = SavedConstants.Find(name);
            if (declared.IsInstanceOfType(constant))
                return saved.Restored = constant;
            string problem = "there is no " + Conversion.NameOf(declared) + " " + name;
            if (saved.Items.Count == 2)
                throw Conversion.Refusal(problem);
            work.NoteProblem(problem + ", so a copy stands for it");
            return null;
        }

        /// <summary>A dictionary may have any key.</summary>
        static bool IsDictionary(SavedObject saved, Type declared) =>
            saved.Class?.StartsWith("System.", StringComparison.Ordinal)
            ?? SavedShapes.Of(SavedShapes.ImpliedClass(declared, saved.Kind)) == SavedShape.Collection;

        object Make(SavedObject saved, Type declared, object replaced)
        {
            if (depth == MaxDepth)
                throw Conversion.Refusal(
                    "an immutable value is inside itself, or nested over " + MaxDepth + " deep"
                );
            string[] names = saved.Class?.Split(
                new[] { SavedComparers.Separator },
                2,
                StringSplitOptions.None
            );
            Type type = ClassOf(names?[0], declared, saved.Kind);

            depth++;
            try
            {
                if (saved.Kind == SavedContentKind.Single)
                    return MakeSingle(saved.Items[0], type);
                object comparer = ComparerFor(type, names?.Length == 2 ? names[1] : null, replaced);
                return saved.Restored = MakeContainer(saved, type, comparer);
            }
            finally
            {
                depth--;
            }
        }

        /// <summary>Where the named class will not do, the declared one takes what it can.</summary>
        Type ClassOf(string name, Type declared, SavedContentKind kind)
        {
            // A struct of the engine is saved by its declared name, which a script's class may have too.
            if (name == declared.Name && EngineTypes.IsStruct(declared))
                return declared;
            Type named = name == null ? null : SavedClassNames.Find(name) ?? EngineTypes.StructNamed(name);
            if (named != null && declared.IsAssignableFrom(named) && SavedShapes.Of(named) != SavedShape.None)
                return named;

            Type implied =
                kind == SavedContentKind.Single ? declared : SavedShapes.ImpliedClass(declared, kind);
            if (name == null)
                return implied;
            string problem =
                named == null
                    ? "there is no class " + name
                    : name + " cannot be a saved " + Conversion.NameOf(declared);
            if (SavedShapes.Of(implied) == SavedShape.None)
                throw Conversion.Refusal(problem);
            // A collection that has become one of another kind loses nothing.
            if (named == null || SavedShapes.Of(named) == SavedShape.Record)
                work.NoteProblem(problem);
            return implied;
        }

        object ComparerFor(Type type, string name, object replaced)
        {
            bool canLend =
                replaced != null
                && SavedCollection.Of(type) != null
                && SavedShapes.VisibleClassOf(replaced) == type;
            object named = name == null ? null : SavedComparers.Make(name);
            object comparer =
                named
                ?? (
                    canLend && !FieldSaver.IsUnsetImmutableArray(replaced)
                        ? SavedComparers.Of(replaced)
                        : null
                );
            if (name != null && comparer == null)
                work.NoteProblem(
                    "a " + Conversion.NameOf(type) + " has the default comparer in place of " + name
                );
            return comparer;
        }

        object MakeSingle(object item, Type type)
        {
            if (SavedShapes.Of(type) == SavedShape.Component)
                return SavedReferences.ToComponent(type, (ulong)Conversion.To(typeof(ulong), item));
            return ValueOf(item, type);
        }

        object MakeContainer(SavedObject saved, Type type, object comparer)
        {
            if (type == typeof(string) && saved.Class != null)
                return new string(
                    ItemsOf(saved, type, typeof(char)).ConvertAll(unit => (char)unit).ToArray()
                );
            switch (SavedShapes.Of(type))
            {
                case SavedShape.Tuple:
                    RequireKind(saved, SavedContentKind.List, type);
                    return MakeTuple(type, saved.Items, 0);
                case SavedShape.Array:
                    return MakeArray(saved, type);
                case SavedShape.FixedArray:
                    return MakeFixedArray(saved, type);
                case SavedShape.Collection:
                    return MakeCollection(saved, type, comparer);
                case SavedShape.Record:
                    return MakeRecord(saved, type, comparer);
                default:
                    throw Mismatch(type, saved.Kind == SavedContentKind.List ? "a list" : "a map");
            }
        }

        /// <summary>
        /// Lua has one empty table for both a list and a map, so an empty one passes for either.
        /// </summary>
        static void RequireKind(SavedObject saved, SavedContentKind kind, Type type)
        {
            if (saved == null || (saved.Kind != kind && saved.Items.Count > 0))
                throw Mismatch(type, kind == SavedContentKind.List ? "a map" : "a list");
        }

        object MakeTuple(Type type, List<object> items, int first)
        {
            Type[] parts = type.GenericTypeArguments;
            int left = items.Count - first;
            if (SavedShapes.IsRestOfTuple(parts.Length - 1) ? left < parts.Length : left != parts.Length)
                throw Mismatch(type, "a list of " + items.Count);

            var arguments = new object[parts.Length];
            for (int i = 0; i < parts.Length; i++)
            {
                bool isRest = SavedShapes.IsRestOfTuple(i);
                arguments[i] = isRest
                    ? MakeTuple(parts[i], items, first + i)
                    : ValueOf(items[first + i], parts[i]);
            }
            return type.GetConstructor(parts).Invoke(arguments);
        }

        object MakeArray(SavedObject saved, Type type)
        {
            bool isFlat = type.GetArrayRank() == 1;
            SavedObject items = isFlat ? saved : saved.Member(SavedShapes.ItemsKey) as SavedObject;
            RequireKind(items, SavedContentKind.List, type);
            int[] lengths = isFlat ? new[] { items.Items.Count } : LengthsOf(saved, type, items.Items.Count);

            Array array = Array.CreateInstance(type.GetElementType(), lengths);
            work.FillLater(saved, () => FillArray(array, ItemsOf(items, type, type.GetElementType())));
            return array;
        }

        /// <summary>The engine may have changed its length since the save.</summary>
        object MakeFixedArray(SavedObject saved, Type type)
        {
            Type element = Structs.ItemTypeOf(type);
            int length = Structs.LengthOf(type);
            List<object> items = ItemsOf(saved, type, element);
            if (items.Count > length)
                work.NoteProblem(
                    "an array has room for only " + length + " of its " + items.Count + " items"
                );
            while (items.Count < length)
                items.Add(Members.ZeroOf(element));
            return Structs.FromItems(type, items.GetRange(0, length));
        }

        int[] LengthsOf(SavedObject saved, Type type, int itemCount)
        {
            var lengths = saved.Member(SavedShapes.LengthsKey) as SavedObject;
            RequireKind(lengths, SavedContentKind.List, type);
            int[] result = lengths.Items.ConvertAll(length => (int)ValueOf(length, typeof(int))).ToArray();
            double product = 1;
            foreach (int length in result)
                product *= length;
            if (result.Length != type.GetArrayRank() || product != itemCount)
                throw Mismatch(type, "lengths that do not fit it or its items");
            return result;
        }

        static void FillArray(Array array, List<object> values)
        {
            var indices = new int[array.Rank];
            foreach (object value in values)
            {
                array.SetValue(value, indices);
                for (int dimension = array.Rank - 1; dimension >= 0; dimension--)
                {
                    if (++indices[dimension] < array.GetLength(dimension))
                        break;
                    indices[dimension] = 0;
                }
            }
        }

        /// <summary>
        /// A list keeps the place of an item that does not fit, and a map leaves such an entry out. If no
        /// item fits, the field's type has changed, and the whole field is refused.
        /// </summary>
        List<object> ItemsOf(SavedObject saved, Type owner, params Type[] parts)
        {
            RequireKind(saved, parts.Length == 2 ? SavedContentKind.Map : SavedContentKind.List, owner);
            var values = new List<object>(saved.Items.Count);
            bool hasAnyFit = saved.Items.Count == 0;
            for (int i = 0; i < saved.Items.Count; i += parts.Length)
            {
                var entry = new object[parts.Length];
                int first = i;
                bool fits = work.Try(() =>
                {
                    for (int part = 0; part < parts.Length; part++)
                        entry[part] = ValueOf(saved.Items[first + part], parts[part]);
                });
                hasAnyFit |= fits || saved.Items[first + parts.Length - 1] is SavedObject;
                if (parts.Length == 1)
                    values.Add(fits ? entry[0] : Members.ZeroOf(parts[0]));
                else if (fits && entry[0] != null)
                    values.AddRange(entry);
            }
            if (!hasAnyFit && saved == work.Root)
                work.Refusal = work.FirstProblem;
            return values;
        }

        object MakeCollection(SavedObject saved, Type type, object comparer)
        {
            SavedCollection collection = SavedCollection.Of(type);
            RequireKind(saved, collection.IsMap ? SavedContentKind.Map : SavedContentKind.List, type);
            if (collection.IsFilledLater)
            {
                object made = collection.MakeEmpty(comparer);
                work.FillLater(saved, () => FillCollection(made, saved));
                return made;
            }

            List<object> values = ItemsOf(saved, type, collection.Parts);
            // It hashes or sorts its keys now. Filling in any other object might lead back to this one.
            for (int i = 0; i < saved.Items.Count; i += collection.Parts.Length)
            {
                if (
                    saved.Items[i] is SavedObject key
                    && (comparer != null || IsComparedByValue(key.Restored))
                )
                    work.FillNow(key);
            }
            return collection.MakeWith(values, comparer);
        }

        static bool IsComparedByValue(object key) =>
            key != null
            && (
                key.GetType().GetMethod(nameof(GetHashCode), Type.EmptyTypes).DeclaringType != typeof(object)
                || SavedCollection.ArgumentsOf(key.GetType(), typeof(IComparable<>)) != null
                || key is IComparable
            );

        void FillCollection(object made, SavedObject items)
        {
            SavedCollection collection = SavedCollection.Of(made.GetType());
            List<object> values = ItemsOf(items, made.GetType(), collection.Parts);
            work.AddLater(() =>
            {
                foreach (object[] addition in collection.Additions(values))
                    work.Try(() => collection.Add(made, addition));
            });
        }

        /// <summary>A member that the file lacks has what the constructor gives it.</summary>
        object MakeRecord(SavedObject saved, Type type, object comparer)
        {
            RequireKind(saved, SavedContentKind.Map, type);
            object record;
            if (SavedShapes.SystemBaseOf(type) != null)
                record = SavedCollection.Of(type).MakeEmpty(comparer);
            else if (
                type.IsValueType
                || type.GetConstructor(Members.Instance, null, Type.EmptyTypes, null) != null
            )
                record = Activator.CreateInstance(type, nonPublic: true);
            else
                record = Members.Allocate(type);

            if (type.IsValueType)
                FillRecord(record, saved);
            else
                work.FillLater(saved, () => FillRecord(record, saved));
            return record;
        }

        void FillRecord(object record, SavedObject saved)
        {
            Type type = record.GetType();
            for (int i = 0; i < saved.Items.Count; i += 2)
            {
                var name = saved.Items[i] as string;
                object item = saved.Items[i + 1];
                SavedMember member = SavedMember.Of(type).Find(each => each.Name == name);
                if (member != null)
                    work.Try(() => FillMember(record, member, item), type.Name + "." + name);
                else if (name == SavedShapes.ItemsKey && SavedShapes.SystemBaseOf(type) != null)
                    work.Try(() => FillCollection(record, item as SavedObject));
                else if (name != SavedShapes.IdentityKey)
                    work.NoteProblem(type.Name + " has no member " + name);
            }
        }

        void FillMember(object record, SavedMember member, object item)
        {
            object value = ValueOf(item, member.Type, RestoreWork.DefaultOf(record, member));
            // A struct is about to be copied.
            if (member.HasAccessors && !record.GetType().IsValueType)
                work.SetLater(() =>
                    work.Try(() => member.Set(record, value), record.GetType().Name + "." + member.Name)
                );
            else
                member.Set(record, value);
        }
    }
}
