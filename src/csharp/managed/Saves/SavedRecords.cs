using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Passes a graph of <see cref="SavedObject"/>s to and from Rust as a list. The first is the map of the
    /// instance's fields.
    /// </summary>
    static unsafe class SavedRecords
    {
        /// <summary>The result is on the scratch stack.</summary>
        internal static SavedObjectRecordSlice Write(SavedObject fields)
        {
            var objects = new List<SavedObject> { fields };
            var indices = new Dictionary<SavedObject, int>();
            for (int next = 0; next < objects.Count; next++)
            {
                foreach (object item in objects[next].Items)
                {
                    if (item is SavedObject part && !indices.ContainsKey(part))
                    {
                        indices[part] = objects.Count;
                        objects.Add(part);
                    }
                }
            }

            var records = (SavedObjectRecord*)
                Scratch.Allocate((long)objects.Count * sizeof(SavedObjectRecord));
            for (int i = 0; i < objects.Count; i++)
            {
                List<object> items = objects[i].Items;
                var itemRecords = (SavedItemRecord*)
                    Scratch.Allocate((long)items.Count * sizeof(SavedItemRecord));
                for (int j = 0; j < items.Count; j++)
                    itemRecords[j] = RecordOf(items[j], indices);

                records[i].ClassName = Outgoing.Text(objects[i].Class);
                records[i].Kind = objects[i].Kind;
                records[i].Items = new SavedItemRecordSlice(itemRecords, items.Count);
            }
            return new SavedObjectRecordSlice(records, objects.Count);
        }

        static SavedItemRecord RecordOf(object item, Dictionary<SavedObject, int> indices)
        {
            if (item is SavedObject part)
                return RecordOf(SavedItemKind.Object, indices[part]);
            if (item is NamedItem named)
                return RecordOf(SavedItemKind.Named, named.Name);
            if (item is LostItem lost)
                return RecordOf(SavedItemKind.Lost, lost.What);
            return RecordOf(SavedItemKind.Plain, item);
        }

        static SavedItemRecord RecordOf(SavedItemKind kind, object value) =>
            new SavedItemRecord { Kind = kind, Value = Outgoing.ValueOf(value) };

        internal static SavedObject Read(SavedObjectRecordSlice records)
        {
            var objects = new SavedObject[records.Length];
            for (int i = 0; i < objects.Length; i++)
            {
                string className = Incoming.Text(records.Start[i].ClassName);
                objects[i] = new SavedObject(className == "" ? null : className, records.Start[i].Kind);
            }
            for (int i = 0; i < objects.Length; i++)
            {
                SavedItemRecordSlice items = records.Start[i].Items;
                for (int j = 0; j < items.Length; j++)
                    objects[i].Items.Add(ItemOf(items.Start + j, objects));
            }
            return objects[0];
        }

        static object ItemOf(SavedItemRecord* record, SavedObject[] objects)
        {
            switch (record->Kind)
            {
                case SavedItemKind.Object:
                    return objects[record->Value.Bits];
                case SavedItemKind.Named:
                    return new NamedItem { Name = Incoming.ToText(&record->Value) };
                case SavedItemKind.Lost:
                    return new LostItem(Incoming.ToText(&record->Value));
                default:
                    return Incoming.ToObject(&record->Value);
            }
        }

        /// <summary>The result is on the scratch stack.</summary>
        internal static MisfitRecordSlice Write(List<FieldMisfit> misfits)
        {
            var records = (MisfitRecord*)Scratch.Allocate((long)misfits.Count * sizeof(MisfitRecord));
            for (int i = 0; i < misfits.Count; i++)
            {
                records[i].Field = Outgoing.Text(misfits[i].Field);
                records[i].Reason = misfits[i].Reason;
                records[i].Cause = Outgoing.Text(misfits[i].Cause);
                records[i].Awaited = misfits[i].Awaited;
            }
            return new MisfitRecordSlice(records, misfits.Count);
        }
    }

    /// <summary>A saved field that could not be restored whole.</summary>
    struct FieldMisfit
    {
        internal string Field;
        internal MisfitReason Reason;
        internal string Cause;
        internal ulong Awaited;
    }
}
