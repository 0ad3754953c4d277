using System.Collections.Generic;
using System.Linq;
using System.Text;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Plait.Weaving
{
    /// <summary>
    /// The name and the lines of each method, from which Rust makes the frames of a stack. Asking a runtime
    /// for those would take many times as long as the rest of a sample.
    /// src/csharp/compile/method_table.rs reads the table, and describes it.
    /// </summary>
    sealed class MethodTable
    {
        readonly List<MethodDefinition> methods;

        /// <summary>Read early, since the old symbols are no good once the module is written.</summary>
        readonly List<SequencePoint[]> points;

        internal MethodTable(ModuleDefinition module)
        {
            methods = Metadata.MethodsOf(module).FindAll(method => !SourceNames.IsAddedByWeaver(method));
            points = methods.ConvertAll(method =>
                method.DebugInformation.SequencePoints.Where(point => !point.IsHidden).ToArray()
            );
        }

        /// <summary>The module must have been written, which settles its tokens and offsets.</summary>
        internal string Write()
        {
            var table = new StringBuilder();
            string lastFile = "";
            for (int i = 0; i < methods.Count; i++)
            {
                MethodDefinition method = methods[i];
                // A constructor may also have the initializers of fields from other files.
                string file = points[i].LastOrDefault()?.Document.Url ?? lastFile;
                SequencePoint[] lines = points[i]
                    .Where(point => point.Document.Url == file)
                    .OrderBy(point => point.Offset)
                    .ToArray();

                table.Append(method.MetadataToken.ToUInt32()).Append('\0');
                table.Append(SourceNames.Of(method)).Append('\0');
                table.Append(SourceNames.IsAsyncStub(method) ? "stub" : "").Append('\0');
                table.Append(file == lastFile ? "" : file).Append('\0');
                AppendLines(table, lines);
                AppendWaits(table, method, lines);
                lastFile = file;
            }
            return table.ToString();
        }

        static void AppendLines(StringBuilder table, SequencePoint[] lines)
        {
            int lastLine = 0;
            foreach (SequencePoint point in lines)
            {
                if (point.StartLine != lastLine)
                    table.Append(point.Offset).Append(' ').Append(point.StartLine).Append(' ');
                lastLine = point.StartLine;
            }
            table.Append('\0');
        }

        /// <summary>An iterator stores a positive state just before each of its yields.</summary>
        static void AppendWaits(StringBuilder table, MethodDefinition method, SequencePoint[] lines)
        {
            if (method.Name == "MoveNext" && method.DeclaringType.IsGenerated())
            {
                foreach (Instruction store in method.Body.Instructions.Where(StoresState))
                {
                    int? state = store.Previous.Constant();
                    SequencePoint point = lines.LastOrDefault(each => each.Offset <= store.Offset);
                    if (state > 0 && point != null)
                        table.Append(state).Append(' ').Append(point.StartLine).Append(' ');
                }
            }
            table.Append('\0');
        }

        static bool StoresState(Instruction instruction)
        {
            string field =
                instruction.OpCode == OpCodes.Stfld ? ((FieldReference)instruction.Operand).Name : "";
            return field == "<>1__state" || field == "$PC";
        }
    }
}
