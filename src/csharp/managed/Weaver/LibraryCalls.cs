using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Changes the calls into the class library that end or block the game, or that run a script's code on
    /// another thread.
    /// </summary>
    sealed class LibraryCalls
    {
        /// <summary>The types whose methods ScriptCore's <c>StandIns</c> replace.</summary>
        static readonly HashSet<string> ReplacedTypes = new HashSet<string>
        {
            "System.Environment",
            "System.Diagnostics.Debug",
            "System.Diagnostics.Trace",
            "System.Threading.Thread",
            "System.Threading.WaitHandle",
            "System.GC",
        };

        /// <summary>The methods of <c>Regex</c> that match.</summary>
        static readonly HashSet<string> MatchMethods = new HashSet<string>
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

        /// <summary>
        /// The starts of the names of the types that raise their events with nothing to catch an exception.
        /// </summary>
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
        static readonly HashSet<string> DisposableSources = new HashSet<string>
        {
            "System.Threading.Timer",
            "System.Timers.Timer",
            "System.IO.FileSystemWatcher",
        };

        readonly CoreClass guard;
        readonly CoreClass standIns;

        internal LibraryCalls(CoreClass guard, CoreClass standIns)
        {
            this.guard = guard;
            this.standIns = standIns;
        }

        internal void Rewrite(MethodBody body)
        {
            List<Instruction> uses = body
                .Instructions.Where(each => each.Callee() != null || each.TakesAddressOfMethod())
                .ToList();
            foreach (Instruction use in uses)
                RewriteUse(body, use);
        }

        /// <summary>Rewrites an instruction that calls a method or takes its address.</summary>
        void RewriteUse(MethodBody body, Instruction use)
        {
            var method = (MethodReference)use.Operand;
            string type = method.DeclaringType.GetElementType().FullName;
            if (!type.StartsWith("System.", StringComparison.Ordinal))
                return;

            if (ReplacedTypes.Contains(type))
                Replace(body, use, method);
            if (type == "System.Text.RegularExpressions.Regex" && MatchMethods.Contains(method.Name))
            {
                LimitMatch(body, use, method);
                return;
            }

            // The rest is only for calls, and only for those that have not been replaced.
            if (use.Callee() != method)
                return;
            if (IsAwaitOfTask(body, use, type))
            {
                body.Prepend(use, Instruction.Create(OpCodes.Dup), standIns.Call("AwaitingTask"));
                return;
            }
            if (StartsPoolWork(type, method.Name))
            {
                body.Prepend(use, standIns.Call("StartingPoolWork"));
                return;
            }

            if (use.OpCode == OpCodes.Newobj && DisposableSources.Contains(type))
                body.InsertAfter(use, Instruction.Create(OpCodes.Dup), guard.Call("Track"));
            if (method.HasParameters)
                ShieldCallback(body, use, method, type);
        }

        /// <summary>
        /// Takes the stand-in that has the most of the method's parameters, and drops the other arguments.
        /// </summary>
        void Replace(MethodBody body, Instruction use, MethodReference method)
        {
            if (method.HasThis)
            {
                ReplaceVirtual(use, method);
                return;
            }

            if (method.Name == "Assert" && method.Parameters.Last().ParameterType.IsByReference)
            {
                ReplaceInterpolatedAssert(body, use, method);
                return;
            }

            MethodDefinition standIn = standIns
                .Overloads(method.Name)
                .Where(candidate => TakesFirstParametersOf(candidate, method))
                .OrderBy(candidate => candidate.Parameters.Count)
                .LastOrDefault();
            if (standIn == null)
                return;

            // A delegate needs a method with the very same parameters.
            int dropped = method.Parameters.Count - standIn.Parameters.Count;
            if (dropped > 0 && use.TakesAddressOfMethod())
                return;

            use.Operand = standIns.Import(standIn);
            if (dropped > 0)
                body.Prepend(use, Enumerable.Range(0, dropped).Select(_ => Instruction.Create(OpCodes.Pop)));
        }

        /// <summary>The message is passed on, and a second one that has details is dropped.</summary>
        void ReplaceInterpolatedAssert(MethodBody body, Instruction call, MethodReference method)
        {
            if (call.Callee() == null)
                return;
            TypeReference handler = method.Parameters[1].ParameterType.GetElementType();
            call.ReplaceWith(standIns.Call("AssertInterpolated", handler));
            if (method.Parameters.Count > 2)
                body.Prepend(call, Instruction.Create(OpCodes.Pop));
        }

        static bool TakesFirstParametersOf(MethodDefinition candidate, MethodReference method) =>
            TypesOf(candidate).SequenceEqual(TypesOf(method).Take(candidate.Parameters.Count));

        /// <summary>
        /// The stand-in takes the object first. It makes a virtual call, so it cannot replace a <c>base.</c>
        /// one.
        /// </summary>
        void ReplaceVirtual(Instruction call, MethodReference method)
        {
            if (call.OpCode != OpCodes.Callvirt || call.IsConstrained())
                return;
            IEnumerable<string> takes = new[] { method.DeclaringType.FullName }.Concat(TypesOf(method));
            MethodDefinition standIn = standIns
                .Overloads(method.Name)
                .FirstOrDefault(each => TypesOf(each).SequenceEqual(takes));
            if (standIn != null)
                call.ReplaceWith(Instruction.Create(OpCodes.Call, standIns.Import(standIn)));
        }

        static bool IsAwaitOfTask(MethodBody body, Instruction call, string type) =>
            call.Callee().Name == "GetAwaiter"
            && body.Method.Name == "MoveNext"
            && (type == "System.Threading.Tasks.Task" || type == "System.Threading.Tasks.Task`1")
            && !call.IsConstrained();

        static bool StartsPoolWork(string type, string method)
        {
            if (type == "System.Threading.Tasks.Parallel" || type == "System.Linq.ParallelEnumerable")
                return true;
            return type.StartsWith("System.Threading.Tasks.Task", StringComparison.Ordinal)
                && (method == "Run" || method == "Start" || method == "StartNew");
        }

        /// <summary>
        /// Gives a match of a <c>Regex</c> the time limit. An instance method gets another expression to work
        /// on, and a static one another timeout.
        /// </summary>
        void LimitMatch(MethodBody body, Instruction use, MethodReference method)
        {
            if (use.IsConstrained())
                return;
            if (method.HasThis && use.OpCode == OpCodes.Ldftn)
            {
                body.Prepend(use, standIns.Call("LimitedRegex"));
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

        /// <summary>
        /// Each static method has an overload that ends in options and a timeout, and the call is changed to
        /// that one.
        /// </summary>
        void LimitStaticMatch(MethodBody body, Instruction call, MethodReference method)
        {
            string lastType = method.Parameters.Last().ParameterType.Name;
            if (lastType == "TimeSpan")
            {
                body.Prepend(call, standIns.Call("LimitedMatchTimeout"));
                return;
            }

            TypeReference regex = method.DeclaringType;
            var overload = new MethodReference(method.Name, method.ReturnType, regex);
            foreach (ParameterDefinition parameter in method.Parameters)
                overload.Parameters.Add(new ParameterDefinition(parameter.ParameterType));

            var addedArguments = new List<Instruction>();
            if (lastType != "RegexOptions")
            {
                var options = new TypeReference(
                    regex.Namespace,
                    "RegexOptions",
                    regex.Module,
                    regex.Scope,
                    valueType: true
                );
                overload.Parameters.Add(new ParameterDefinition(options));
                addedArguments.Add(Instruction.Create(OpCodes.Ldc_I4_0)); // RegexOptions.None
            }

            Instruction timeout = standIns.Call("DefaultMatchTimeout");
            overload.Parameters.Add(new ParameterDefinition(timeout.Callee().ReturnType));
            addedArguments.Add(timeout);

            call.Operand = overload;
            body.Prepend(call, addedArguments);
        }

        /// <summary>
        /// Passes an argument through <paramref name="change"/>, while those after it wait in locals.
        /// </summary>
        static void ChangeArgument(
            MethodBody body,
            Instruction call,
            IEnumerable<TypeReference> laterTypes,
            Instruction change
        )
        {
            // The last argument is on top of the stack, so it is stored first and loaded last.
            var code = new List<Instruction> { change };
            foreach (TypeReference type in laterTypes)
            {
                VariableDefinition local = body.AddLocal(type);
                code.Insert(0, Variables.Store(local));
                code.Add(Variables.Load(local));
            }
            body.Prepend(call, code);
        }

        static IEnumerable<string> TypesOf(MethodReference method) =>
            method.Parameters.Select(parameter => parameter.ParameterType.FullName);

        static bool IsCallback(TypeReference type)
        {
            if (type.IsByReference)
                return false;
            return type.Name.StartsWith("Action", StringComparison.Ordinal)
                || type.Name.EndsWith("Callback", StringComparison.Ordinal)
                || type.Name.EndsWith("ThreadStart", StringComparison.Ordinal);
        }

        static bool IsEventAccessor(MethodReference method) =>
            method.Name.StartsWith("add_", StringComparison.Ordinal)
            || method.Name.StartsWith("remove_", StringComparison.Ordinal);

        /// <summary>
        /// Wraps the delegate among a call's arguments, if the library may run it on a thread of its own.
        /// </summary>
        void ShieldCallback(MethodBody body, Instruction call, MethodReference method, string type)
        {
            var takes = new List<TypeReference>();
            foreach (ParameterDefinition parameter in method.Parameters)
                takes.Add(Metadata.Substitute(parameter.ParameterType, method.DeclaringType, method));

            if (IsEventAccessor(method))
            {
                if (EventSources.Any(source => type.StartsWith(source, StringComparison.Ordinal)))
                    body.Prepend(call, guard.Call("ShieldedHandler", takes[0]));
                return;
            }

            // Send waits for its callback, and passes an exception on to its caller.
            bool schedules = Schedulers.Contains(type) && method.Name != "Send";
            int position = schedules
                ? takes.FindIndex(IsCallback)
                : takes.FindIndex(each => each.FullName == "System.AsyncCallback");
            if (position < 0)
                return;
            ChangeArgument(body, call, takes.Skip(position + 1), guard.Call("Shielded", takes[position]));
        }
    }
}
