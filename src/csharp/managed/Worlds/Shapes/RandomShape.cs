using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Both runtimes give a <c>Random</c> that has a seed the same generator. Its items are its two
    /// positions, and then its table. With no seed, .NET has another, whose items are its four words.
    /// </summary>
    sealed class RandomShape : Shape
    {
        const int TableLength = 56;
        static readonly string[] Positions = { "inext", "inextp" };
        static readonly string[] Words = { "s0", "s1", "s2", "s3" };

        internal RandomShape()
            : base(typeof(Random)) { }

        internal override long Bytes => base.Bytes + TableLength * sizeof(int);

        /// <summary>The object that has the generator, which on Mono is the <c>Random</c> itself.</summary>
        static object GeneratorOf(object random) =>
            Internals.Field(typeof(Random), "impl")?.GetValue(random) ?? random;

        /// <summary>The field of that with the state, if that is in a struct of its own.</summary>
        static FieldInfo StateField(object generator) => Internals.Field(generator.GetType(), "prng");

        static object StateOf(object generator) => StateField(generator)?.GetValue(generator) ?? generator;

        /// <summary>Null for the other generator.</summary>
        static int[] TableOf(object state)
        {
            Type type = state.GetType();
            return (int[])
                (Internals.Field(type, "seedArray") ?? Internals.Field(type, "SeedArray"))?.GetValue(state);
        }

        internal override void Write(ValueWriter writer, object value)
        {
            object state = StateOf(GeneratorOf(value));
            int[] table = TableOf(state);
            foreach (string name in table == null ? Words : Positions)
                writer.Graph.AddItem(Items.Int(Primitives.ToBits(Internals.Get(state, name))));
            for (int i = 0; i < table?.Length; i++)
                writer.Graph.AddItem(Items.Int(table[i]));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            if (node.ItemCount == Words.Length)
                return MakeUnseeded(reader, node);

            var random = new Random(0);
            object generator = GeneratorOf(random);
            object state = StateOf(generator);
            for (int i = 0; i < Positions.Length; i++)
                Internals.Field(state.GetType(), Positions[i]).SetValue(state, node.IndexAt(i, TableLength));
            int[] table = TableOf(state);
            for (int i = 0; i < TableLength; i++)
                table[i] = (int)NumberAt(node, Positions.Length + i);
            StateField(generator)?.SetValue(generator, state);
            return random;
        }

        static object MakeUnseeded(ValueReader reader, WorldNode node)
        {
            var random = new Random();
            object state = StateOf(GeneratorOf(random));
            if (TableOf(state) != null)
            {
                reader.Report.Note("a Random", new Loss("it had no seed, and Mono has no such generator"));
                return new Random((int)NumberAt(node, 0));
            }

            long allBits = 0;
            for (int i = 0; i < Words.Length; i++)
            {
                allBits |= NumberAt(node, i);
                Internals.Field(state.GetType(), Words[i]).SetValue(state, (ulong)NumberAt(node, i));
            }
            // That state never changes, and the library would wait for ever for a number in range.
            return allBits != 0 ? random : throw node.Damaged("is all zeros");
        }

        static long NumberAt(WorldNode node, int index) =>
            node.Require(node.ItemAt(index), WorldItemKind.Int).Low;
    }
}
