using System.Collections.Generic;

namespace Plait.Weaving
{
    /// <summary>One assembly on its way to being loaded.</summary>
    sealed class WeaveJob
    {
        /// <summary>The assembly, which the result replaces.</summary>
        internal byte[] Image;

        /// <summary>
        /// A portable PDB, an .mdb or empty. The result, which is a portable PDB or empty, replaces it.
        /// </summary>
        internal byte[] Symbols;

        /// <summary>The result's <see cref="MethodTable"/>, if it has guards.</summary>
        internal string Methods = "";

        /// <summary>
        /// The images of ScriptCore, which is first, of the bindings and of the other loaded assemblies.
        /// </summary>
        internal byte[][] References;

        /// <summary>
        /// Where to look for an assembly that it refers to, if that is not among <see cref="References"/>.
        /// </summary>
        internal string[] Folders;

        /// <summary>The real path of each source that the compiler saw as <c>plait-source-N.cs</c>.</summary>
        internal string[] Documents;

        /// <summary>The text of each of those.</summary>
        internal string[] DocumentTexts;

        /// <summary>The SHA-256 of each of their files.</summary>
        internal byte[][] DocumentChecksums;

        /// <summary>Whether a debugger of .NET's is to step through the result.</summary>
        internal bool IsForDebugging;

        /// <summary>If this is false the result goes to a file, and only the symbols are converted.</summary>
        internal bool AddsGuards;

        /// <summary>
        /// Whether the result is only for a compiler to refer to; see <see cref="PublicCopy"/>.
        /// </summary>
        internal bool MakesPublicCopy;

        /// <summary>Whether it is code from a console; see <see cref="ConsoleClass"/>.</summary>
        internal bool IsConsoleCode;

        /// <summary>
        /// Whether it is not to be rewritten, but only searched for <see cref="Warnings"/>.
        /// </summary>
        internal bool ChecksDeterminism;
        internal List<DeterminismWarning> Warnings = new List<DeterminismWarning>();

        /// <summary>Whether it is to run in a deterministic game.</summary>
        internal bool IsDeterministic;

        /// <summary>
        /// The words that a check reads outlive the code, so their addresses are constants in it.
        /// </summary>
        internal GuardAddresses GuardAddresses;
    }
}
