using System.Collections.Generic;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// Writes the code of a check. Its fast path reads the alarm, and its slow path calls <c>Guard.Check</c>.
    /// A check that tests the stack also takes the slow path unless the stack is the game thread's and has
    /// room. So it always makes the call on a script's own thread, which has no alarm.
    /// </summary>
    sealed class CheckEmitter
    {
        static readonly object[] NoVariables = new object[0];

        readonly CoreClass guard;
        readonly LargeFrames largeFrames;

        // The addresses of the words that a check reads.
        readonly long stackFloor;
        readonly long stackSpan;
        readonly long alarm;
        readonly long afterHostCall;

        // Each kind of check as a method, for .NET to inline: a call leaves its caller small enough to be
        // inlined too. They are null on Mono, where inlined code has no line.
        readonly MethodDefinition alarmCheck;
        readonly MethodDefinition stackCheck;

        internal CheckEmitter(ModuleDefinition module, CoreClass guard, LargeFrames largeFrames, WeaveJob job)
        {
            this.guard = guard;
            this.largeFrames = largeFrames;
            stackFloor = (long)job.GuardAddresses.StackFloor;
            stackSpan = (long)job.GuardAddresses.StackSpan;
            alarm = (long)job.GuardAddresses.Alarm;
            afterHostCall = (long)job.GuardAddresses.AfterHostCall;
            if (Weaver.OnMono)
                return;

            const TypeAttributes StaticClass = TypeAttributes.Abstract | TypeAttributes.Sealed;
            var holder = new TypeDefinition("", "<Checks>", StaticClass, module.TypeSystem.Object);
            module.Types.Add(holder);
            alarmCheck = Define(holder, "Shallow$Check", testsStack: false);
            stackCheck = Define(holder, "Deep$Check", testsStack: true);
        }

        MethodDefinition Define(TypeDefinition holder, string name, bool testsStack)
        {
            const MethodAttributes Attributes = MethodAttributes.Assembly | MethodAttributes.Static;
            var method = new MethodDefinition(name, Attributes, holder.Module.TypeSystem.Void)
            {
                AggressiveInlining = true,
            };
            holder.Methods.Add(method);

            Instruction done = Instruction.Create(OpCodes.Ret);
            List<Instruction> check = Check(method.Body, testsStack, NoVariables, done, "CheckOnce");
            foreach (Instruction instruction in check)
                method.Body.Instructions.Add(instruction);
            method.Body.Instructions.Add(done);
            return method;
        }

        /// <summary>Inserts a check that runs once in a call.</summary>
        internal void InsertOutsideLoop(MethodBody body, Instruction at, bool testsStack)
        {
            if (Weaver.OnMono)
                body.Prepend(at, next => Check(body, testsStack, NoVariables, next));
            else
                body.Prepend(at, Instruction.Create(OpCodes.Call, testsStack ? stackCheck : alarmCheck));
        }

        /// <summary>
        /// The code of one check. The fast path jumps to <paramref name="done"/>, and the slow path runs on
        /// into whatever follows the code.
        /// </summary>
        internal List<Instruction> Check(
            MethodBody body,
            bool testsStack,
            object[] savedVariables,
            Instruction done,
            string guardMethod = "Check"
        )
        {
            long margin = testsStack ? largeFrames.Margin : 0;
            var slowPath = new List<Instruction> { guard.Call(guardMethod) };
            if (margin > 0)
                slowPath.AddRange(largeFrames.Reserve(0, margin));
            foreach (object variable in savedVariables)
                SaveAround(slowPath, body, variable);

            // Without the volatile prefix, .NET would read the alarm once, before the loop.
            List<Instruction> readAlarm = Load(alarm, OpCodes.Volatile, OpCodes.Ldind_I4);

            var code = new List<Instruction>();
            if (testsStack)
                code.AddRange(TestStack(body, margin, passed: readAlarm[0], failed: slowPath[0]));
            code.AddRange(readAlarm);
            code.Add(Instruction.Create(OpCodes.Brfalse, done));
            code.AddRange(slowPath);
            return code;
        }

        /// <summary>Inserts a place where the profiler may take a sample.</summary>
        internal void InsertSample(MethodBody body, Instruction at, object[] savedVariables = null) =>
            body.Prepend(at, next => Sample(body, savedVariables ?? NoVariables, next));

        /// <summary>The same behind an instruction, and on its line.</summary>
        internal void InsertSampleAfter(MethodBody body, Instruction at)
        {
            Instruction place = Instruction.Create(OpCodes.Nop);
            body.InsertAfter(at, place);
            InsertSample(body, place);
        }

        List<Instruction> Sample(MethodBody body, object[] savedVariables, Instruction done)
        {
            var slowPath = new List<Instruction> { guard.Call("Sample") };
            foreach (object variable in savedVariables)
                SaveAround(slowPath, body, variable);

            List<Instruction> code = Load(afterHostCall, OpCodes.Volatile, OpCodes.Ldind_I4);
            code.Add(Instruction.Create(OpCodes.Brfalse, done));
            code.AddRange(slowPath);
            return code;
        }

        /// <summary>Whether an instruction is the slow path of a loop's check, or of a sample.</summary>
        internal static bool IsCheckOrSample(Instruction instruction)
        {
            MethodReference callee = instruction.Callee();
            bool isNamedSo = callee?.Name == "Check" || callee?.Name == "Sample";
            return isNamedSo && callee.DeclaringType.FullName == "Plait.Hosting.Guard";
        }

        /// <summary>
        /// Stores a variable before some code and loads it again after. The accesses are volatile, so that
        /// the JIT cannot remove them.
        /// </summary>
        static void SaveAround(List<Instruction> code, MethodBody body, object variable)
        {
            TypeReference type = Variables.TypeOf(variable);
            VariableDefinition copy = body.AddLocal(type);
            Instruction[] save =
            {
                Instruction.Create(OpCodes.Ldloca, copy),
                Variables.Load(variable),
                Instruction.Create(OpCodes.Volatile),
                Instruction.Create(OpCodes.Stobj, type),
            };
            Instruction[] restore =
            {
                Instruction.Create(OpCodes.Ldloca, copy),
                Instruction.Create(OpCodes.Volatile),
                Instruction.Create(OpCodes.Ldobj, type),
                Variables.Store(variable),
            };
            code.InsertRange(0, save);
            code.AddRange(restore);
        }

        /// <summary>
        /// Code that goes to <paramref name="failed"/> unless this is the game thread's stack and it has
        /// room. <paramref name="passed"/> must follow it.
        /// </summary>
        List<Instruction> TestStack(MethodBody body, long margin, Instruction passed, Instruction failed)
        {
            // The address of this local stands for the stack pointer.
            VariableDefinition here = body.AddLocal(body.Method.Module.TypeSystem.Int32);

            // The comparison is unsigned, so it fails both below the floor and above the stack.
            List<Instruction> code = StackLeft(here);
            code.AddRange(Load(stackSpan, OpCodes.Ldind_I));
            code.Add(Instruction.Create(OpCodes.Bge_Un, failed));
            if (margin == 0)
                return code;

            // As in Guard.ReserveFrame, either the margin must be left or half of the stack.
            code.AddRange(StackLeft(here));
            code.AddRange(Load(margin));
            code.Add(Instruction.Create(OpCodes.Bge_Un, passed));
            code.AddRange(StackLeft(here));
            code.AddRange(Load(stackSpan, OpCodes.Ldind_I, OpCodes.Ldc_I4_1, OpCodes.Shr_Un));
            code.Add(Instruction.Create(OpCodes.Blt_Un, failed));
            return code;
        }

        /// <summary>Loads the distance from a local down to the floor of the game thread's stack.</summary>
        List<Instruction> StackLeft(VariableDefinition here)
        {
            var code = new List<Instruction>
            {
                Instruction.Create(OpCodes.Ldloca, here),
                Instruction.Create(OpCodes.Conv_U),
            };
            code.AddRange(Load(stackFloor, OpCodes.Ldind_I));
            code.Add(Instruction.Create(OpCodes.Sub));
            return code;
        }

        /// <summary>Loads a constant as a native integer, and applies some operations to it.</summary>
        static List<Instruction> Load(long constant, params OpCode[] operations)
        {
            var code = new List<Instruction>
            {
                Instruction.Create(OpCodes.Ldc_I8, constant),
                Instruction.Create(OpCodes.Conv_U),
            };
            foreach (OpCode operation in operations)
                code.Add(Instruction.Create(operation));
            return code;
        }
    }
}
