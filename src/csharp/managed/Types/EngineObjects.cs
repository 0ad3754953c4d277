using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Plait.Hosting
{
    /// <summary>
    /// This domain's hold on one of the engine's objects. It is apart from the <see cref="EngineObject"/> so
    /// that it can be released when that is dead, and stay harmless if a finalizer brings that back.
    /// </summary>
    sealed unsafe class ObjectHold
    {
        /// <summary>The address of its <c>ObjectRecord</c>, which only the game's thread may read.</summary>
        internal IntPtr Record;
        internal ulong Id;
        internal string TypeName;

        /// <summary>A weak handle to the <see cref="EngineObject"/>, until this is released.</summary>
        internal GCHandle Holder;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal ObjectRecord* Read()
        {
            Engine.CheckGameThread();
            return (ObjectRecord*)Record;
        }
    }

    /// <summary>Keeps one C# object for each of the engine's, for as long as scripts hold it.</summary>
    static class EngineObjects
    {
        /// <summary>How the objects of one of the engine's types are made.</summary>
        sealed class ObjectType
        {
            internal string Name;

            // A class has the first and a buffer the second. A pending result has neither.
            internal Type Class;
            internal Elements Elements;
        }

        static readonly Dictionary<uint, ObjectType> types = new Dictionary<uint, ObjectType>();
        static readonly Dictionary<ulong, ObjectHold> holds = new Dictionary<ulong, ObjectHold>();

        /// <summary>What finalizers have left for the game's thread. It is its own lock.</summary>
        static readonly List<ObjectHold> finalized = new List<ObjectHold>();

        /// <summary>Gives an <see cref="EngineObject"/>, or the task of a pending result.</summary>
        internal static object Import(ulong id)
        {
            if (holds.TryGetValue(id, out ObjectHold known))
            {
                object holder = known.Holder.Target;
                if (holder != null)
                    return holder;
                Release(known);
            }

            ObjectType type = TypeOf((uint)(id >> Protocol.ObjectTypeShift));
            if (type.Class == null && type.Elements == null)
                return PendingResults.TaskOf(id);

            EngineObject made = type.Elements?.NewBuffer() ?? (EngineObject)Members.Allocate(type.Class);
            var record = (IntPtr)ObjectServices.RetainObject(id);
            made.hold = new ObjectHold
            {
                Record = record,
                Id = id,
                TypeName = type.Name,
                Holder = GCHandle.Alloc(made, GCHandleType.Weak),
            };
            holds[id] = made.hold;
            return made;
        }

        static ObjectType TypeOf(uint number)
        {
            if (types.TryGetValue(number, out ObjectType type))
                return type;

            ObjectTypeDescription described = ObjectServices.DescribeObjectType(number);
            type = new ObjectType();
            if (described.Kind == ObjectTypeKind.Buffer)
                type.Elements =
                    EngineTypes.ElementsNamed(Incoming.Text(described.Elements))
                    ?? throw EngineTypes.Unknown(number);
            if (described.Kind == ObjectTypeKind.Class)
                type.Class = NearestClass(number) ?? throw EngineTypes.Unknown(number);
            type.Name = EngineTypes.NameOf(number);
            return types[number] = type;
        }

        /// <summary>
        /// An object of a class that is newer than the bindings passes for one of its base.
        /// </summary>
        static Type NearestClass(uint number)
        {
            while (number != 0 && EngineTypes.TypeOf(number) == null)
                number = ObjectServices.DescribeObjectType(number).BaseClass;
            return EngineTypes.TypeOf(number);
        }

        /// <summary>For the finalizer, on whose thread the runtime cannot be reached.</summary>
        internal static void ReleaseLater(ObjectHold hold)
        {
            if (hold == null)
                return;
            lock (finalized)
            {
                finalized.Add(hold);
                if (finalized.Count > 1)
                    return;
            }
            GameThreadQueue.Post(null, _ => ReleaseFinalized(), null);
        }

        static void ReleaseFinalized()
        {
            lock (finalized)
            {
                finalized.ForEach(Release);
                finalized.Clear();
            }
        }

        /// <summary>
        /// Releases all that the last collection has found dead, with no wait for finalizers.
        /// </summary>
        internal static void ReleaseDead()
        {
            foreach (ObjectHold hold in new List<ObjectHold>(holds.Values))
            {
                if (hold.Holder.Target == null)
                    Release(hold);
            }
        }

        internal static void ReleaseAll() => new List<ObjectHold>(holds.Values).ForEach(Release);

        /// <summary>Does nothing the second time.</summary>
        static void Release(ObjectHold hold)
        {
            if (!hold.Holder.IsAllocated)
                return;
            hold.Holder.Free();
            holds.Remove(hold.Id);
            hold.Record = (IntPtr)ObjectServices.ReleaseObject(hold.Id);
        }
    }
}
