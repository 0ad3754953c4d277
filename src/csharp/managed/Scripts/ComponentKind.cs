using System;

namespace Plait.Hosting
{
    /// <summary>
    /// What the bindings implement for each component, so that finding one costs no reflection.
    /// </summary>
    abstract class ComponentSource
    {
        internal const string Suffix = "$Source";

        public abstract IntPtr Locate(ulong entity);
        public abstract Component Make();
    }

    /// <summary>Finds and makes the components of one class.</summary>
    static class ComponentKind<T>
        where T : Component
    {
        /// <summary>Null if the engine has declared no such component.</summary>
        static readonly ComponentSource source;

        /// <summary>
        /// Whether the class is not itself a generated one. An engine's core assembly may extend a generated
        /// component, or have one of its own.
        /// </summary>
        static readonly bool extended;

        static ComponentKind()
        {
            Type declared = typeof(T);
            while (declared != typeof(Component) && declared.Assembly != Assemblies.Bindings)
                declared = declared.BaseType;
            extended = declared != typeof(T);

            Type type = Assemblies.Bindings.GetType(declared.FullName + ComponentSource.Suffix);
            if (type != null)
                source = (ComponentSource)Members.Allocate(type);
        }

        internal static bool IsOn(ulong entity)
        {
            Engine.RequireGameThread();
            if (source == null)
                throw Conversion.Refusal("the engine has declared no component " + typeof(T).Name);
            return entity != Entity.NoID && source.Locate(entity) != IntPtr.Zero;
        }

        internal static T Make(ulong entity)
        {
            var component = (T)(extended ? Activator.CreateInstance(typeof(T), true) : source.Make());
            component.owner = entity;
            return component;
        }
    }
}
