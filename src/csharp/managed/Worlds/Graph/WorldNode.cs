using System;

namespace Plait.Hosting
{
    /// <summary>
    /// C#'s nodes of a saved world, for the time of the request that brings them. Every index in it is in
    /// range, and nothing else about it is known.
    /// </summary>
    sealed unsafe class LoadedGraph
    {
        internal readonly WorldGraph Records;
        readonly string[] texts;

        internal LoadedGraph(WorldGraph records)
        {
            Records = records;
            texts = new string[records.Texts.Length];
        }

        internal static Exception Damaged(string cause) =>
            Conversion.Refusal("the saved world is damaged: " + cause);

        internal string TextAt(long index) =>
            texts[index] ?? (texts[index] = Incoming.Text(Records.Texts.Start[index]));

        /// <summary>The text that an item must be.</summary>
        internal string TextOf(WorldItem item) =>
            item.Kind == WorldItemKind.Text ? TextAt(item.Low) : throw Damaged("a name is missing");

        /// <summary>The node that an item must be.</summary>
        internal WorldNode NodeOf(WorldItem item) =>
            item.Kind == WorldItemKind.Node
                ? new WorldNode(this, (int)item.Low)
                : throw Damaged("a node is missing");

        /// <summary>The same for one that must have this kind.</summary>
        internal WorldNode NodeOf(WorldItem item, string kind) =>
            NodeOf(item).Kind == kind ? NodeOf(item) : throw Damaged("a " + kind + " is missing");
    }

    /// <summary>One node of a <see cref="LoadedGraph"/>.</summary>
    unsafe struct WorldNode
    {
        readonly LoadedGraph graph;
        internal readonly int Index;

        internal WorldNode(LoadedGraph graph, int index)
        {
            this.graph = graph;
            Index = index;
        }

        WorldNodeRecord* Record => graph.Records.Nodes.Start + Index;

        WorldItem* First => graph.Records.Items.Start + Record->First;

        internal string Kind => graph.TextAt(Record->Kind);
        internal int ItemCount => (int)Record->ItemCount;
        internal int EntryCount => (int)Record->EntryCount;

        internal WorldItem ItemAt(int index) =>
            (uint)index < Record->ItemCount ? First[index] : throw Damaged("has too few items");

        internal WorldItem KeyAt(int index) => *EntryAt(index);

        internal string NameAt(int index) => graph.TextOf(KeyAt(index));

        internal WorldItem ValueAt(int index) => EntryAt(index)[1];

        WorldItem* EntryAt(int index) =>
            (uint)index < Record->EntryCount
                ? First + ItemCount + 2L * index
                : throw Damaged("has too few entries");

        /// <summary>The value of the first entry that has this name as its key, or nil.</summary>
        internal WorldItem Get(string name)
        {
            for (int i = 0; i < EntryCount; i++)
            {
                if (KeyAt(i).Kind == WorldItemKind.Text && NameAt(i) == name)
                    return ValueAt(i);
            }
            return Items.Nil;
        }

        internal bool Has(string name) => Get(name).Kind != WorldItemKind.Nil;

        internal string Text(string name) => graph.TextOf(Get(name));

        internal long Int(string name) => Require(Get(name), WorldItemKind.Int).Low;

        internal ulong Entity(string name) => (ulong)Require(Get(name), WorldItemKind.Entity).Low;

        /// <summary>An item that must be an int from 0 up to a limit, which is not included.</summary>
        internal int IndexAt(int position, long limit)
        {
            long index = Require(ItemAt(position), WorldItemKind.Int).Low;
            return index >= 0 && index < limit ? (int)index : throw Damaged("has a number out of range");
        }

        internal WorldItem Require(WorldItem item, WorldItemKind kind) =>
            item.Kind == kind ? item : throw Damaged("has a value of the wrong type");

        internal Exception Damaged(string cause) => LoadedGraph.Damaged("a " + Kind + " " + cause);
    }
}
