using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Turns an instance's public fields into a graph of <see cref="SavedObject"/>s. A class is named only
    /// where the declared type does not imply it.
    /// </summary>
    sealed class FieldSaver
    {
        /// <summary>
        /// Far above real data. A property or an iterator may make new objects without end.
        /// </summary>
        const int MaxItems = 1 << 22;

        readonly Entity instance;
        readonly Dictionary<object, SavedObject> met = new Dictionary<object, SavedObject>(
            new IdentityComparer()
        );

        /// <summary>
        /// Each reads the contents of one object, so that no graph is too deep for the stack.
        /// </summary>
        readonly Queue<Action> unread = new Queue<Action>();
        readonly HashSet<Definition> unchangedConstants = new HashSet<Definition>();
        int itemCount;

        FieldSaver(Entity instance)
        {
            this.instance = instance;
        }

        /// <summary>Gives a map of the fields.</summary>
        internal static SavedObject Save(Entity instance)
        {
            var saver = new FieldSaver(instance);
            var fields = new SavedObject(null, SavedContentKind.Map);
            foreach (SavedMember member in SavedMember.Of(instance.GetType()))
            {
                saver.itemCount = 0;
                saver.AddMember(fields, instance, member);
                while (saver.unread.Count > 0)
                    saver.unread.Dequeue()();
            }
            return fields;
        }

        void AddMember(SavedObject saved, object owner, SavedMember member)
        {
            object item;
            try
            {
                object value = member.Get(owner);
                // Restoring such a null could only take away what the new instance has set up.
                if (value == null && typeof(Delegate).IsAssignableFrom(member.Type))
                    return;
                item = member.HoldsId ? new Entity((ulong)value) : ItemOf(value, member.Type);
            }
            catch (Exception failure) when (SavedShapes.IsLocal(failure))
            {
                item = new LostItem("a property that throws " + SavedShapes.Describe(failure));
            }
            saved.AddEntry(member.Name, item);
        }

        object ItemOf(object value, Type declared)
        {
            if (++itemCount > MaxItems)
                return new LostItem("past the " + MaxItems + " values that one field may have");
            if (value == null || IsUnsetImmutableArray(value))
                return null;
            declared = Nullable.GetUnderlyingType(declared) ?? declared;
            Type type = SavedShapes.VisibleClassOf(value);

            switch (SavedShapes.Of(type))
            {
                case SavedShape.Scalar:
                    return ScalarOf(value, type, declared);
                case SavedShape.Entity:
                    return ReferenceTo((Entity)value, declared);
                case SavedShape.Component:
                    return ReferenceTo((Component)value);
                case SavedShape.None:
                    if (SavedConstants.NameOf(value) != null)
                        return ObjectOf(value, type, declared);
                    return SequenceOf(value, declared) ?? (object)new LostItem(DescribeUnsavable(value));
                default:
                    return ObjectOf(value, type, declared);
            }
        }

        internal static bool IsUnsetImmutableArray(object value) =>
            value.GetType().Name == "ImmutableArray`1"
            && (bool)value.GetType().GetProperty("IsDefault").GetValue(value);

        static string DescribeUnsavable(object value)
        {
            Type type = value.GetType();
            if (value is Delegate)
                return "a delegate";
            if (value is EngineObject)
                return "the engine's " + value;
            bool isOwn = Assemblies.IsScript(type.Assembly) && SavedShapes.SystemBaseOf(type) == null;
            return "a " + Conversion.NameOf(type) + (isOwn ? ", which has no public data" : "");
        }

        static object ScalarOf(object value, Type type, Type declared)
        {
            if (value is string text && SavedScalars.IsBroken(text))
            {
                var units = new SavedObject(SavedClassNames.NameOf(type), SavedContentKind.List);
                units.Items.AddRange(Array.ConvertAll(text.ToCharArray(), unit => (object)(long)unit));
                return units;
            }
            object item = SavedScalars.ToItem(value);
            bool isImplied = type == declared || SavedScalars.IsNatural(type);
            return isImplied ? item : SavedObject.Single(SavedClassNames.NameOf(type), item);
        }

        /// <summary>A plain <see cref="Entity"/> is only an id, whichever object stands for it.</summary>
        static object ReferenceTo(Entity entity, Type declared)
        {
            if (entity.id == Entity.NoID)
                return new LostItem("a " + entity.GetType().Name + " that is on no entity");
            bool isImplied = entity.GetType() == declared || declared.IsAssignableFrom(typeof(Entity));
            return isImplied
                ? (object)entity
                : SavedObject.Single(SavedClassNames.NameOf(entity.GetType()), entity);
        }

        object ReferenceTo(Component component)
        {
            string className = SavedClassNames.NameOf(component.GetType());
            if (component.owner == instance.id)
                return new NamedItem { Name = NamedItem.ComponentPrefix + className };
            return SavedObject.Single(className, new Entity(component.owner));
        }

        /// <summary>
        /// A query or an iterator in a variable of an interface comes back as a list. Else null.
        /// </summary>
        SavedObject SequenceOf(object value, Type declared)
        {
            Type usual = declared.IsInterface ? SavedCollection.UsualClassFor(declared) : null;
            return usual != null && value is IEnumerable ? ObjectOf(value, usual, declared) : null;
        }

        SavedObject ObjectOf(object value, Type type, Type declared)
        {
            if (!met.TryGetValue(value, out SavedObject saved))
            {
                saved = new SavedObject(null, KindOf(type));
                // The class library shares its empty arrays, and a struct has no identity.
                if (!type.IsValueType && (value as Array)?.Length != 0)
                    met[value] = saved;
                unread.Enqueue(() => Read(value, type, saved));
            }

            object comparer = SavedCollection.Of(type) == null ? null : SavedComparers.Of(value);
            if (comparer != null)
                saved.Class =
                    SavedClassNames.NameOf(type) + SavedComparers.Separator + SavedComparers.NameOf(comparer);
            else if (EngineTypes.IsStruct(type))
                saved.Class = type.Name;
            else if (type != SavedShapes.ImpliedClass(declared, saved.Kind))
                saved.Class = SavedClassNames.NameOf(type);
            return saved;
        }

        static SavedContentKind KindOf(Type type)
        {
            SavedShape shape = SavedShapes.Of(type);
            bool isMap =
                shape == SavedShape.Record
                || shape == SavedShape.None
                || (shape == SavedShape.Array && type.GetArrayRank() > 1)
                || (shape == SavedShape.Collection && SavedCollection.Of(type).IsMap);
            return isMap ? SavedContentKind.Map : SavedContentKind.List;
        }

        void Read(object value, Type type, SavedObject saved)
        {
            switch (SavedShapes.Of(type))
            {
                case SavedShape.Tuple:
                    ReadTuple(value, saved);
                    break;
                case SavedShape.Array:
                    ReadArray((Array)value, saved);
                    break;
                case SavedShape.FixedArray:
                    ReadFixedArray((IEnumerable)value, type, saved);
                    break;
                case SavedShape.Collection:
                    ReadCollection(value, SavedCollection.Of(type), saved);
                    break;
                default:
                    ReadRecord(value, type, saved);
                    break;
            }
        }

        void ReadTuple(object tuple, SavedObject saved)
        {
            FieldInfo[] fields = tuple.GetType().GetFields(Members.Instance);
            for (int i = 0; i < fields.Length; i++)
            {
                if (SavedShapes.IsRestOfTuple(i))
                    ReadTuple(fields[i].GetValue(tuple), saved);
                else
                    saved.Items.Add(ItemOf(fields[i].GetValue(tuple), fields[i].FieldType));
            }
        }

        void ReadArray(Array array, SavedObject saved)
        {
            SavedObject items = saved;
            if (array.Rank > 1)
            {
                var lengths = new SavedObject(null, SavedContentKind.List);
                for (int dimension = 0; dimension < array.Rank; dimension++)
                    lengths.Items.Add(array.GetLength(dimension));
                items = new SavedObject(null, SavedContentKind.List);
                saved.AddEntry(SavedShapes.LengthsKey, lengths);
                saved.AddEntry(SavedShapes.ItemsKey, items);
            }
            Type element = array.GetType().GetElementType();
            foreach (object item in array)
                items.Items.Add(ItemOf(item, element));
        }

        void ReadFixedArray(IEnumerable array, Type type, SavedObject saved)
        {
            Type element = Structs.ItemTypeOf(type);
            bool holdsIds = Structs.HoldsIds(type);
            foreach (object item in array)
                saved.Items.Add(holdsIds ? new Entity((ulong)item) : ItemOf(item, element));
        }

        void ReadCollection(object value, SavedCollection collection, SavedObject saved)
        {
            Type[] parts = collection.Parts;
            try
            {
                foreach (object item in collection.ItemsOf(value))
                {
                    saved.Items.Add(ItemOf(item, parts[saved.Items.Count % parts.Length]));
                    if (itemCount > MaxItems && saved.Items.Count % parts.Length == 0)
                        return;
                }
            }
            catch (Exception failure) when (SavedShapes.IsLocal(failure))
            {
                var rest = new LostItem(
                    "the rest of a sequence that throws " + SavedShapes.Describe(failure)
                );
                do saved.Items.Add(rest);
                while (saved.Items.Count % parts.Length != 0);
            }
        }

        /// <summary>
        /// What the game has changed in a constant would be lost with the name, so a copy is better.
        /// </summary>
        object IdentityOf(object constant, string name) =>
            SavedConstants.IsChanged(constant, unchangedConstants)
                ? new LostItem("that of " + name + ", which the game has changed")
                : (object)name;

        void ReadRecord(object record, Type type, SavedObject saved)
        {
            string constant = SavedConstants.NameOf(record);
            if (constant != null)
                saved.AddEntry(SavedShapes.IdentityKey, IdentityOf(record, constant));

            foreach (SavedMember member in SavedMember.Of(type))
                AddMember(saved, record, member);
            if (SavedShapes.SystemBaseOf(type) == null)
                return;

            SavedCollection collection = SavedCollection.Of(type);
            var items = new SavedObject(
                null,
                collection.IsMap ? SavedContentKind.Map : SavedContentKind.List
            );
            saved.AddEntry(SavedShapes.ItemsKey, items);
            ReadCollection(record, collection, items);
        }
    }
}
