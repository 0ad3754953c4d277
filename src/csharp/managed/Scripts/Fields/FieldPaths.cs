using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>Reads and changes the part of an instance's field that a path leads to.</summary>
    sealed unsafe class FieldPaths
    {
        readonly Entity instance;
        readonly PathRecord* path;

        internal FieldPaths(Entity instance, PathRecord* path)
        {
            this.instance = instance;
            this.path = path;
        }

        internal object Get() => Last(Walk(mayAdd: false)).Get();

        internal void Set(object value)
        {
            List<FieldPart> parts = Walk(mayAdd: true);
            FieldPart last = Last(parts);
            int first = FirstToStore(parts, resizes: !last.Exists);
            try
            {
                bool wantsDefault = value == null && !last.Exists;
                last.Set(wantsDefault ? FieldTypes.NewItem(last.Type) : Conversion.To(last.Type, value));
            }
            catch (EngineException refusal)
            {
                throw Failure(Status.Argument, refusal.Message);
            }
            StoreBack(parts, first);
        }

        internal void Remove()
        {
            List<FieldPart> parts = Walk(mayAdd: false);
            if (!Last(parts).CanRemove)
                throw Failure(Status.Argument, "only an item of a list or an entry of a map can be removed");
            int first = FirstToStore(parts, resizes: true);
            Last(parts).Remove();
            StoreBack(parts, first);
        }

        static FieldPart Last(List<FieldPart> parts) => parts[parts.Count - 1];

        /// <summary>
        /// The field, and then one part for each step. Only the last may have yet to be added.
        /// </summary>
        List<FieldPart> Walk(bool mayAdd)
        {
            MemberInfo field = ScriptFields.Require(instance, Incoming.Text(path->Field));
            var parts = new List<FieldPart> { new MemberPart(instance, field) };
            for (int i = 0; i < path->Steps.Length; i++)
            {
                PathStepRecord* step = path->Steps.Start + i;
                object key = step->IsIndex ? (object)step->Index : Incoming.Text(step->Name);
                object whole = Last(parts).Get();
                FieldPart part = whole == null ? null : FieldPart.Find(whole, key);
                bool isNew = mayAdd && i == path->Steps.Length - 1;
                if (part == null || !(part.Exists || isNew))
                    throw Failure(Status.NotFound, UpTo(i) + " " + FieldPart.WhyItLacks(whole, key));
                parts.Add(part);
            }
            return parts;
        }

        /// <summary>
        /// A change to a copy must be stored in the part that the copy came from, and so on upwards. A struct
        /// is such a copy, and so is what a property makes anew each time. This gives the index of the
        /// uppermost part to store to, and fails if any of them is read-only.
        /// </summary>
        int FirstToStore(List<FieldPart> parts, bool resizes)
        {
            List<FieldPart> again = parts.Exists(part => part.IsComputed) ? Walk(mayAdd: true) : parts;
            for (int i = parts.Count - 1; ; i--)
            {
                if (parts[i].IsReadOnly)
                    throw Failure(Status.Argument, UpTo(i) + " is read-only");
                object whole = parts[i].Whole;
                bool isCopy =
                    whole.GetType().IsValueType
                    || (resizes && i == parts.Count - 1 && whole.GetType().IsArray)
                    || (!ReferenceEquals(whole, again[i].Whole) && !(whole is Component));
                if (!isCopy)
                    return i;
            }
        }

        static void StoreBack(List<FieldPart> parts, int first)
        {
            for (int i = parts.Count - 2; i >= first; i--)
                parts[i].Set(parts[i + 1].Whole);
        }

        /// <summary>The field with its first steps, as a path spells them.</summary>
        string UpTo(long steps)
        {
            var spelling = new SharedText(path->Spelling.Start, path->Field.Length);
            if (steps > 0)
                spelling.Length = path->Steps.Start[steps - 1].SpellingEnd;
            return Incoming.Text(spelling);
        }

        EngineException Failure(Status status, string cause) =>
            new EngineException(
                status,
                instance.GetType().FullName + "." + Incoming.Text(path->Spelling) + ": " + cause
            );
    }
}
