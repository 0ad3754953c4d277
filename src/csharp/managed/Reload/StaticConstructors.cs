using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Runs the new code's static constructors for the classes that the old code was using. This comes before
    /// anything has changed, so that the edit can be refused if one of them fails.
    /// </summary>
    static class StaticConstructors
    {
        /// <summary>While they run: for each of those classes, the old code's computed statements.</summary>
        static Dictionary<Type, HashSet<long>> oldStatements;

        internal static void Save(GraphWriter graph)
        {
            List<Type> types = Statics
                .InUse()
                .FindAll(type => Assemblies.Rewritten || Statics.ValuesOf(type) != null);

            // A script that has instances is in use, although it may only now get its first static.
            var seen = new HashSet<Type>(types);
            foreach (ScriptClass script in Instances.ByScript().Keys)
            {
                for (Type type = script.Type; type != typeof(Entity); type = type.BaseType)
                {
                    if (type.TypeInitializer == null && seen.Add(type))
                        types.Add(type);
                }
            }

            graph.Out.Write(types.Count);
            foreach (Type type in types)
            {
                long[] statements = Initializers.ComputedStatementsOf(type);
                graph.WriteType(type);
                graph.Out.Write(statements.Length);
                foreach (long statement in statements)
                    graph.Out.Write(statement);
            }
        }

        /// <summary>Throws the exception of the first that fails.</summary>
        internal static void Run(GraphReader graph)
        {
            var types = new List<Type>();
            var statements = new Dictionary<Type, HashSet<long>>();
            for (int left = graph.In.ReadInt32(); left > 0; left--)
            {
                Type type = graph.Types.ReadName();
                var hashes = new HashSet<long>();
                for (int hashesLeft = graph.In.ReadInt32(); hashesLeft > 0; hashesLeft--)
                    hashes.Add(graph.In.ReadInt64());
                if (type?.TypeInitializer == null)
                    continue;
                types.Add(type);
                statements[type] = hashes;
            }

            oldStatements = statements;
            try
            {
                foreach (Type type in types)
                {
                    RuntimeHelpers.RunClassConstructor(type.TypeHandle);
                    // Each has had a call's time limit to itself before. A warm-up has no clock.
                    if (Engine.OnGameThread)
                        GuardServices.RestartClock();
                }
            }
            finally
            {
                oldStatements = null;
            }
        }

        /// <summary>
        /// Whether a static constructor may go on although a statement has thrown. One that has not been
        /// edited has run before. It fails only for lack of the game's state, and its field will get the old
        /// value.
        /// </summary>
        internal static bool MaySkip(Type type, long statement)
        {
            HashSet<long> hashes = null;
            return oldStatements?.TryGetValue(type, out hashes) == true && hashes.Contains(statement);
        }
    }
}
