using System;
using System.Collections.Generic;

namespace Plait.Weaving
{
    /// <summary>What a piece of code reads, other than constants.</summary>
    [Flags]
    enum Inputs
    {
        None = 0,

        /// <summary>The engine, a clock, a file, a random number, or code that is not known.</summary>
        World = 1,

        /// <summary>A static field that is assigned while the game runs.</summary>
        Variables = 2,

        /// <summary>An object in a static field. The field stays, but the object may change.</summary>
        Objects = 4,
    }

    /// <summary>A statement, a method or a field's initializer, and the code that it depends on.</summary>
    sealed class CodeNode
    {
        /// <summary>
        /// The other statements that count as this code itself, such as one that sets its local.
        /// </summary>
        internal readonly List<CodeNode> Parts = new List<CodeNode>();

        /// <summary>The methods that it calls, and the initializers of the fields that it reads.</summary>
        internal readonly List<CodeNode> Uses = new List<CodeNode>();

        /// <summary>A hash of its instructions and, once solved, of those of its parts.</summary>
        internal long OwnHash = 1;

        /// <summary>Once solved, a hash that covers what it uses too.</summary>
        internal long DeepHash;

        /// <summary>What its instructions read and, once solved, what all that it depends on reads.</summary>
        internal Inputs Inputs;

        /// <summary>Whether this is a method that returns a number, a string or a struct.</summary>
        internal bool ReturnsValue;

        /// <summary>
        /// Whether this is a method that tells the game's state at one moment, such as the time or the next
        /// id. An edit to it is no reason to ask again, so it is left out of its callers' hashes.
        /// </summary>
        bool TakesSample => ReturnsValue && (Inputs & (Inputs.World | Inputs.Variables)) != 0;

        internal void Mix(long bits) => OwnHash = Combine(OwnHash, bits);

        internal void Mix(string text)
        {
            foreach (char unit in text)
                Mix(unit);
            Mix(-text.Length);
        }

        /// <summary>
        /// One step of the 64-bit FNV hash, with the high bits folded back into the low ones.
        /// </summary>
        static long Combine(long hash, long bits)
        {
            const long FnvPrime = 0x100000001b3;
            const int FoldShift = 29;
            hash = (hash ^ bits) * FnvPrime;
            return hash ^ (long)((ulong)hash >> FoldShift);
        }

        /// <summary>
        /// Spreads hashes and inputs along the edges. The graph has cycles, so a hash is taken in rounds, of
        /// which each reaches one edge further.
        /// </summary>
        internal static void Solve(List<CodeNode> nodes)
        {
            const int OwnRounds = 8;
            const int DeepRounds = 24;

            SpreadInputs(nodes);
            foreach (CodeNode node in nodes)
            {
                node.Uses.RemoveAll(used => used.TakesSample);
                node.DeepHash = node.OwnHash;
            }
            Spread(nodes, OwnRounds, throughUses: false);
            foreach (CodeNode node in nodes)
                node.OwnHash = node.DeepHash;
            Spread(nodes, DeepRounds, throughUses: true);
        }

        static void Spread(List<CodeNode> nodes, int rounds, bool throughUses)
        {
            var next = new long[nodes.Count];
            for (int round = 0; round < rounds; round++)
            {
                for (int i = 0; i < nodes.Count; i++)
                {
                    next[i] = CombineAll(nodes[i].OwnHash, nodes[i].Parts);
                    if (throughUses)
                        next[i] = CombineAll(next[i], nodes[i].Uses);
                }
                for (int i = 0; i < nodes.Count; i++)
                    nodes[i].DeepHash = next[i];
            }
        }

        static long CombineAll(long hash, List<CodeNode> others)
        {
            for (int i = 0; i < others.Count; i++)
                hash = Combine(hash, others[i].DeepHash);
            return hash;
        }

        static void SpreadInputs(List<CodeNode> nodes)
        {
            var users = new Dictionary<CodeNode, List<CodeNode>>(nodes.Count);
            foreach (CodeNode node in nodes)
                users[node] = new List<CodeNode>();
            foreach (CodeNode node in nodes)
            {
                foreach (CodeNode part in node.Parts)
                    users[part].Add(node);
                foreach (CodeNode used in node.Uses)
                    users[used].Add(node);
            }

            var changed = new Stack<CodeNode>(nodes.FindAll(node => node.Inputs != Inputs.None));
            while (changed.Count > 0)
            {
                CodeNode node = changed.Pop();
                foreach (CodeNode user in users[node])
                {
                    if ((node.Inputs & ~user.Inputs) == Inputs.None)
                        continue;
                    user.Inputs |= node.Inputs;
                    changed.Push(user);
                }
            }
        }
    }
}
