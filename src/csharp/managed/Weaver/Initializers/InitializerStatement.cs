using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>A statement of a constructor, or of a method of its class that it calls.</summary>
    sealed class InitializerStatement
    {
        internal readonly List<Instruction> Code;
        internal readonly CodeNode Node;

        /// <summary>
        /// The fields that it assigns or, if there are none, those whose objects it may fill.
        /// </summary>
        internal readonly List<FieldDefinition> Targets = new List<FieldDefinition>();

        /// <summary>
        /// Whether what it assigns comes from a call or another field, and so may exist already.
        /// </summary>
        internal bool Borrows;
        internal bool UsesArguments;
        internal bool UsesThis;
        bool assigns;

        InitializerStatement(List<Instruction> code, CodeNode node)
        {
            Code = code;
            Node = node;
        }

        internal static List<InitializerStatement> AllOf(
            MethodDefinition method,
            GameCode game,
            CodeGraph graph
        )
        {
            var statements = new List<InitializerStatement>();
            // For each local, the statements that have made the value which it holds now.
            var locals = new Dictionary<object, CodeNode>();
            var localsFromArguments = new HashSet<CodeNode>();
            foreach (List<Instruction> code in Statements.Of(method.Body))
            {
                var statement = new InitializerStatement(code, graph.NewNode());
                statement.FindTargets(method, game);
                // An initializer is the same one if its field has been renamed, or put behind a property.
                bool endsInStore = statement.assigns && statement.Targets.Last() == game.FieldOf(code.Last());
                graph.Describe(statement.Node, endsInStore ? code.GetRange(0, code.Count - 1) : code);
                statement.FindArguments(method.Body);
                statement.LinkLocals(method.Body, game, graph, locals);

                statement.UsesArguments |= statement.Node.Parts.Any(localsFromArguments.Contains);
                if (statement.UsesArguments && !statement.assigns)
                    localsFromArguments.UnionWith(statement.Node.Parts);
                statements.Add(statement);
            }
            return statements;
        }

        void FindTargets(MethodDefinition method, GameCode game)
        {
            var filled = new List<FieldDefinition>();
            foreach (Instruction instruction in Code)
            {
                FieldDefinition field = game.FieldOf(instruction);
                if (field == null || GameCode.IsTemporary(field) || !IsOwn(field, method, game))
                    continue;

                bool takesAddress =
                    instruction.OpCode == OpCodes.Ldflda || instruction.OpCode == OpCodes.Ldsflda;
                if (GameCode.Stores(instruction))
                {
                    Targets.Add(field);
                    Borrows |= LoadsExistingValue(instruction.Previous);
                }
                else if (GameCode.IsObject(field.FieldType) || (takesAddress && !field.FieldType.IsPrimitive))
                {
                    filled.Add(field);
                }
            }

            assigns = Targets.Count > 0;
            bool logs = Code.Any(each => each.Callee()?.DeclaringType.FullName == "Plait.Log");
            if (!assigns && !logs)
                Targets.AddRange(filled);
        }

        /// <summary>Whether a field is static, or may be one of the object that a method runs on.</summary>
        static bool IsOwn(FieldDefinition field, MethodDefinition method, GameCode game)
        {
            if (field.IsStatic)
                return true;
            TypeDefinition type = method.HasThis ? method.DeclaringType : null;
            while (type != null && type != field.DeclaringType)
                type = game.BaseOf(type);
            return type != null;
        }

        static bool LoadsExistingValue(Instruction instruction)
        {
            if (instruction.Callee() != null)
                return instruction.OpCode != OpCodes.Newobj && Statements.Pushes(instruction) > 0;
            OpCode code = instruction.OpCode;
            return code == OpCodes.Ldsfld
                || code == OpCodes.Ldfld
                || code == OpCodes.Ldelem_Ref
                || code == OpCodes.Castclass;
        }

        void FindArguments(MethodBody body)
        {
            foreach (Instruction instruction in Code)
            {
                object variable = body.LoadedBy(instruction) ?? Variables.AddressedBy(instruction);
                if (!(variable is ParameterDefinition))
                    continue;
                if (variable == body.ThisParameter)
                    UsesThis = true;
                else
                    UsesArguments = true;
            }
        }

        /// <summary>
        /// Makes the statements that set up a local a part of those that use it. A compiler uses one local
        /// for many initializers, so a store that always runs begins a new value.
        /// </summary>
        void LinkLocals(MethodBody body, GameCode game, CodeGraph graph, Dictionary<object, CodeNode> locals)
        {
            var seen = new HashSet<object>();
            bool hasBranched = false;
            foreach (Instruction instruction in Code)
            {
                hasBranched |= instruction.Targets().Any();
                object local = LocalOf(body, instruction, game);
                if (local == null || !seen.Add(local))
                    continue;

                bool overwrites =
                    body.StoredBy(instruction) != null || instruction.Next?.OpCode == OpCodes.Initobj;
                bool isNew = (overwrites && !hasBranched) || !locals.ContainsKey(local);
                if (isNew)
                    locals[local] = graph.NewNode();
                Node.Parts.Add(locals[local]);
                if (isNew || !assigns)
                    locals[local].Parts.Add(Node);
            }
        }

        /// <summary>
        /// The local that an instruction names, or the static that caches a lambda; else null.
        /// </summary>
        static object LocalOf(MethodBody body, Instruction instruction, GameCode game)
        {
            object variable =
                body.LoadedBy(instruction)
                ?? body.StoredBy(instruction)
                ?? Variables.AddressedBy(instruction);
            if (variable != null)
                return variable as VariableDefinition;

            FieldDefinition field = game.FieldOf(instruction);
            bool isCache =
                field != null && field.IsStatic && !field.IsInitOnly && GameCode.IsTemporary(field);
            return isCache ? field : null;
        }
    }
}
