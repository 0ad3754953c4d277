using System;

namespace Plait.Hosting
{
    /// <summary>
    /// What the bindings implement for each component, so that finding one costs no reflection.
    /// </summary>
    abstract class ComponentSource
    {
        const string Suffix = "$Source";

        public abstract IntPtr Locate(ulong entity);
        public abstract Component Make();

        /// <summary>The component's position among those that the engine has declared.</summary>
        public abstract int Index();

        /// <summary>Null if the engine has declared neither the class nor one that it extends.</summary>
        internal static ComponentSource Of(Type component)
        {
            while (component != typeof(Component) && component.Assembly != Assemblies.Bindings)
                component = component.BaseType;
            Type type = Assemblies.Bindings.GetType(component.FullName + Suffix);
            return type == null ? null : (ComponentSource)Members.Allocate(type);
        }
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
            source = ComponentSource.Of(typeof(T));
            extended = typeof(T).Assembly != Assemblies.Bindings;
        }

        internal static ComponentSource Source => source ?? throw Undeclared();

        static Exception Undeclared() =>
            Conversion.Refusal("the engine has declared no component " + typeof(T).Name);

        internal static bool IsOn(ulong entity)
        {
            Engine.RequireGameThread();
            if (source == null)
                throw Undeclared();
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
