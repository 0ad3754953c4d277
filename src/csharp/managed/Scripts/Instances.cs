using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>The live instances, by slot and by entity.</summary>
    static unsafe class Instances
    {
        /// <summary>
        /// How deep the runtime's calls may be for <see cref="FindCreated"/> to make another. Each in a long
        /// chain of instances may look for the next, and the runtime fails a call at twice this depth.
        /// </summary>
        const int MaxCreationDepth = 50;

        static bool hasWarnedOfDepth;

        /// <summary>By slot, with null in each that is free.</summary>
        [GameState]
        internal static Entity[] Slots = new Entity[64];

        /// <summary>The first instance on each entity; the others follow it in the order attached.</summary>
        [GameState]
        static readonly Dictionary<ulong, Entity> firsts = new Dictionary<ulong, Entity>();

        /// <summary>The instance in a slot, or null. A negative slot becomes too large by the cast.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static Entity At(long slot) => (ulong)slot < (ulong)Slots.Length ? Slots[slot] : null;

        /// <summary>An instance's slot, or <c>Protocol.NoSlot</c> for what is not attached.</summary>
        internal static long SlotOf(Entity instance) =>
            (object)instance != null && instance.Attached ? instance.slot : Protocol.NoSlot;

        /// <summary>The first instance on an entity that is of a type, or null.</summary>
        internal static Entity Find(ulong id, Type type)
        {
            Engine.RequireGameThread();
            Entity instance;
            firsts.TryGetValue(id, out instance);
            while ((object)instance != null && !type.IsInstanceOfType(instance))
                instance = instance.nextOnEntity;
            return instance;
        }

        /// <summary>
        /// The same, but its <c>OnCreate</c> runs first if that is due, as it does for a call.
        /// </summary>
        internal static Entity FindCreated(ulong id, Type type)
        {
            Entity instance = Find(id, type);
            while ((object)instance != null && !instance.isCreated)
            {
                CreateIfDue(instance);
                if (!instance.detached)
                    break;
                instance = Find(id, type);
            }
            return instance;
        }

        static void CreateIfDue(Entity instance)
        {
            // Listing a script's defaults must not run the game.
            if (Engine.Shared->DefaultsMode != DefaultsMode.Off)
                return;
            if (Engine.Depth < MaxCreationDepth)
            {
                instance.isCreated = ScriptServices.CreateIfDue(instance.slot);
            }
            else if (!hasWarnedOfDepth)
            {
                hasWarnedOfDepth = true;
                Log.Warn(
                    $"As<T>() gives {instance} without first running its OnCreate, "
                        + $"since calls are nested {MaxCreationDepth} deep"
                );
            }
        }

        /// <summary>Whether a method of an instance is running. Any thread may ask.</summary>
        internal static bool IsRunning(Entity instance) =>
            instance.Attached
            && (
                instance.runningMethods > 0
                || (Engine.OnGameThread && ReferenceEquals(Engine.CurrentInstance, instance))
            );

        /// <summary>
        /// Disables instances that share an error, which is reported in the name of the first.
        /// </summary>
        internal static void Fault(uint[] slots, ScriptError error)
        {
            byte* mark = Engine.MarkScratch();
            try
            {
                fixed (uint* start = slots)
                    GuardServices.FaultInstances(new SlotSlice(start, slots.Length), error.ToRecord());
            }
            finally
            {
                Scratch.Release(mark);
            }
        }

        /// <summary>
        /// An object for an id: a script's instance where there is one, since that allocates nothing.
        /// </summary>
        internal static Entity EntityOf(ulong id)
        {
            Entity instance;
            if (id == Entity.NoID)
                return null;
            return Engine.OnGameThread && firsts.TryGetValue(id, out instance) ? instance : new Entity(id);
        }

        internal static void Create(uint slot, ScriptClass script, ulong id)
        {
            // The instance is in place before its constructor runs, which may use ID and GetComponent.
            var instance = (Entity)Members.Allocate(script.Type);
            instance.id = id;
            instance.slot = slot;
            Place(instance, script);

            bool isConstructed = false;
            try
            {
                script.Construct(instance);
                isConstructed = true;
            }
            finally
            {
                if (!isConstructed)
                    Destroy(slot);
            }
        }

        /// <summary>Makes an instance of an object that has its slot and its id.</summary>
        static void Place(Entity instance, ScriptClass script)
        {
            if (instance.slot >= Slots.Length)
                Array.Resize(ref Slots, (int)Math.Max(instance.slot + 1, 2L * Slots.Length));
            instance.script = script;
            Slots[instance.slot] = instance;
            AddToEntity(instance);
        }

        /// <summary>
        /// Puts the instances of a saved world, in attach order, in the place of all others.
        /// </summary>
        internal static void Replace(List<Entity> instances, List<ScriptClass> scripts)
        {
            AbandonAll();
            Array.Clear(Slots, 0, Slots.Length);
            firsts.Clear();
            for (int i = 0; i < instances.Count; i++)
                Place(instances[i], scripts[i]);
        }

        static void AddToEntity(Entity instance)
        {
            if (!firsts.TryGetValue(instance.id, out Entity last))
            {
                firsts[instance.id] = instance;
                return;
            }
            while ((object)last.nextOnEntity != null)
                last = last.nextOnEntity;
            last.nextOnEntity = instance;
        }

        /// <summary>The instance is detached, though one of its methods may still be running.</summary>
        internal static void Deactivate(long slot)
        {
            Entity instance = At(slot);
            if ((object)instance == null || instance.detached)
                return;
            instance.detached = true;
            RemoveFromEntity(instance);
            InstanceTasks.OnDetached(instance);
            PendingAwaits.Forget(instance);
            // A snapshot may bring the instance back, but not its awaits.
            if (instance.awaitContext != null)
                instance.awaitContext.HasEnded = true;
            GameThreadQueue.DropHeld(instance);
        }

        static void RemoveFromEntity(Entity instance)
        {
            Entity before = firsts[instance.id];
            if (!ReferenceEquals(before, instance))
            {
                while (!ReferenceEquals(before.nextOnEntity, instance))
                    before = before.nextOnEntity;
                before.nextOnEntity = instance.nextOnEntity;
            }
            else if ((object)instance.nextOnEntity != null)
            {
                firsts[instance.id] = instance.nextOnEntity;
            }
            else
            {
                firsts.Remove(instance.id);
            }
            instance.nextOnEntity = null;
        }

        internal static void Destroy(long slot)
        {
            if ((object)At(slot) == null)
                return;
            Deactivate(slot);
            Slots[slot].script = null;
            Slots[slot] = null;
        }

        /// <summary>
        /// Makes every instance a detached one, and leaves the tables to whoever replaces the game's state.
        /// </summary>
        internal static void AbandonAll()
        {
            foreach (Entity instance in Slots)
            {
                if ((object)instance == null)
                    continue;
                instance.detached = true;
                instance.script = null;
                instance.nextOnEntity = null;
            }
        }

        /// <summary>Clears the references of an instance that has been disabled for lack of memory.</summary>
        internal static void ReleaseMemory(long slot)
        {
            Entity instance = At(slot);
            if ((object)instance == null)
                return;
            foreach (FieldInfo field in Members.InstanceFields(instance.GetType()))
            {
                if (Members.HoldsReferences(field.FieldType))
                    field.SetValue(instance, null);
            }
            // Whatever revives it starts it afresh.
            AwaitContext.EndAwaitsOf(instance);
            InstanceState.Emptied.Add(instance);
            LeakStopper.OnInstanceEmptied(instance);
        }

        /// <summary>Undoes what a fault has done to an instance, with no reload.</summary>
        internal static void Revive(Entity instance, bool startsAfresh)
        {
            if (startsAfresh)
            {
                instance.isCreated = false;
                AwaitContext.EndAwaitsOf(instance);
            }
            if (InstanceState.Emptied.Contains(instance))
            {
                GiveReferencesTheirDefaults(instance);
                InstanceState.Emptied.Remove(instance);
            }
            instance.wasBlamedAsSubscriber = false;
        }

        /// <summary>
        /// As in a reload, the constructor runs again, and the other fields keep their values.
        /// </summary>
        static void GiveReferencesTheirDefaults(Entity instance)
        {
            FieldInfo[] kept = Array.FindAll(
                Members.InstanceFields(instance.GetType()),
                field => !Members.HoldsReferences(field.FieldType)
            );
            object[] values = Array.ConvertAll(kept, field => field.GetValue(instance));
            try
            {
                instance.script.Construct(instance);
            }
            finally
            {
                for (int i = 0; i < kept.Length; i++)
                    kept[i].SetValue(instance, values[i]);
            }
        }

        /// <summary>
        /// That of an instance, or for a bare entity that of its script which is nearest to running.
        /// </summary>
        internal static InstanceCondition ConditionOf(Entity entity) =>
            entity.detached
                ? InstanceCondition.Absent
                : ScriptServices.GetCondition(SlotOf(entity), entity.id);

        /// <summary>Switches an instance, or all the scripts of a bare entity.</summary>
        internal static void SetEnabled(Entity entity, bool isEnabled)
        {
            if (entity.detached || Rehearsal.IsOn)
                return;
            if (entity.Attached)
                ScriptServices.SetEnabled(entity.slot, isEnabled);
            else
                ScriptCalls.SetEnabledOn(entity.id, null, isEnabled);
        }

        internal static Dictionary<ScriptClass, List<Entity>> ByScript()
        {
            var scripts = new Dictionary<ScriptClass, List<Entity>>();
            foreach (Entity instance in Slots)
            {
                if ((object)instance == null)
                    continue;
                if (!scripts.ContainsKey(instance.script))
                    scripts[instance.script] = new List<Entity>();
                scripts[instance.script].Add(instance);
            }
            return scripts;
        }
    }
}
