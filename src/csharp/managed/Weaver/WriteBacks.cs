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
            if (getters.Count == 0)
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
                SequencePoint place = points.LastOrDefault(point => point.Offset <= getter.Offset);
                string why = setter == null ? "it is read-only" : "the statement awaits";
                edits.Add(() => ReportLoss(body, getter.Callee(), found.Changes, place, why, hooks));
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
                // The copy is null if the statement has taken another way to here, as in (a ? b.List : c)[0] = 1.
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

        static void ReportLoss(
            MethodBody body,
            MethodReference getter,
            List<Instruction> changes,
            SequencePoint place,
            string why,
            CoreClass hooks
        )
        {
            string file = place?.Document.Url ?? body.Method.DeclaringType.FullName + "." + body.Method.Name;
            string property = getter.DeclaringType.Name + "." + PropertyName(getter);
            string message =
                "this changes only a copy of " + property + ", which cannot be assigned back since " + why;
            foreach (Instruction change in changes)
            {
                body.InsertAfter(
                    change,
                    Instruction.Create(OpCodes.Ldstr, file),
                    Instruction.Create(OpCodes.Ldc_I4, place?.StartLine ?? 0),
                    Instruction.Create(OpCodes.Ldstr, message),
                    hooks.Call("WarnOnce")
                );
            }
        }
    }
}
