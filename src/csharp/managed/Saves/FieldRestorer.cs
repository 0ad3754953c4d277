using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Sets an instance's fields from a graph of <see cref="SavedObject"/>s, and notes what does not fit.
    /// <see cref="ObjectRestorer"/> makes the values.
    /// </summary>
    static class FieldRestorer
    {
        internal static List<FieldMisfit> Restore(Entity instance, SavedObject fields)
        {
            List<SavedMember> members = SavedMember.Of(instance.GetType());
            var misfits = new List<FieldMisfit>();
            for (int i = 0; i < fields.Items.Count; i += 2)
            {
                var name = (string)fields.Items[i];
                SavedMember member = members.Find(each => each.Name == name);
                if (member == null)
                    misfits.Add(new FieldMisfit { Field = name, Reason = MisfitReason.Unknown });
                else
                    RestoreField(instance, member, fields.Items[i + 1], misfits);
            }
            return misfits;
        }

        static void RestoreField(Entity instance, SavedMember member, object item, List<FieldMisfit> misfits)
        {
            var work = new RestoreWork(instance, item);
            try
            {
                object value = new ObjectRestorer(work).ValueOf(
                    item,
                    member.Type,
                    RestoreWork.DefaultOf(instance, member)
                );
                work.Finish();
                if (work.Refusal != null)
                    throw Conversion.Refusal(work.Refusal);
                member.Set(instance, value);
            }
            catch (Exception failure) when (SavedShapes.IsLocal(failure))
            {
                // A later field may share what has been begun.
                work.Finish();
                string cause = SavedShapes.Describe(failure);
                misfits.Add(
                    new FieldMisfit
                    {
                        Field = member.Name,
                        Reason = MisfitReason.Refused,
                        Cause = cause,
                    }
                );
                return;
            }

            if (work.FirstProblem != null)
                misfits.Add(
                    new FieldMisfit
                    {
                        Field = member.Name,
                        Reason = MisfitReason.Partial,
                        Cause = work.FirstProblem,
                    }
                );
            foreach (ulong entity in work.Awaited)
                misfits.Add(
                    new FieldMisfit
                    {
                        Field = member.Name,
                        Reason = MisfitReason.Awaits,
                        Awaited = entity,
                    }
                );
        }
    }
}
