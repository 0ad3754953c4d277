using System.Collections.Generic;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Describes the initializers of an assembly's fields in a resource, so that a reload can tell an edited
    /// default from one that is computed. ScriptCore's <c>Initializers</c> reads it.
    /// </summary>
    static class InitializerTable
    {
        const string ResourceName = "Plait.Initializers";

        /// <summary>
        /// A static constructor with more computed statements is a table. A handler for each would slow
        /// every load.
        /// </summary>
        const int MaxGuardedStatements = 100;

        /// <summary>This must see the code before any other pass has added to it.</summary>
        internal static void Add(ModuleDefinition module, ReferenceResolver resolver, CoreClass hooks)
        {
            var analysis = new InitializerAnalysis(module, resolver);
            List<TypeDefinition> types = module.GetTypes().Where(HasFieldsToInitialize).ToList();
            foreach (TypeDefinition type in types)
            {
                analysis.Of(type, isStatic: true);
                analysis.Of(type, isStatic: false);
            }
            analysis.Solve();

            var table = new MemoryStream();
            var output = new BinaryWriter(table);
            output.Write(module.AssemblyReferences.Any(reference => GameCode.IsPlait(reference.Name)));
            output.Write(types.Count);
            foreach (TypeDefinition type in types)
            {
                output.Write(type.FullName.Replace('/', '+'));
                Write(output, analysis.Of(type, isStatic: true));
                Write(output, analysis.Of(type, isStatic: false));

                List<InitializerStatement> computed = ComputedStatements(type, analysis);
                output.Write(computed.Count);
                foreach (InitializerStatement statement in computed)
                {
                    output.Write(statement.Node.DeepHash);
                    Guard(statement, StaticConstructorOf(type), hooks);
                }
                UnlockComputedStatics(type, analysis.Of(type, isStatic: true));
            }

            const ManifestResourceAttributes Private = ManifestResourceAttributes.Private;
            module.Resources.Add(new EmbeddedResource(ResourceName, Private, table.ToArray()));
        }

        static bool HasFieldsToInitialize(TypeDefinition type) => !type.IsGenerated() && !type.IsEnum;

        static void Write(BinaryWriter output, ClassInitializers initializers)
        {
            output.Write(initializers.Fields.Count + 1);
            foreach (KeyValuePair<string, FieldInitializer> field in initializers.Fields)
            {
                // What depends on nothing but code follows any edit of the constructor. That may have given
                // its lambdas other numbers, or have set the field in a way that was not seen.
                CodeNode node = field.Value.Node;
                long deepHash =
                    node.DeepHash + (node.Inputs == Inputs.None ? initializers.Whole.DeepHash : 0);
                Write(output, field.Key, field.Value, deepHash);
            }

            // The entry with no name is for a field that no statement was seen to set.
            Write(
                output,
                "",
                new FieldInitializer { Node = initializers.Whole },
                initializers.Whole.DeepHash
            );
        }

        static void Write(BinaryWriter output, string name, FieldInitializer initializer, long deepHash)
        {
            Inputs inputs = initializer.Node.Inputs;
            output.Write(name);
            output.Write(initializer.Node.OwnHash);
            output.Write(deepHash);
            output.Write((inputs & Inputs.World) != 0);
            output.Write((inputs & Inputs.Variables) != 0);
            output.Write((inputs & Inputs.Objects) != 0);
            output.Write(initializer.IsReadOnly);
            output.Write(initializer.Borrows);
            output.Write(initializer.UsesArguments);
        }

        /// <summary>
        /// A read-only number that is computed is state, which a reload must be able to set.
        /// </summary>
        static void UnlockComputedStatics(TypeDefinition type, ClassInitializers statics)
        {
            foreach (FieldDefinition field in type.Fields.Where(each => each.IsStatic))
            {
                statics.Fields.TryGetValue(GameCode.SourceName(field), out FieldInitializer initializer);
                if (initializer != null && initializer.Node.Inputs != Inputs.None)
                    field.IsInitOnly = false;
            }
        }

        static MethodDefinition StaticConstructorOf(TypeDefinition type) =>
            type.Methods.FirstOrDefault(method => method.Name == ".cctor" && method.HasCode());

        /// <summary>
        /// The statements of a static constructor that may throw at a reload although they did not before,
        /// since the state that they read has not been restored yet.
        /// </summary>
        static List<InitializerStatement> ComputedStatements(
            TypeDefinition type,
            InitializerAnalysis analysis
        )
        {
            MethodDefinition constructor = StaticConstructorOf(type);
            if (constructor == null)
                return new List<InitializerStatement>();
            return analysis
                .StatementsOf(constructor)
                .Where(statement =>
                    statement.Node.Inputs != Inputs.None && statement.Code.Last().Next != null
                )
                .Where(statement => statement.Code.All(each => each.OpCode != OpCodes.Ret))
                .Take(MaxGuardedStatements)
                .ToList();
        }

        /// <summary>Puts a statement in <c>try { } catch when (Hooks.MaySkip(type, hash)) { }</c>.</summary>
        static void Guard(InitializerStatement statement, MethodDefinition constructor, CoreClass hooks)
        {
            MethodBody body = constructor.Body;
            Instruction last = statement.Code.Last();
            Instruction next = last.Next;
            // Each end of the block is an instruction of its own, which no loop or other block starts at.
            Instruction start = Instruction.Create(OpCodes.Nop);
            Instruction end = Instruction.Create(OpCodes.Nop);
            Instruction leave = Instruction.Create(OpCodes.Leave, end);
            Instruction filter = Instruction.Create(OpCodes.Pop);
            Instruction handler = Instruction.Create(OpCodes.Pop);

            Instruction first = statement.Code[0];
            body.Instructions.Insert(body.Instructions.IndexOf(first), start);
            body.InsertAfter(
                last,
                leave,
                filter,
                Instruction.Create(OpCodes.Ldtoken, Metadata.Self(constructor.DeclaringType)),
                Instruction.Create(OpCodes.Ldc_I8, statement.Node.DeepHash),
                hooks.Call("MaySkip"),
                Instruction.Create(OpCodes.Endfilter),
                handler,
                Instruction.Create(OpCodes.Leave, end),
                end
            );

            Redirect(body, Il.Range(body.Instructions[0], start), first, start);
            Redirect(body, statement.Code, next, leave);
            body.ExceptionHandlers.Add(
                new ExceptionHandler(ExceptionHandlerType.Filter)
                {
                    TryStart = start,
                    TryEnd = filter,
                    FilterStart = filter,
                    HandlerStart = handler,
                    HandlerEnd = end,
                }
            );
        }

        /// <summary>
        /// Has the branches in some code, and the handlers that end at an instruction, use another.
        /// </summary>
        static void Redirect(MethodBody body, IEnumerable<Instruction> code, Instruction from, Instruction to)
        {
            foreach (Instruction instruction in code)
            {
                if (instruction.Operand == from)
                    instruction.Operand = to;
                else if (instruction.Operand is Instruction[] targets)
                    instruction.Operand = targets.Select(target => target == from ? to : target).ToArray();
            }
            foreach (
                ExceptionHandler handler in body.ExceptionHandlers.Where(each => each.HandlerEnd == from)
            )
                handler.HandlerEnd = to;
        }
    }
}
