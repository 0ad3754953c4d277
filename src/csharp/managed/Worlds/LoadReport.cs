using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>What the reading of a saved world has found that must be dealt with afterwards.</summary>
    sealed class LoadReport
    {
        const int MaxWarnings = 20;

        /// <summary>An object, and its fields that are to get what its constructor gives them.</summary>
        internal sealed class Unfinished
        {
            internal object Owner;
            internal List<FieldInfo> Fields = new List<FieldInfo>();
        }

        internal readonly List<Unfinished> UnfinishedObjects = new List<Unfinished>();

        /// <summary>Their finalizers are off until the world is installed.</summary>
        internal readonly List<object> Finalizable = new List<object>();

        /// <summary>What the installing does besides.</summary>
        internal readonly List<Action> OnInstall = new List<Action>();

        /// <summary>The iterators and closures that have lost a variable.</summary>
        readonly IdentityTable damaged = new IdentityTable();
        readonly IdentityTable unfinishedIndices = new IdentityTable();
        readonly SortedSet<string> warnings = new SortedSet<string>(StringComparer.Ordinal);
        bool hasMoreWarnings;
        bool hasDamage;

        internal void Note(string what, Loss loss)
        {
            if (loss == ValueReader.NotSaved)
                return;
            string warning = what + " (" + loss.Why + ")";
            if (warnings.Count < MaxWarnings)
                warnings.Add(warning);
            else
                hasMoreWarnings |= !warnings.Contains(warning);
        }

        internal List<string> Warnings()
        {
            var all = new List<string>(warnings);
            if (hasMoreWarnings)
                all.Add("and more");
            return all;
        }

        internal void NeedsDefault(object owner, FieldInfo field)
        {
            if (unfinishedIndices.Add(owner, UnfinishedObjects.Count))
                UnfinishedObjects.Add(new Unfinished { Owner = owner });
            UnfinishedObjects[unfinishedIndices.Find(owner)].Fields.Add(field);
        }

        internal void MarkDamaged(object generated)
        {
            damaged.Add(generated);
            hasDamage = true;
        }

        /// <summary>
        /// Whether an iterator, or another or a closure that it holds, has lost a variable.
        /// </summary>
        internal bool IsDamaged(object iterator, LoadBudget budget)
        {
            if (!hasDamage)
                return false;
            var seen = new IdentityTable();
            var pending = new Stack<object>();
            pending.Push(iterator);
            while (pending.Count > 0)
            {
                budget.SpendStep();
                object next = pending.Pop();
                if (next == null || !Members.IsGenerated(next.GetType()) || !seen.Add(next))
                    continue;
                if (damaged.Find(next) != IdentityTable.Absent)
                    return true;
                foreach (FieldInfo field in next.GetType().GetFields(Members.Instance))
                {
                    if (!Storage.TypeFor(field.FieldType).IsValueType)
                        pending.Push(field.GetValue(next));
                }
            }
            return false;
        }
    }
}
