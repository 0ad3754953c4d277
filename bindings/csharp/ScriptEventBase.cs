using System;
using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// An event that the engine and scripts in any language may emit and listen to. A coroutine may yield
    /// one, to wait for it.
    /// </summary>
    public abstract class ScriptEventBase
    {
        /// <summary>Null once the runtime has had it.</summary>
        internal string Declaration;

        internal ScriptEventBase(string name)
        {
            if (name == null)
                throw new ArgumentNullException(nameof(name));
            Name = name.Split('(')[0].Trim();
            Declaration = name;
            // A static constructor may run on any thread, and then the first use declares it.
            if (Engine.OnGameThread)
                Events.Declare(this);
        }

        /// <summary>Events of one name are the same event, in every language.</summary>
        public string Name { get; private set; }

        /// <summary>
        /// For a saved world, whose load must change nothing yet. Its first use declares it.
        /// </summary>
        internal static ScriptEventBase Undeclared(Type type, string name)
        {
            var made = (ScriptEventBase)Members.Allocate(type);
            made.Name = name;
            made.Declaration = name;
            return made;
        }

        /// <summary>
        /// Adds a listener, unless it is one already. It belongs to the instance whose method or lambda it
        /// is, or else to the running one, and ends with that.
        /// </summary>
        public void Subscribe(Action listener) => Listeners.Subscribe(this, listener);

        /// <summary>Returns false if it was no listener.</summary>
        public bool Unsubscribe(Action listener) => Listeners.Unsubscribe(this, listener);

        public override string ToString() => Name;

        /// <summary>
        /// Events are compared by name, since one that a saved world has brought back is a new object.
        /// </summary>
        public override bool Equals(object other) => other is ScriptEventBase source && source.Name == Name;

        public override int GetHashCode() => Name.GetHashCode();

        public static bool operator ==(ScriptEventBase a, ScriptEventBase b) => Equals(a, b);

        public static bool operator !=(ScriptEventBase a, ScriptEventBase b) => !Equals(a, b);
    }
}
