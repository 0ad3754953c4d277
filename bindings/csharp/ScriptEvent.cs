using System;

namespace Plait
{
    /// <summary>An event that scripts in any language, and the engine, may emit and listen to.</summary>
    public abstract class ScriptEventBase
    {
        internal ScriptEventBase(string name)
        {
            if (name == null)
                throw new ArgumentNullException(nameof(name));
            Name = name;
        }

        /// <summary>Events of one name are the same event, in every language.</summary>
        public string Name { get; }

        public override string ToString() => Name;
    }

    public sealed class ScriptEvent : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2, T3> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2, T3, T4> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2, T3, T4, T5> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2, T3, T4, T5, T6> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2, T3, T4, T5, T6, T7> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }

    public sealed class ScriptEvent<T1, T2, T3, T4, T5, T6, T7, T8> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }
    }
}
