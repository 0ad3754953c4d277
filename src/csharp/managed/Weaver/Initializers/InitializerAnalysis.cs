using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>All the statements that give one field its first value.</summary>
    sealed class FieldInitializer
    {
        internal CodeNode Node;
        internal bool IsReadOnly;
        internal bool Borrows;
        internal bool UsesArguments;
    }

    /// <summary>The initializers of a class's static fields, or those of its instances' fields.</summary>
    sealed class ClassInitializers
    {
        /// <summary>By the fields' names in the source. Inherited fields are among them.</summary>
        internal readonly Dictionary<string, FieldInitializer> Fields =
            new Dictionary<string, FieldInitializer>();

        /// <summary>The constructors as a whole.</summary>
        internal CodeNode Whole;
    }

    /// <summary>
    /// Finds each field's initializer. A compiler joins them all into the constructors, so they are told
    /// apart again by the fields that each statement sets.
    /// </summary>
    sealed class InitializerAnalysis
    {
        readonly GameCode game;
        readonly CodeGraph graph;
        readonly Dictionary<MethodDefinition, List<InitializerStatement>> statements =
            new Dictionary<MethodDefinition, List<InitializerStatement>>();
        readonly Dictionary<TypeDefinition, ClassInitializers> ofStatics =
            new Dictionary<TypeDefinition, ClassInitializers>();
        readonly Dictionary<TypeDefinition, ClassInitializers> ofInstances =
            new Dictionary<TypeDefinition, ClassInitializers>();

        internal InitializerAnalysis(ModuleDefinition module, ReferenceResolver resolver)
        {
            game = new GameCode(module, resolver);
            graph = new CodeGraph(module, game, field => InitializerOf(field).Node);
        }

        /// <summary>Completes all that has been asked for.</summary>
        internal void Solve() => graph.Solve();

        /// <summary>The result is empty until <see cref="Solve"/> has run.</summary>
        internal ClassInitializers Of(TypeDefinition type, bool isStatic)
        {
            Dictionary<TypeDefinition, ClassInitializers> known = isStatic ? ofStatics : ofInstances;
            if (known.TryGetValue(type, out ClassInitializers initializers))
                return initializers;

            initializers = new ClassInitializers { Whole = graph.NewNode() };
            known[type] = initializers;
            graph.Later(() => Gather(type, isStatic, initializers));
            return initializers;
        }

        FieldInitializer InitializerOf(FieldDefinition field) =>
            Entry(Of(field.DeclaringType, field.IsStatic), field);

        FieldInitializer Entry(ClassInitializers initializers, FieldDefinition field)
        {
            string name = GameCode.SourceName(field);
            if (!initializers.Fields.TryGetValue(name, out FieldInitializer initializer))
            {
                initializer = new FieldInitializer
                {
                    Node = graph.NewNode(),
                    IsReadOnly = !game.IsVariable(field),
                };
                initializers.Fields[name] = initializer;
            }
            return initializer;
        }

        internal List<InitializerStatement> StatementsOf(MethodDefinition method)
        {
            if (statements.TryGetValue(method, out List<InitializerStatement> known))
                return known;

            known = InitializerStatement.AllOf(method, game, graph);
            statements[method] = known;
            // One field's initializer may read another of the same object.
            foreach (InitializerStatement statement in known.Where(each => each.UsesThis))
            {
                foreach (Instruction instruction in statement.Code.Where(each => !GameCode.Stores(each)))
                {
                    FieldDefinition field = game.FieldOf(instruction);
                    if (field != null && !field.IsStatic && !GameCode.IsTemporary(field))
                        statement.Node.Uses.Add(InitializerOf(field).Node);
                }
            }
            return known;
        }

        void Gather(TypeDefinition type, bool isStatic, ClassInitializers initializers)
        {
            var family = new List<TypeDefinition> { type };
            while (!isStatic && game.BaseOf(family.Last()) != null)
                family.Add(game.BaseOf(family.Last()));

            // Plait runs only one of a script's constructors.
            bool isScript = !isStatic && family.Last().BaseType?.FullName == "Plait.Entity";
            List<MethodDefinition> methods = type
                .Methods.Where(method =>
                    method.IsConstructor && method.IsStatic == isStatic && method.HasCode()
                )
                .Where(method => !isScript || !method.HasParameters)
                .ToList();
            initializers.Whole.Uses.AddRange(methods.Select(graph.NodeOf));

            // For each method, the statements that call it and so give it its arguments.
            Dictionary<MethodDefinition, CodeNode> callers = methods.ToDictionary(
                each => each,
                _ => graph.NewNode()
            );
            // The list grows with the methods that are called.
            for (int i = 0; i < methods.Count; i++)
            {
                foreach (InitializerStatement statement in StatementsOf(methods[i]))
                {
                    var parts = new List<CodeNode> { statement.Node };
                    // A static such as a counter also depends on how often its method is called.
                    if (statement.UsesArguments || isStatic)
                        parts.Add(callers[methods[i]]);

                    foreach (FieldDefinition field in statement.Targets.Distinct())
                    {
                        if (field.IsStatic == isStatic && family.Contains(field.DeclaringType))
                            Contribute(Entry(initializers, field), statement, parts);
                    }
                    foreach (MethodDefinition callee in CalleesIn(family, statement, isStatic))
                    {
                        if (!callers.ContainsKey(callee))
                        {
                            callers[callee] = graph.NewNode();
                            methods.Add(callee);
                        }
                        callers[callee].Parts.AddRange(parts);
                    }
                }
            }
        }

        static void Contribute(
            FieldInitializer initializer,
            InitializerStatement statement,
            List<CodeNode> parts
        )
        {
            initializer.Node.Parts.AddRange(parts);
            initializer.Borrows |= statement.Borrows;
            initializer.UsesArguments |= statement.UsesArguments;
        }

        /// <summary>
        /// The methods of the class or its bases that a statement calls, which may set fields too.
        /// </summary>
        IEnumerable<MethodDefinition> CalleesIn(
            List<TypeDefinition> family,
            InitializerStatement statement,
            bool isStatic
        )
        {
            foreach (Instruction call in statement.Code.Where(each => each.Callee() != null))
            {
                MethodDefinition callee = game.MethodOf(call);
                if (callee == null || !family.Contains(callee.DeclaringType) || game.FieldOf(call) != null)
                    continue;
                bool isOnOtherObject = callee.IsStatic || call.OpCode == OpCodes.Newobj;
                if (!isStatic && isOnOtherObject)
                    continue;

                if (callee.IsVirtual && call.OpCode == OpCodes.Callvirt)
                    callee = family.SelectMany(type => type.Methods).First(each => MayOverride(each, callee));
                if (callee.HasCode())
                    yield return callee;
            }
        }

        static bool MayOverride(MethodDefinition method, MethodDefinition other) =>
            method.IsVirtual
            && method.Name == other.Name
            && method.Parameters.Count == other.Parameters.Count;
    }
}
