using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// A property of the engine gives a copy of its list or map, so <c>label.Widths[0] = 9</c> would change
    /// only that. This assigns the copy back after each such change, or else has it logged as lost.
    /// <para>
    /// It also has <c>hits[0].Weights[1] = 9</c> logged, which only Mono's compiler fails to refuse.
    /// </para>
    /// </summary>
    static class WriteBacks
    {
        /// <summary>
        /// The name of an empty type, in an assembly that has had this pass. One that is compiled to ship has
        /// it at once, since the symbols that it needs may be left behind.
        /// </summary>
        const string Marker = "<WritesBack>";

        const string GetterPrefix = "get_";

        internal static void Rewrite(ModuleDefinition module, CoreClass hooks, bool isOfMcs)
        {
            if (module.GetType(Marker) != null)
                return;
            bool hasChanged = false;
            foreach (MethodDefinition method in Metadata.MethodsOf(module))
                hasChanged |= Rewrite(method.Body, hooks, isOfMcs);
            if (hasChanged)
                module.Types.Add(
                    new TypeDefinition("", Marker, TypeAttributes.NotPublic, module.TypeSystem.Object)
                );
        }

        static bool Rewrite(MethodBody body, CoreClass hooks, bool isOfMcs)
        {
            List<Instruction> getters = body.Instructions.Where(GetsCopy).ToList();
            List<Instruction> copiedStructs = body
                .Instructions.Where(each => isOfMcs && AddressesCopy(body, each))
                .ToList();
            if (getters.Count == 0 && copiedStructs.Count == 0)
                return false;

            // All is found before any edit, while the offsets hold.
            List<SequencePoint> points = body
                .Method.DebugInformation.SequencePoints.Where(point => !point.IsHidden)
                .ToList();
            var starts = new HashSet<int>(points.Select(point => point.Offset));
            var edits = new List<Action>();
            foreach (Instruction getter in getters)
            {
                var found = new CopyChanges(body, getter, starts, isOfMcs);
                if (found.Changes.Count == 0)
                    continue;
                MethodReference setter = SetterFor(getter.Callee());
                if (setter != null && !found.CrossesAwait)
                {
                    edits.Add(() => WriteBack(body, getter, setter, found.Changes));
                    continue;
                }
                string property = getter.Callee().DeclaringType.Name + "." + PropertyName(getter.Callee());
                string why = setter == null ? "it is read-only" : "the statement awaits";
                string copy = property + ", which cannot be assigned back since " + why;
                edits.Add(LossReport(body, found.Changes, PlaceOf(getter, points), copy, hooks));
            }
            // Where a statement begins with the address, the struct is in a variable of the script's.
            foreach (Instruction address in copiedStructs.Where(each => !starts.Contains(each.Offset)))
            {
                List<Instruction> changes = new CopyChanges(body, address, starts, isOfMcs).Changes;
                changes.RemoveAll(change =>
                    change.Callee() == null || !Effects.IsOfBindings(change.Callee())
                );
                string copy = "a struct; change a variable, and assign that";
                if (changes.Count > 0)
                    edits.Add(LossReport(body, changes, PlaceOf(address, points), copy, hooks));
            }

            edits.ForEach(edit => edit());
            if (edits.Count > 0)
                Il.WidenBranches(body);
            return edits.Count > 0;
        }

        static bool GetsCopy(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            if (
                callee == null
                || !Effects.IsOfBindings(callee)
                || callee.HasParameters
                || instruction.IsConstrained()
            )
                return false;
            TypeReference result = callee.ReturnType;
            bool mayBeCollection =
                result.IsArray
                || result.MetadataType == MetadataType.Object
                || result.Namespace == "System.Collections.Generic";
            return mayBeCollection
                && callee.Name.StartsWith(GetterPrefix, StringComparison.Ordinal)
                && callee.Resolve()?.IsSpecialName == true;
        }

        /// <summary>
        /// Whether an instruction takes the address of a struct that has just been stored, to reach a field.
        /// A new one is being filled in by its initializer.
        /// </summary>
        static bool AddressesCopy(MethodBody body, Instruction instruction)
        {
            object variable = Variables.AddressedBy(instruction);
            Instruction store = instruction.Previous;
            return variable != null
                && instruction.Next.OpCode == OpCodes.Ldflda
                && store?.Previous != null
                && body.StoredBy(store) == variable
                && store.Previous.OpCode != OpCodes.Newobj;
        }

        static SequencePoint PlaceOf(Instruction instruction, List<SequencePoint> points) =>
            points.LastOrDefault(point => point.Offset <= instruction.Offset);

        static string PropertyName(MethodReference getter) => getter.Name.Substring(GetterPrefix.Length);

        /// <summary>Null for a read-only property.</summary>
        static MethodReference SetterFor(MethodReference getter)
        {
            string name = "set_" + PropertyName(getter);
            if (!getter.Resolve().DeclaringType.Methods.Any(method => method.Name == name))
                return null;
            var setter = new MethodReference(name, getter.Module.TypeSystem.Void, getter.DeclaringType)
            {
                HasThis = getter.HasThis,
            };
            setter.Parameters.Add(new ParameterDefinition(getter.ReturnType));
            return setter;
        }

        static void WriteBack(
            MethodBody body,
            Instruction getter,
            MethodReference setter,
            List<Instruction> changes
        )
        {
            body.InitLocals = true;
            VariableDefinition owner = setter.HasThis ? body.AddLocal(setter.DeclaringType) : null;
            VariableDefinition copy = body.AddLocal(setter.Parameters[0].ParameterType);

            foreach (Instruction change in changes)
            {
                // The copy is null if the statement has taken another way to here, as in (a ? b.List : c)[0]
                // = 1.
                var code = new List<Instruction>
                {
                    Variables.Load(copy),
                    Instruction.Create(OpCodes.Brfalse, change.Next),
                };
                if (owner != null)
                    code.Add(Variables.Load(owner));
                code.Add(Variables.Load(copy));
                code.Add(Instruction.Create(OpCodes.Ldnull));
                code.Add(Variables.Store(copy));
                code.Add(Instruction.Create(OpCodes.Call, setter));
                body.InsertAfter(change, code);
            }

            body.InsertAfter(getter, Instruction.Create(OpCodes.Dup), Variables.Store(copy));
            if (owner != null)
                body.Prepend(getter, Instruction.Create(OpCodes.Dup), Variables.Store(owner));
        }

        /// <summary>The edit that has each change logged.</summary>
        static Action LossReport(
            MethodBody body,
            List<Instruction> changes,
            SequencePoint place,
            string copy,
            CoreClass hooks
        )
        {
            string file = place?.Document.Url ?? body.Method.DeclaringType.FullName + "." + body.Method.Name;
            Action<Instruction> report = change =>
                body.InsertAfter(
                    change,
                    Instruction.Create(OpCodes.Ldstr, file),
                    Instruction.Create(OpCodes.Ldc_I4, place?.StartLine ?? 0),
                    Instruction.Create(OpCodes.Ldstr, "this changes only a copy of " + copy),
                    hooks.Call("WarnOnce")
                );
            return () => changes.ForEach(report);
        }
    }
}
