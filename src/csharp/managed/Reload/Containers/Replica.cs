using System;
using System.Reflection;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// Carries the objects of one type whose fields would be of no use in the new code. It writes what they
    /// mean, and makes them anew from that.
    /// </summary>
    abstract class Replica
    {
        /// <summary>
        /// The type that is written. The library may have a private subclass for each case.
        /// </summary>
        internal readonly Type Type;

        protected Replica(Type type)
        {
            Type = type;
        }

        /// <summary>Null for a type that needs none.</summary>
        internal static Replica For(Type type, bool fromLibrary)
        {
            if (typeof(Delegate).IsAssignableFrom(type))
                return new DelegateReplica(type);
            if (typeof(EngineObject).IsAssignableFrom(type))
                return new EngineObjectReplica(type);
            if (!fromLibrary || type.ContainsGenericParameters)
                return null;
            if (typeof(MemberInfo).IsAssignableFrom(type) || typeof(Assembly).IsAssignableFrom(type))
                return new MemberReplica();
            if (typeof(Task).IsAssignableFrom(type))
                return new TaskReplica(type);

            switch (type.Name)
            {
                case "TaskCompletionSource":
                case "TaskCompletionSource`1":
                    return new TaskSourceReplica(type);
                case "WeakReference":
                case "WeakReference`1":
                    return new WeakReferenceReplica(type);
                case "Lazy`1":
                    // A Lazy is lost with the kind of value that it makes, and can then make another.
                    bool isCarried = TypeSchema.Of(type.GenericTypeArguments[0]).Kind != SchemaKind.Lost;
                    return isCarried && !TaskReplica.IsNamedBy(type) ? new LazyReplica(type) : null;
                case "Regex":
                    return new RegexReplica(type);
                case "BlockingCollection`1":
                    return new BlockingCollectionReplica(type);
            }
            return ImmutableReplica.For(type) ?? FrozenReplica.For(type);
        }

        internal abstract void Write(GraphWriter graph, object value);

        /// <summary>
        /// Gives the object or a <see cref="Loss"/>. The objects that this reads are still empty, and must
        /// not be able to lead back to it.
        /// </summary>
        internal abstract object Make(GraphReader graph);

        /// <summary>
        /// Reads the rest. For a dictionary or a set, it gives the number of entries to come.
        /// </summary>
        internal virtual int? Fill(GraphReader graph, object value) => null;
    }
}
