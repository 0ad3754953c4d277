using System.IO;
using System.Reflection;

/// <summary>Loads the corpus behind Plait's back, so that it has the real bindings and no guards.</summary>
static class Unwoven
{
    static Assembly corpus;

    static void Load(string path)
    {
        string pdb = Path.ChangeExtension(path, "pdb");
#if NET
        corpus = System
            .Runtime.Loader.AssemblyLoadContext.GetLoadContext(typeof(Unwoven).Assembly)
            .LoadFromStream(
                new MemoryStream(File.ReadAllBytes(path)),
                File.Exists(pdb) ? new MemoryStream(File.ReadAllBytes(pdb)) : null
            );
#else
        corpus = Assembly.Load(File.ReadAllBytes(path), File.Exists(pdb) ? File.ReadAllBytes(pdb) : null);
#endif
    }

    static object Call(string name) => corpus.GetType("Rig").GetMethod(name).Invoke(null, null);

    static object IsWoven() => Call("IsWoven");

    static object Advance() => Call("Advance");

    static object Lines() => Call("Lines");
}
