using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>What the weaver has found out about the code that gives a field its first value.</summary>
    sealed class Initializer
    {
        /// <summary>
        /// For code that the weaver has not seen, in which any other default counts as an edit.
        /// </summary>
        internal static readonly Initializer Unknown = new Initializer();

        /// <summary>A hash of the statements that set the field.</summary>
        internal long OwnHash;

        /// <summary>
        /// A hash that also covers the methods that they call and the constants that they read.
        /// </summary>
        internal long DeepHash;

        /// <summary>Whether it asks the engine, a clock, a file or a random number generator.</summary>
        internal bool ReadsWorld;

        /// <summary>Whether it reads a static field that the game assigns to.</summary>
        internal bool ReadsVariables;

        /// <summary>Whether it reads an object in a static field.</summary>
        internal bool ReadsObjects;

        /// <summary>Whether only the initializer ever assigns to the field.</summary>
        internal bool IsReadOnly;

        /// <summary>
        /// Whether the value comes from a call or another field, and so may have another name too.
        /// </summary>
        internal bool Borrows;

        /// <summary>Whether it depends on a constructor's arguments.</summary>
        internal bool UsesArguments;

        internal void WriteHashes(BinaryWriter output)
        {
            output.Write(OwnHash);
            output.Write(DeepHash);
        }

        internal static Initializer ReadHashes(BinaryReader input) =>
            new Initializer { OwnHash = input.ReadInt64(), DeepHash = input.ReadInt64() };

        internal bool IsRewrittenSince(Initializer old) => this == Unknown || OwnHash != old.OwnHash;

        /// <summary>
        /// Whether a value that differs from the old default does so because of an edit. If the initializer
        /// <paramref name="isComputed"/>, only an edit to itself counts.
        /// </summary>
        internal bool IsEditedSince(Initializer old, bool isComputed) =>
            IsRewrittenSince(old) || (DeepHash != old.DeepHash && !isComputed);
    }

    /// <summary>Reads the table that the weaver's <c>InitializerTable</c> has put in each assembly.</summary>
    static class Initializers
    {
        const string ResourceName = "Plait.Initializers";
        const string SourcesName = "Plait.Scripts";

        static readonly Dictionary<Assembly, Dictionary<string, ClassTable>> tables =
            new Dictionary<Assembly, Dictionary<string, ClassTable>>();
        static readonly HashSet<Assembly> thirdParties = new HashSet<Assembly>();

        sealed class ClassTable
        {
            internal Dictionary<string, Initializer> Statics;
            internal Dictionary<string, Initializer> Instances;
            internal long[] ComputedStatements;
        }

        internal static void Index()
        {
            foreach (Assembly assembly in Assemblies.Scripts)
            {
                using (Stream resource = assembly.GetManifestResourceStream(ResourceName))
                {
                    if (resource != null)
                        ReadTable(assembly, new BinaryReader(resource));
                }
            }
        }

        static void ReadTable(Assembly assembly, BinaryReader input)
        {
            bool usesPlait = input.ReadBoolean();
            if (!usesPlait && assembly.GetName().Name != SourcesName)
                thirdParties.Add(assembly);

            var classes = new Dictionary<string, ClassTable>();
            for (int left = input.ReadInt32(); left > 0; left--)
            {
                var table = new ClassTable();
                classes[input.ReadString()] = table;
                table.Statics = ReadFields(input);
                table.Instances = ReadFields(input);
                table.ComputedStatements = new long[input.ReadInt32()];
                for (int i = 0; i < table.ComputedStatements.Length; i++)
                    table.ComputedStatements[i] = input.ReadInt64();
            }
            tables[assembly] = classes;
        }

        static Dictionary<string, Initializer> ReadFields(BinaryReader input)
        {
            var fields = new Dictionary<string, Initializer>();
            for (int left = input.ReadInt32(); left > 0; left--)
            {
                string name = input.ReadString();
                Initializer initializer = Initializer.ReadHashes(input);
                initializer.ReadsWorld = input.ReadBoolean();
                initializer.ReadsVariables = input.ReadBoolean();
                initializer.ReadsObjects = input.ReadBoolean();
                initializer.IsReadOnly = input.ReadBoolean();
                initializer.Borrows = input.ReadBoolean();
                initializer.UsesArguments = input.ReadBoolean();
                fields[name] = initializer;
            }
            return fields;
        }

        internal static bool IsThirdParty(Assembly assembly) => thirdParties.Contains(assembly);

        static ClassTable TableOf(Type type)
        {
            if (type.IsConstructedGenericType)
                type = type.GetGenericTypeDefinition();
            ClassTable table = null;
            if (tables.TryGetValue(type.Assembly, out Dictionary<string, ClassTable> classes))
                classes.TryGetValue(type.FullName, out table);
            return table;
        }

        /// <summary>
        /// The initializer of a field of a class, which may inherit it. Null if none was seen.
        /// </summary>
        internal static Initializer Find(Type type, FieldInfo field) =>
            Find(type, Members.SourceName(field), field.IsStatic);

        static Initializer Find(Type type, string name, bool isStatic)
        {
            ClassTable table = TableOf(type);
            Initializer initializer = null;
            (isStatic ? table?.Statics : table?.Instances)?.TryGetValue(name, out initializer);
            return initializer;
        }

        /// <summary>
        /// The same, but the class's constructors as a whole stand in for one that was not seen.
        /// </summary>
        internal static Initializer Of(Type type, FieldInfo field) =>
            Find(type, field) ?? Find(type, "", field.IsStatic) ?? Initializer.Unknown;

        /// <summary>
        /// The hashes of the statements of a static constructor that read the game's state.
        /// </summary>
        internal static long[] ComputedStatementsOf(Type type) =>
            TableOf(type)?.ComputedStatements ?? new long[0];
    }
}
