using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// The closures and iterators that have lost a variable. Their code would find a null where it never
    /// could before, so it must not run.
    /// </summary>
    sealed class DamagedClosures
    {
        readonly Dictionary<object, List<FieldInfo>> lost = new Dictionary<object, List<FieldInfo>>(
            new IdentityComparer()
        );

        /// <summary>Notes a field that has not got its value, if that is a variable of the source.</summary>
        internal void Note(object owner, FieldInfo field)
        {
            if (!IsClosure(owner))
                return;
            if (!lost.ContainsKey(owner))
                lost[owner] = new List<FieldInfo>();
            lost[owner].Add(field);
        }

        static bool IsClosure(object value) => value != null && TypeSchema.Of(value.GetType()).IsGenerated;

        /// <summary>Whether an iterator came with all of its variables, so that it can go on.</summary>
        internal bool IsWhole(object iterator) => iterator != null && LostBy(iterator).Count == 0;

        /// <summary>
        /// For a delegate that has been read, why it cannot run; or null if it came with the variables that
        /// its lambdas use.
        /// </summary>
        internal Loss LossOf(object function)
        {
            if (function is Loss loss)
                return loss;
            foreach (Delegate part in ShieldedCallback.Inside((Delegate)function).GetInvocationList())
            {
                List<FieldInfo> variables = LostBy(part.Target);
                if (variables.Count > 0 && UsesAny(part.Method, variables))
                    return new Loss("it has lost a variable");
            }
            return null;
        }

        /// <summary>The lost variables of a closure, and of those of the scopes around it.</summary>
        List<FieldInfo> LostBy(object closure)
        {
            var variables = new List<FieldInfo>();
            if (lost.Count == 0 || !IsClosure(closure))
                return variables;

            var scopes = new List<object> { closure };
            var seen = new HashSet<object>(scopes, new IdentityComparer());
            for (int i = 0; i < scopes.Count; i++)
            {
                if (lost.TryGetValue(scopes[i], out List<FieldInfo> own))
                    variables.AddRange(own);
                foreach (FieldInfo field in TypeSchema.Of(scopes[i].GetType()).Fields)
                {
                    object value = field.GetValue(scopes[i]);
                    if (IsClosure(value) && seen.Add(value))
                        scopes.Add(value);
                }
            }
            return variables;
        }

        /// <summary>Whether a lambda, or one that it calls or makes, names one of these variables.</summary>
        static bool UsesAny(MethodBase lambda, List<FieldInfo> variables)
        {
            var methods = new List<MethodBase> { lambda };
            for (int i = 0; i < methods.Count; i++)
            {
                // The code of an async lambda is in a class of its own.
                if (methods[i].IsDefined(typeof(StateMachineAttribute), inherit: false))
                    return true;

                foreach (MemberInfo member in IlScanner.MembersUsedBy(methods[i]))
                {
                    if (
                        variables.Exists(field =>
                            field.Name == member.Name && field.DeclaringType == member.DeclaringType
                        )
                    )
                        return true;
                    if (
                        member is MethodBase callee
                        && Members.IsGenerated(callee)
                        && !methods.Contains(callee)
                    )
                        methods.Add(callee);
                }
            }
            return false;
        }
    }
}
