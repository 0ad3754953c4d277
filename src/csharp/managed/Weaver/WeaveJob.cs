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

        /// <summary>
        /// The address of the runtime's <c>Link</c>, which outlives the code and may be a constant in it. It
        /// is zero when the result goes to a file, and then only the symbols are converted.
        /// </summary>
        internal long Link;

        /// <summary>The address of the runtime's alarm, of which the same holds.</summary>
        internal long Alarm;
    }
}
