using System;
using System.Collections;
using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// One of the engine's entities, equal to any other with its id. A class that extends it is a script, and
    /// may have <c>OnCreate()</c>, <c>OnUpdate(float dt)</c>, <c>OnEnable()</c>, <c>OnDisable()</c>,
    /// <c>OnReload()</c>, <c>OnRestore()</c>, <c>OnDestroy()</c> and the engine's own callbacks, of any
    /// access.
    /// </summary>
    public class Entity : IEquatable<Entity>
    {
        /// <summary>The id that stands for no entity, and that <c>null</c> converts to.</summary>
        public const ulong NoID = Protocol.NoEntity;

        // What makes an object a live instance. A reload sets these anew.
        [NonSerialized]
        internal uint slot;

        [NonSerialized]
        internal ScriptClass script;

        [NonSerialized]
        internal Entity nextOnEntity;

        [NonSerialized]
        internal AwaitContext awaitContext;

        /// <summary>Whether its <c>OnCreate</c> is known to have begun.</summary>
        [NonSerialized]
        internal bool isCreated;

        /// <summary>
        /// Whether a fault in one of its event handlers has disabled it, which silences them all.
        /// </summary>
        [NonSerialized]
        internal bool wasBlamedAsSubscriber;

        /// <summary>How many of its methods that may call its delegates are running.</summary>
        [NonSerialized]
        internal int runningMethods;

        internal ulong id;

        /// <summary>Whether this was an instance, and has been detached from its entity.</summary>
        internal bool detached;

        /// <summary>
        /// Plait makes a script's instances. One made with <c>new</c> belongs to no entity.
        /// </summary>
        protected Entity()
        {
            // Plait sets an instance's script and id before it runs the constructor.
            if (script == null)
                id = NoID;
        }

        /// <summary>Refers to an entity, whether or not it has a script.</summary>
        public Entity(ulong id)
        {
            this.id = id;
        }

        /// <summary>The engine's own id.</summary>
        public ulong ID => id;

        internal bool Attached => script != null;

        /// <summary>
        /// Whether this instance runs. One that is switched off gets no updates, messages or events, and its
        /// coroutines and awaits wait. For a bare entity, it is whether any of its scripts runs, and setting
        /// it switches them all.
        /// </summary>
        public bool Enabled
        {
            get { return Instances.ConditionOf(this) == InstanceCondition.Enabled; }
            set { Instances.SetEnabled(this, value); }
        }

        /// <summary>
        /// Whether this instance is attached, and no fault has disabled it. It may be switched off. For a
        /// bare entity, it is whether that holds for any of its scripts.
        /// </summary>
        public bool IsAlive => Instances.ConditionOf(this) >= InstanceCondition.SwitchedOff;

        /// <summary>
        /// Switches one of an entity's scripts, in any language, or with no name all of them.
        /// </summary>
        public static void SetEnabled(ulong entity, bool enabled, string script = null) =>
            ScriptCalls.SetEnabledOn(entity, script, enabled);

        public bool HasComponent<T>()
            where T : Component => ComponentKind<T>.IsOn(id);

        /// <summary>The component, or null if the entity has none. It may be kept for ever.</summary>
        public T GetComponent<T>()
            where T : Component => ComponentKind<T>.IsOn(id) ? ComponentKind<T>.Make(id) : null;

        /// <summary>
        /// The entity's script of this class, or null. Its <c>OnCreate</c> runs now if that is due.
        /// </summary>
        public T As<T>()
            where T : class => (T)(object)Instances.FindCreated(id, typeof(T));

        /// <summary>
        /// Queues a message for every script on an entity that has the method, in any language.
        /// </summary>
        public static void Send(ulong entity, string method, params object[] arguments) =>
            ScriptCalls.Send(entity, method, arguments);

        /// <summary>Queues a message for every entity.</summary>
        public static void Broadcast(string method, params object[] arguments) =>
            ScriptCalls.Broadcast(method, arguments);

        /// <summary>
        /// Calls a method now, on the entity's first script that has it. Several results come as an array.
        /// </summary>
        public static object Call(ulong entity, string method, params object[] arguments) =>
            ScriptCalls.CallMethod(entity, method, arguments);

        /// <summary>Calls a method now, and converts its result.</summary>
        public static T Call<T>(ulong entity, string method, params object[] arguments) =>
            (T)Conversion.To(typeof(T), Call(entity, method, arguments));

        /// <summary>Runs a coroutine among the frame's tasks, until it ends or this instance does.</summary>
        public Coroutine StartCoroutine(IEnumerator routine, int priority = 0) =>
            Coroutine.Start(routine, priority, this);

        public void StopCoroutine(Coroutine coroutine) => coroutine?.Stop();

        public static implicit operator ulong(Entity entity) => (object)entity == null ? NoID : entity.id;

        public static bool operator ==(Entity a, Entity b) =>
            (object)a == null ? (object)b == null : a.Equals(b);

        public static bool operator !=(Entity a, Entity b) => !(a == b);

        public bool Equals(Entity other) =>
            (object)other != null && other.id == id && (id != NoID || ReferenceEquals(other, this));

        public override bool Equals(object other) => Equals(other as Entity);

        public override int GetHashCode() => id.GetHashCode();

        public override string ToString() => GetType().Name + " " + id;
    }
}
