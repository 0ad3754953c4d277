using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>Changes the calls into the library that end or hold the game, or that lend a script another thread.</summary>
    sealed class LibraryCalls
    {
        /// <summary>The types whose methods ScriptCore's <c>StandIns</c> replace.</summary>
        static readonly HashSet<string> Replaced = new HashSet<string>
        {
            "System.Environment",
            "System.Diagnostics.Debug",
            "System.Diagnostics.Trace",
            "System.Threading.Thread",
            "System.Threading.WaitHandle",
            "System.GC",
        };

        /// <summary>The methods of <c>Regex</c> that match.</summary>
        static readonly HashSet<string> Matching = new HashSet<string>
        {
            "IsMatch",
            "Match",
            "Matches",
            "Replace",
            "Split",
            "Count",
            "EnumerateMatches",
            "EnumerateSplits",
        };

        /// <summary>The types that call what they are given with nothing to catch its exception.</summary>
        static readonly HashSet<string> Schedulers = new HashSet<string>
        {
            "System.Threading.Thread",
            "System.Threading.Timer",
            "System.Threading.ThreadPool",
            "System.Threading.CancellationToken",
            "System.Threading.SynchronizationContext",
            "System.TimeProvider",
            "System.Progress`1",
        };

        /// <summary>The starts of the names of types that raise their events like that.</summary>
        static readonly string[] EventSources =
        {
            "System.Timers.",
            "System.IO.",
            "System.Net.",
            "System.Diagnostics.",
            "System.Runtime.Loader.",
            "System.AppDomain",
            "System.Console",
            "System.Progress`1",
            "System.Threading.",
            "System.ComponentModel.BackgroundWorker",
        };

        /// <summary>The types whose objects go on calling back until they are disposed.</summary>
        static readonly HashSet<string> Lasting = new HashSet<string>
        {
            "System.Threading.Timer",
            "System.Timers.Timer",
            "System.IO.FileSystemWatcher",
        };

        readonly CoreClass guard,
            standIns;

        internal LibraryCalls(CoreClass guard, CoreClass standIns)
        {
            this.guard = guard;
            this.standIns = standIns;
        }

        internal void Rewrite(MethodBody body)
        {
            foreach (
                Instruction instruction in body
                    .Instructions.Where(each => each.Callee() != null || each.TakesAddressOfMethod())
                    .ToList()
            )
            {
                var method = (MethodReference)instruction.Operand;
                string type = method.DeclaringType.GetElementType().FullName;
                if (!type.StartsWith("System.", StringComparison.Ordinal))
                    continue;
                if (Replaced.Contains(type))
                    Replace(body, instruction, method);
                if (type == "System.Text.RegularExpressions.Regex" && Matching.Contains(method.Name))
                {
                    LimitMatch(body, instruction, method);
                    continue;
                }
                if (instruction.Callee() != method)
                    continue;
                if (IsAwaitOfTask(body, instruction, type))
                {
                    Instruction note = standIns.Call("AwaitingTask");
                    body.Prepend(instruction, new[] { Instruction.Create(OpCodes.Dup), note });
                    continue;
                }
                if (StartsPoolWork(type, method.Name))
                {
                    body.Prepend(instruction, new[] { standIns.Call("StartingPoolWork") });
                    continue;
                }
                if (instruction.OpCode == OpCodes.Newobj && Lasting.Contains(type))
                    body.InsertAfter(
                        instruction,
                        new[] { Instruction.Create(OpCodes.Dup), guard.Call("Track") }
                    );
                if (method.HasParameters)
                    ShieldCallback(body, instruction, method, type);
            }
        }

        /// <summary>Takes the stand-in that has the most of the method's parameters, and drops the other arguments.</summary>
        void Replace(MethodBody body, Instruction use, MethodReference method)
        {
            if (method.HasThis)
            {
                ReplaceVirtual(use, method);
                return;
            }
            Func<MethodDefinition, bool> fits = candidate =>
                TypesOf(candidate).SequenceEqual(TypesOf(method).Take(candidate.Parameters.Count));
            MethodDefinition standIn = standIns
                .Overloads(method.Name)
                .Where(fits)
                .OrderBy(each => each.Parameters.Count)
                .LastOrDefault();
            if (standIn == null)
                return;
            int dropped = method.Parameters.Count - standIn.Parameters.Count;
            if (dropped > 0 && use.TakesAddressOfMethod())
                return;
            use.Operand = standIns.Import(standIn);
            if (dropped > 0)
                body.Prepend(use, Enumerable.Range(0, dropped).Select(_ => Instruction.Create(OpCodes.Pop)));
        }

        /// <summary>
        /// The stand-in takes the object first. It makes a virtual call, so it cannot replace a <c>base.</c> one.
        /// </summary>
        void ReplaceVirtual(Instruction call, MethodReference method)
        {
            if (call.OpCode != OpCodes.Callvirt || call.Previous?.OpCode == OpCodes.Constrained)
                return;
            IEnumerable<string> takes = new[] { method.DeclaringType.FullName }.Concat(TypesOf(method));
            MethodDefinition standIn = standIns
                .Overloads(method.Name)
                .FirstOrDefault(each => TypesOf(each).SequenceEqual(takes));
            if (standIn != null)
                call.Become(Instruction.Create(OpCodes.Call, standIns.Import(standIn)));
        }

        static bool IsAwaitOfTask(MethodBody body, Instruction call, string type) =>
            call.Callee().Name == "GetAwaiter"
            && body.Method.Name == "MoveNext"
            && (type == "System.Threading.Tasks.Task" || type == "System.Threading.Tasks.Task`1")
            && call.Previous?.OpCode != OpCodes.Constrained;

        static bool StartsPoolWork(string type, string method)
        {
            if (type == "System.Threading.Tasks.Parallel" || type == "System.Linq.ParallelEnumerable")
                return true;
            return type.StartsWith("System.Threading.Tasks.Task", StringComparison.Ordinal)
                && (method == "Run" || method == "Start" || method == "StartNew");
        }

        /// <summary>An instance method gets another expression to work on, and a static one another timeout.</summary>
        void LimitMatch(MethodBody body, Instruction use, MethodReference method)
        {
            if (use.Previous?.OpCode == OpCodes.Constrained)
                return;
            if (method.HasThis && use.OpCode == OpCodes.Ldftn)
            {
                body.Prepend(use, new[] { standIns.Call("LimitedRegex") });
            }
            else if (method.HasThis && use.Callee() != null)
            {
                IEnumerable<TypeReference> takes = method.Parameters.Select(each => each.ParameterType);
                ChangeArgument(body, use, takes, standIns.Call("LimitedRegex"));
            }
            else if (use.Callee() != null)
            {
                LimitStaticMatch(body, use, method);
            }
        }

        /// <summary>Each static method has an overload that ends in options and a timeout.</summary>
        void LimitStaticMatch(MethodBody body, Instruction call, MethodReference method)
        {
            string last = method.Parameters.Last().ParameterType.Name;
            if (last == "TimeSpan")
            {
                body.Prepend(call, new[] { standIns.Call("LimitedMatchTimeout") });
                return;
            }
            TypeReference regex = method.DeclaringType;
            var overload = new MethodReference(method.Name, method.ReturnType, regex);
            foreach (ParameterDefinition parameter in method.Parameters)
                overload.Parameters.Add(new ParameterDefinition(parameter.ParameterType));
            var added = new List<Instruction>();
            if (last != "RegexOptions")
            {
                var options = new TypeReference(
                    regex.Namespace,
                    "RegexOptions",
                    regex.Module,
                    regex.Scope,
                    valueType: true
                );
                overload.Parameters.Add(new ParameterDefinition(options));
                added.Add(Instruction.Create(OpCodes.Ldc_I4_0));
            }
            added.Add(standIns.Call("DefaultMatchTimeout"));
            overload.Parameters.Add(new ParameterDefinition(added.Last().Callee().ReturnType));
            call.Operand = overload;
            body.Prepend(call, added);
        }

        /// <summary>
        /// Passes an argument through <paramref name="change"/>, while those after it wait in locals.
        /// </summary>
        static void ChangeArgument(
            MethodBody body,
            Instruction call,
            IEnumerable<TypeReference> after,
            Instruction change
        )
        {
            List<VariableDefinition> later = after.Select(body.AddLocal).ToList();
            body.Prepend(
                call,
                later
                    .Select(local => Instruction.Create(OpCodes.Stloc, local))
                    .Reverse()
                    .Concat(new[] { change })
                    .Concat(later.Select(local => Instruction.Create(OpCodes.Ldloc, local)))
            );
        }

        static IEnumerable<string> TypesOf(MethodReference method) =>
            method.Parameters.Select(parameter => parameter.ParameterType.FullName);

        static bool IsCallback(TypeReference type) =>
            !type.IsByReference
            && (
                type.Name.StartsWith("Action", StringComparison.Ordinal)
                || type.Name.EndsWith("Callback", StringComparison.Ordinal)
                || type.Name.EndsWith("ThreadStart", StringComparison.Ordinal)
            );

        void ShieldCallback(MethodBody body, Instruction call, MethodReference method, string type)
        {
            List<TypeReference> takes = method
                .Parameters.Select(parameter =>
                    Il.Substitute(parameter.ParameterType, method.DeclaringType, method)
                )
                .ToList();
            if (
                method.Name.StartsWith("add_", StringComparison.Ordinal)
                || method.Name.StartsWith("remove_", StringComparison.Ordinal)
            )
            {
                if (EventSources.Any(source => type.StartsWith(source, StringComparison.Ordinal)))
                    body.Prepend(call, new[] { guard.Call("ShieldedHandler", takes[0]) });
                return;
            }
            bool schedules = Schedulers.Contains(type) && method.Name != "Send";
            int position = takes.FindIndex(each =>
                schedules ? IsCallback(each) : each.FullName == "System.AsyncCallback"
            );
            if (position < 0)
                return;
            ChangeArgument(body, call, takes.Skip(position + 1), guard.Call("Shielded", takes[position]));
        }
    }
}
