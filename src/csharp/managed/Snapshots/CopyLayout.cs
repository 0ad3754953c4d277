using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Copies the objects from <paramref name="first"/> up to <paramref name="end"/>. Each reference that
    /// differs from the one that it replaces goes to <see cref="ObjectTracker.Discover"/>.
    /// </summary>
    delegate void CopyOut(
        ObjectTracker tracker,
        object[] objects,
        int first,
        int end,
        object[] references,
        int firstReference,
        IntPtr data
    );

    /// <summary>Writes that many objects' contents back.</summary>
    delegate void CopyBack(int count, object[] references, IntPtr data);

    /// <summary>
    /// How the objects of one type lie in a snapshot. Each has a run of references, of which the first is the
    /// object itself, and a run of plain data. The statics of a class count as one object.
    /// </summary>
    sealed class CopyLayout
    {
        /// <summary>Each object's data starts at a multiple of this.</summary>
        internal const int Alignment = 8;

        static readonly Dictionary<Type, CopyLayout> ofObjects = new Dictionary<Type, CopyLayout>();
        static readonly Dictionary<Type, CopyLayout> ofStatics = new Dictionary<Type, CopyLayout>();

        /// <summary>For the fields that every instance has.</summary>
        internal static readonly CopyLayout OfEntities = OfFields(typeof(Entity), CopyRules.FieldsOfEntity());

        internal static readonly CopyLayout OfCore = OfFields(null, CopyRules.CoreStatics());

        internal Treatment Treatment = Treatment.Copied;
        internal bool IsArray;
        internal bool IsPartlyLost;

        // These are for one object, or for one element of an array.
        internal int ReferenceCount;
        internal int DataBytes;

        internal CopyOut CopyOut;
        internal CopyBack CopyBack;

        internal static CopyLayout Of(Type type) => Cached(ofObjects, type, Describe);

        internal static CopyLayout OfStatics(Type type) =>
            Cached(ofStatics, type, owner => OfFields(null, Statics.AllFieldsOf(owner)));

        /// <summary>
        /// A static constructor may end on any thread. The lock is not held while code is compiled, which may
        /// wait for that thread.
        /// </summary>
        static CopyLayout Cached(Dictionary<Type, CopyLayout> cache, Type type, Func<Type, CopyLayout> make)
        {
            lock (cache)
            {
                if (cache.TryGetValue(type, out CopyLayout known))
                    return known;
            }
            CopyLayout layout = make(type);
            lock (cache)
                return cache[type] = layout;
        }

        static CopyLayout Describe(Type type)
        {
            Treatment treatment = CopyRules.TreatmentOf(type);
            if (treatment != Treatment.Copied)
                return new CopyLayout { Treatment = treatment };
            if (type.IsArray)
                return CopyEmitter.LayoutOfArray(type);

            CopyLayout layout = OfFields(type, CopyRules.FieldsOf(type).ToArray());
            layout.IsPartlyLost = CopyRules.IsPartlyLost(type);
            return layout;
        }

        static CopyLayout OfFields(Type owner, FieldInfo[] fields) => CopyEmitter.LayoutOf(owner, fields);

        internal long ReferencesOf(object value) => 1 + ReferenceCount * LengthOf(value);

        internal long DataBytesOf(object value) => (DataBytes * LengthOf(value) + Alignment - 1) & -Alignment;

        long LengthOf(object value) => IsArray ? ((Array)value).Length : 1;
    }
}
