using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving {
    /// <summary>Changes the calls into the library that end or hold the game, or that lend a script another thread.</summary>
    sealed class LibraryCalls {
        /// <summary>The types whose methods ScriptCore's <c>StandIns</c> replace.</summary>
        static readonly HashSet<string> Replaced = new HashSet<string> {
            "System.Environment", "System.Diagnostics.Debug", "System.Diagnostics.Trace", "System.Threading.Thread",
        };

        /// <summary>The types that call what they are given with nothing to catch its exception.</summary>
        static readonly HashSet<string> Schedulers = new HashSet<string> {
            "System.Threading.Thread", "System.Threading.Timer", "System.Threading.ThreadPool", "System.Threading.CancellationToken",
            "System.Threading.SynchronizationContext", "System.TimeProvider", "System.Progress`1",
        };

        /// <summary>The starts of the names of types that raise their events like that.</summary>
        static readonly string[] EventSources = {
            "System.Timers.", "System.IO.", "System.Net.", "System.Diagnostics.", "System.Runtime.Loader.", "System.AppDomain",
            "System.Console", "System.Progress`1", "System.Threading.", "System.ComponentModel.BackgroundWorker",
        };

        /// <summary>The types whose objects go on calling back until they are disposed.</summary>
        static readonly HashSet<string> Lasting = new HashSet<string> { "System.Threading.Timer", "System.Timers.Timer", "System.IO.FileSystemWatcher" };

        readonly CoreClass guard, standIns;

        internal LibraryCalls(CoreClass guard, CoreClass standIns) {
            this.guard = guard;
            this.standIns = standIns;
        }

        internal void Rewrite(MethodBody body) {
            foreach (Instruction instruction in body.Instructions.Where(each => each.Callee() != null || each.TakesAddressOfMethod()).ToList()) {
                var method = (MethodReference)instruction.Operand;
                string type = method.DeclaringType.GetElementType().FullName;
                if (!type.StartsWith("System.", StringComparison.Ordinal)) continue;
                if (Replaced.Contains(type)) Replace(body, instruction, method);
                if (instruction.Callee() != method) continue;
                if (instruction.OpCode == OpCodes.Newobj && Lasting.Contains(type))
                    body.InsertAfter(instruction, new[] { Instruction.Create(OpCodes.Dup), guard.Call("Track") });
                if (method.HasParameters) ShieldCallback(body, instruction, method, type);
            }
        }

        /// <summary>Takes the stand-in that has the most of the method's parameters, and drops the other arguments.</summary>
        void Replace(MethodBody body, Instruction use, MethodReference method) {
            Func<MethodDefinition, bool> fits = candidate => TypesOf(candidate).SequenceEqual(TypesOf(method).Take(candidate.Parameters.Count));
            MethodDefinition standIn = standIns.Overloads(method.Name).Where(fits).OrderBy(each => each.Parameters.Count).LastOrDefault();
            if (standIn == null) return;
            int dropped = method.Parameters.Count - standIn.Parameters.Count;
            if (dropped > 0 && use.TakesAddressOfMethod()) return;
            use.Operand = standIns.Import(standIn);
            if (dropped > 0) body.Prepend(use, Enumerable.Range(0, dropped).Select(_ => Instruction.Create(OpCodes.Pop)));
        }

        static IEnumerable<string> TypesOf(MethodReference method) => method.Parameters.Select(parameter => parameter.ParameterType.FullName);

        static bool IsCallback(TypeReference type) =>
            !type.IsByReference && (type.Name.StartsWith("Action", StringComparison.Ordinal) || type.Name.EndsWith("Callback", StringComparison.Ordinal) ||
                                    type.Name.EndsWith("ThreadStart", StringComparison.Ordinal));

        void ShieldCallback(MethodBody body, Instruction call, MethodReference method, string type) {
            List<TypeReference> takes = method.Parameters.Select(parameter => Il.Substitute(parameter.ParameterType, method.DeclaringType, method)).ToList();
            if (method.Name.StartsWith("add_", StringComparison.Ordinal) || method.Name.StartsWith("remove_", StringComparison.Ordinal)) {
                if (EventSources.Any(source => type.StartsWith(source, StringComparison.Ordinal)))
                    body.Prepend(call, new[] { guard.Call("ShieldedHandler", takes[0]) });
                return;
            }
            bool schedules = Schedulers.Contains(type) && method.Name != "Send";
            int position = takes.FindIndex(each => schedules ? IsCallback(each) : each.FullName == "System.AsyncCallback");
            if (position < 0) return;
            List<VariableDefinition> later = takes.Skip(position + 1).Select(body.AddLocal).ToList();
            body.Prepend(call, later.Select(local => Instruction.Create(OpCodes.Stloc, local)).Reverse()
                .Concat(new[] { guard.Call("Shielded", takes[position]) })
                .Concat(later.Select(local => Instruction.Create(OpCodes.Ldloc, local))));
        }
    }
}
