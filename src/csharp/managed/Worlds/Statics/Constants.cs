using System;
using System.Collections.Generic;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>
    /// Finds the static fields that still hold all that their initializers made, and names the objects in
    /// them. Such a field is not saved, and a reference to such an object is saved as its name. So a patch's
    /// edits to a table take effect, and it does not matter whether a class has been used yet.
    /// <para>
    /// It goes by contents and not by identity, so that a world which has been loaded gives the same answers
    /// as the one that was saved.
    /// </para>
    /// </summary>
    sealed class Constants
    {
        /// <summary>An object or a struct, and where it is.</summary>
        sealed class Place
        {
            internal Definition Definition;
            internal object Value;

            // It is in a field, or else is one of the parts of another.
            internal FieldInfo Field;
            internal Place Outer;
            internal int Index;

            /// <summary>The values of its own parts, and the step to each once that is needed.</summary>
            internal List<object> Parts;
            internal string[] Steps;
        }

        readonly Dictionary<object, Place> places = new Dictionary<object, Place>(new IdentityComparer());
        readonly Dictionary<Definition, object> objects = new Dictionary<Definition, object>();

        /// <summary>
        /// Whether a field holds what a part has recorded, with the same objects shared as there were. If so,
        /// its objects get names.
        /// </summary>
        internal bool TryAdd(FieldInfo field, Part recorded, object value)
        {
            var found = new List<Place>();
            bool isIntact = Matches(recorded, value, new Place { Field = field }, found);
            // The list grows while it is being read.
            for (int i = 0; i < found.Count && isIntact; i++)
                isIntact = PartsMatch(found[i], found);

            // An object that has a field of its own goes by that, wherever it was found first.
            if (!isIntact)
                found.ForEach(Forget);
            else if (recorded.Child != null && places.TryGetValue(value, out Place own) && own.Field == null)
                own.Field = field;
            return isIntact;
        }

        void Forget(Place place)
        {
            objects.Remove(place.Definition);
            places.Remove(place.Value);
        }

        /// <summary>
        /// An object that is new gets <paramref name="place"/>, for its parts to be compared.
        /// </summary>
        bool Matches(Part recorded, object value, Place place, List<Place> found)
        {
            Definition definition = recorded.Child;
            if (definition == null)
                return recorded.Value.Matches(value)
                    && !(value is Entity && value.GetType() != typeof(Entity));
            if (DefinitionLayout.Of(value) != definition.Layout || !CanBeCompared(value, definition.Layout))
                return false;
            if (objects.TryGetValue(definition, out object known))
                return known == value;

            if (!definition.Layout.IsStruct && !(value is Delegate))
            {
                if (places.ContainsKey(value))
                    return false;
                places[value] = place;
                objects[definition] = value;
            }
            place.Definition = definition;
            place.Value = value;
            found.Add(place);
            return true;
        }

        /// <summary>
        /// Whether a definition has recorded just what a saved world would keep of an object. An opaque one
        /// has all of the library's fields, with capacities and counts of changes that a load does not bring
        /// back.
        /// </summary>
        static bool CanBeCompared(object value, DefinitionLayout layout)
        {
            // A delegate has no identity in a saved world, and so cannot stand for the closure behind it.
            if (value is Delegate function)
                return Array.TrueForAll(function.GetInvocationList(), CapturesNothing);

            Shape shape = Shapes.Of(value.GetType());
            bool isOpaque = layout.Kind == DefinitionKind.Opaque;
            if (shape is ObjectShape fields && Assemblies.IsScript(shape.Type.Assembly))
                return !isOpaque && !fields.HasNonSerializedFields;
            return !isOpaque || !(shape is CollectionShape || shape is RandomShape || value is StringBuilder);
        }

        static bool CapturesNothing(Delegate function) =>
            function.Target == null || GeneratedNames.IsHomeOfLambdas(function.Target.GetType());

        bool PartsMatch(Place place, List<Place> found)
        {
            Part[] recorded = place.Definition.Parts;
            DefinitionLayout layout = place.Definition.Layout;
            if (recorded == null || layout.Kind == DefinitionKind.Opaque)
                return place.Definition.Describes(place.Value);
            if (layout.Kind == DefinitionKind.Collection && FreeSlots.AreIn(place.Value))
                return false;

            place.Parts = layout.ValuesOf(place.Value, recorded.Length);
            if (place.Parts?.Count != recorded.Length)
                return false;
            for (int i = 0; i < recorded.Length; i++)
            {
                Place inner = recorded[i].Child == null ? null : new Place { Outer = place, Index = i };
                if (!Matches(recorded[i], place.Parts[i], inner, found))
                    return false;
            }
            return true;
        }

        /// <summary>The items of an object's <see cref="Kinds.Constant"/>, or null if it is none.</summary>
        internal string[] PathOf(object value)
        {
            if (places.Count == 0 || !places.TryGetValue(value, out Place place))
                return null;
            var path = new List<string>();
            for (; place.Field == null; place = place.Outer)
            {
                Place outer = place.Outer;
                outer.Steps = outer.Steps ?? ConstantPaths.StepsTo(outer.Definition.Layout, outer.Parts);
                path.Add(outer.Steps[place.Index]);
            }
            path.Add(Members.SourceName(place.Field));
            path.Add(TypeCatalog.NameOf(place.Field.DeclaringType));
            path.Reverse();
            return path.ToArray();
        }
    }
}
