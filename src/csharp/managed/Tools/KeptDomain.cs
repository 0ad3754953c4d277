using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Under Mono's debugger, replaced code is never unloaded. What its scripts held would then count against
    /// the memory limit after every reload.
    /// </summary>
    static class KeptDomain
    {
        /// <summary>The domain has been retired, and its threads are being halted.</summary>
        internal static void ReleaseObjects()
        {
            CoroutineRunner.All.Clear();
            foreach (Entity instance in Instances.Slots)
            {
                if ((object)instance != null)
                    Clear(Members.InstanceFields(instance.GetType()), instance);
            }
            foreach (Type type in Statics.InUse())
                Clear(type.GetFields(Members.Static), null);
        }

        static void Clear(FieldInfo[] fields, object holder)
        {
            foreach (FieldInfo field in fields)
            {
                // Reading gives null too if the field's class has failed to initialize.
                bool isVariable = !field.IsLiteral && Members.HasLoadableType(field);
                if (
                    isVariable
                    && Members.HoldsReferences(field.FieldType)
                    && HeapWalk.Read(field, holder) != null
                )
                    field.SetValue(holder, null);
            }
        }
    }
}
