using System;
using System.Collections;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Mends the library's containers that are copied field by field although they hold hashes or an order.
    /// </summary>
    static class Repairs
    {
        /// <summary>What a copy of this type needs once its keys are whole, or null.</summary>
        internal static Action<object> For(Type type)
        {
            if (type.Name == "PriorityQueue`2")
                return queue => type.GetMethod("Heapify", Members.Instance).Invoke(queue, null);
            if (type.Namespace != "System.Linq")
                return null;
            if (type.Name == "Lookup`2")
                return lookup => RehashLookup(type, lookup);
            return type.Name == "Set`1" ? RehashSet : (Action<object>)null;
        }

        /// <summary>
        /// A lookup has no way to add to it, and its enumerators rely on its ring of groups.
        /// </summary>
        static void RehashLookup(Type type, object lookup)
        {
            MethodInfo hashOf = type.GetMethod("InternalGetHashCode", Members.Instance);
            object last = Internals.Get(lookup, "lastGrouping");
            if (last == null)
                return;

            FieldInfo key = Internals.Field(last.GetType(), "key");
            FieldInfo hash = Internals.Field(last.GetType(), "hashCode");
            FieldInfo next = Internals.Field(last.GetType(), "next");
            object group = last;
            do
            {
                hash.SetValue(group, hashOf.Invoke(lookup, new[] { key.GetValue(group) }));
                group = next.GetValue(group);
            } while (group != last);
            type.GetMethod("Resize", Members.Instance).Invoke(lookup, null);
        }

        /// <summary>
        /// On Mono, <c>Distinct</c> and its like keep the items that they have seen in such a set.
        /// </summary>
        static void RehashSet(object set)
        {
            Type type = set.GetType();
            object rebuilt = Activator.CreateInstance(type, Internals.Get(set, "comparer"));
            var slots = (IList)Internals.Get(set, "slots");
            int count = (int)Internals.Get(set, "count");
            MethodInfo add = type.GetMethod("Add");
            for (int i = 0; i < count; i++)
            {
                bool isRemoved = (int)Internals.Get(slots[i], "hashCode") < 0;
                if (!isRemoved)
                    add.Invoke(rebuilt, new[] { Internals.Get(slots[i], "value") });
            }
            Internals.Transplant(rebuilt, set);
        }
    }
}
