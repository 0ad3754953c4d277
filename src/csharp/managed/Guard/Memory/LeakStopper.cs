using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Stops the culprits that <see cref="LeakDetector"/> has found. The first of them to come to a check is
    /// halted there, which gives the error its line, and the others are disabled with it.
    /// </summary>
    static unsafe class LeakStopper
    {
        /// <summary>
        /// If none has come to a check after this many frames, they are disabled with no line.
        /// </summary>
        const int FramesToWait = 60;

        /// <summary>
        /// Instances, or one function that the engine calls; null if there is nothing to stop.
        /// </summary>
        static HashSet<object> culprits;

        /// <summary>The end of the error's message.</summary>
        static string detail;

        /// <summary>The instance or function of the outermost call, while calls are being tracked.</summary>
        static object runner;
        static bool isCollectionDue;

        internal static bool IsPending => culprits != null;

        internal static void Schedule(List<object> found, string description)
        {
            culprits = new HashSet<object>(found, new IdentityComparer());
            detail = description;
            Engine.TracksCalls = true;
            MemoryGuard.MakeRoom();
            DisableAfter(culprits, FramesToWait);
        }

        /// <summary>The game's state has been replaced, and what the culprits held with it.</summary>
        internal static void Cancel() => culprits = null;

        /// <summary>
        /// Disables the culprits after some frames, unless they have been stopped or replaced by then.
        /// </summary>
        static void DisableAfter(HashSet<object> awaited, int frames) =>
            GameThreadQueue.Post(null, _ => OnFrame(awaited, frames), null);

        static void OnFrame(HashSet<object> awaited, int framesLeft)
        {
            if (culprits != awaited)
                return;
            if (framesLeft > 0)
                DisableAfter(awaited, framesLeft - 1);
            else
                StopNow(isInCall: false);
        }

        /// <summary>
        /// Raises the alarm if a culprit is about to run, so that its first check halts it.
        /// </summary>
        internal static void BeginCall(object next)
        {
            runner = next;
            if (next != null && culprits?.Contains(next) == true)
                *Engine.Shared->Alarm = 1;
        }

        internal static void EndCall() => runner = null;

        /// <summary>
        /// This is false in a call from another script, since the halt would end that script's call too.
        /// </summary>
        static bool IsCulpritRunning =>
            IsPending && Engine.Depth == 1 && IsCulprit(runner ?? Engine.CurrentInstance);

        static bool IsCulprit(object suspect) => suspect != null && culprits.Contains(suspect);

        /// <summary>Gives a halt if the running script is a culprit.</summary>
        internal static HaltException Poll() => IsCulpritRunning ? MemoryGuard.OutOfMemory(detail) : null;

        /// <summary>
        /// Returns a halt if a culprit is running, and otherwise disables them all at once, with no line.
        /// </summary>
        internal static HaltException StopNow(bool isInCall)
        {
            HaltException halt = MemoryGuard.OutOfMemory(detail);
            if (isInCall && IsCulpritRunning)
                return halt;

            var error = new ScriptError { Status = halt.Status, Message = halt.Message };
            Disable(null, TakeCulprits(), error);
            return null;
        }

        static List<Entity> TakeCulprits()
        {
            var instances = new List<Entity>();
            foreach (object culprit in culprits)
            {
                if (culprit is Entity)
                    instances.Add((Entity)culprit);
            }
            culprits = null;
            return instances;
        }

        /// <summary>
        /// The outermost call has run out of memory. The runtime will fault its instance, so this disables
        /// the other culprits.
        /// </summary>
        internal static void OnOutOfMemory(ScriptError error)
        {
            if (!IsCulpritRunning)
                return;
            Entity running = Engine.CurrentInstance;
            if ((object)running == null)
                culprits = null;
            else if (culprits.Count > 1)
                Disable(running, TakeCulprits(), error);
        }

        /// <summary>
        /// The error is reported once, in the name of <paramref name="first"/> if that is not null.
        /// </summary>
        static void Disable(Entity first, List<Entity> instances, ScriptError error)
        {
            var slots = new List<uint>();
            if ((object)first != null)
                slots.Add(first.slot);
            foreach (Entity instance in instances)
            {
                if (instance.Attached && !ReferenceEquals(instance, first))
                    slots.Add(instance.slot);
            }
            Instances.Fault(slots.ToArray(), error);
        }

        /// <summary>
        /// The runtime has disabled an instance for want of memory, and it has lost its references.
        /// </summary>
        internal static void OnInstanceEmptied(Entity instance)
        {
            if (culprits != null)
            {
                bool wasCulprit = culprits.Remove(instance);
                if (wasCulprit && culprits.Count == 0)
                    culprits = null;
            }
            MemoryGuard.MakeRoom();
            LeakDetector.DropBaseline();
            if (isCollectionDue)
                return;

            // One collection in the next frame serves all the instances that are disabled in this one.
            isCollectionDue = true;
            GameThreadQueue.Post(null, CollectEmptied, null);
            MemoryGuard.WipeStack();
        }

        static void CollectEmptied(object unused)
        {
            isCollectionDue = false;
            GameThread.OffTheClock(MemoryGuard.Collect);
        }
    }
}
