using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// Something of the engine's, such as a texture. The engine gets it back once the collector has found
    /// that no script holds it. Its subclasses are generated from the declarations.
    /// </summary>
    public abstract class EngineObject
    {
        internal ObjectHold hold;

        internal EngineObject() { }

        ~EngineObject()
        {
            EngineObjects.ReleaseLater(hold);
        }

        /// <summary>False once the engine has destroyed or withdrawn it. Any other use then throws.</summary>
        public unsafe bool IsValid => hold.Read()->Address != 0;

        public override string ToString() => hold.TypeName;
    }
}
