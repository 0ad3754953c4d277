using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Gathers the nodes of a world for Rust. One node is written at a time: its items, and then its entries.
    /// The records are in native memory, since a checksum in each frame would keep the collector busy.
    /// </summary>
    sealed unsafe class GraphBuilder : IDisposable
    {
        readonly List<string> texts = new List<string>();

        /// <summary>By reference, which is quick. The runtime merges the texts that are equal.</summary>
        readonly IdentityTable textIndices = new IdentityTable();
        readonly List<object> engineStructs = new List<object>();

        readonly Records nodes = new Records(sizeof(WorldNodeRecord));
        readonly Records items = new Records(sizeof(WorldItem));

        /// <summary>The node that is being written, but for its kind.</summary>
        WorldNodeRecord open;

        sealed class Records
        {
            readonly long size;
            long capacity;
            internal IntPtr Start;
            internal uint Count;

            internal Records(int size)
            {
                this.size = size;
            }

            internal void* Add()
            {
                if (Count == capacity)
                {
                    capacity = 2 * capacity + 256;
                    var bytes = (IntPtr)(capacity * size);
                    Start = Count == 0 ? Marshal.AllocHGlobal(bytes) : Marshal.ReAllocHGlobal(Start, bytes);
                }
                Count++;
                return (byte*)Start + (Count - 1) * size;
            }

            internal void* CopyToScratch()
            {
                byte* copy = Scratch.Allocate(Count * size);
                if (Count > 0)
                    Buffer.MemoryCopy((void*)Start, copy, Count * size, Count * size);
                return copy;
            }
        }

        internal WorldItem Text(string text) => Items.Of(WorldItemKind.Text, IndexOf(text));

        /// <summary>Stands for what cannot be saved. The words are to follow "it is".</summary>
        internal WorldItem Lost(string what)
        {
            LostCount++;
            return Items.Of(WorldItemKind.Lost, IndexOf(what));
        }

        internal int LostCount { get; private set; }

        internal WorldItem EngineStruct(object value)
        {
            engineStructs.Add(value);
            return Items.Of(WorldItemKind.Value, engineStructs.Count - 1);
        }

        int IndexOf(string text)
        {
            int index = textIndices.Find(text);
            if (index != IdentityTable.Absent)
                return index;
            textIndices.Add(text, texts.Count);
            texts.Add(text);
            return texts.Count - 1;
        }

        /// <summary>A node that others may refer to before <c>End</c> gives it its contents.</summary>
        internal WorldItem Reserve()
        {
            nodes.Add();
            return Items.Of(WorldItemKind.Node, nodes.Count - 1);
        }

        internal void AddItem(WorldItem item)
        {
            *(WorldItem*)items.Add() = item;
            open.ItemCount++;
        }

        internal void AddEntry(WorldItem key, WorldItem value)
        {
            *(WorldItem*)items.Add() = key;
            *(WorldItem*)items.Add() = value;
            open.EntryCount++;
        }

        internal void AddEntry(string name, WorldItem value) => AddEntry(Text(name), value);

        /// <summary>For bookkeeping, of which a missing entry reads as nil.</summary>
        internal void AddUnlessNil(string name, WorldItem value)
        {
            if (value.Kind != WorldItemKind.Nil)
                AddEntry(name, value);
        }

        internal void AddFlag(string name, bool isSet)
        {
            if (isSet)
                AddEntry(name, Items.Bool(true));
        }

        /// <summary>Gives a reserved node all that has been added since the last one ended.</summary>
        internal WorldItem End(WorldItem node, string kind)
        {
            open.Kind = (uint)IndexOf(kind);
            ((WorldNodeRecord*)nodes.Start)[node.Low] = open;
            open = new WorldNodeRecord { First = items.Count };
            return node;
        }

        internal WorldItem End(string kind) => End(Reserve(), kind);

        /// <summary>The graph is on the scratch stack.</summary>
        internal WorldGraph Finish(WorldItem root) =>
            new WorldGraph
            {
                Texts = Outgoing.Texts(texts),
                Nodes = new WorldNodeRecordSlice((WorldNodeRecord*)nodes.CopyToScratch(), nodes.Count),
                Items = new WorldItemSlice((WorldItem*)items.CopyToScratch(), items.Count),
                Values = Outgoing.Values(engineStructs),
                Root = (uint)root.Low,
            };

        public void Dispose()
        {
            Marshal.FreeHGlobal(nodes.Start);
            Marshal.FreeHGlobal(items.Start);
        }
    }
}
