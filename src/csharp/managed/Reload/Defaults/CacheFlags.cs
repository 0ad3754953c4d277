using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A library may note in a private <c>bool</c> that it has filled a cache. If the cache starts afresh, so
    /// must that. It is known by never being used without the cache.
    /// </summary>
    static class CacheFlags
    {
        internal static void Reset(List<StaticField> fieldsOfClass)
        {
            List<StaticField> caches = fieldsOfClass.FindAll(field => field.StartsAfresh);
            if (caches.Count == 0)
                return;
            foreach (StaticField field in fieldsOfClass)
            {
                bool isRaised =
                    field.Field.IsPrivate && field.Field.FieldType == typeof(bool) && !field.Old.IsIntact;
                if (isRaised && IsOnlyUsedWith(field.Field, caches.ConvertAll(cache => cache.Field)))
                    field.StartsAfresh = true;
            }
        }

        internal static bool IsOnlyUsedWith(FieldInfo flag, List<FieldInfo> caches)
        {
            foreach (MethodInfo method in flag.DeclaringType.GetMethods(Members.Instance | Members.Static))
            {
                List<MemberInfo> used;
                try
                {
                    used = IlScanner.MembersUsedBy(method);
                }
                catch (Exception)
                {
                    // It names an assembly that is missing, and so has never run.
                    continue;
                }
                if (used.Contains(flag) && !caches.Exists(used.Contains))
                    return false;
            }
            return true;
        }
    }
}
