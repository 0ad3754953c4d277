using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// Stops those that <see cref="Blame"/> has found. The first of them to come to a check is halted there, which
    /// gives the error its line, and the others are disabled with it.
    /// </summary>
    static unsafe class Verdict
    {
        /// <summary>If none has come to a check after this many frames, they are disabled with no line.</summary>
        const int FramesToWait = 60;

        /// <summary>Instances, or one function that the engine calls; null if there is no verdict.</summary>
        static HashSet<object> culprits;
        static string detail;

        /// <summary>Whose turn it is, if turns are being taken.</summary>
        static object runner;
        static bool isCollectionDue;

        internal static bool IsPending => culprits != null;

        internal static void Pass(List<object> found, string description)
        {
            culprits = new HashSet<object>(found, new GraphWriter.ByIdentity());
            detail = description;
            Engine.TakesTurns = true;
            Heap.MakeRoom();
            Await(culprits, FramesToWait);
        }

        static void Await(HashSet<object> awaited, int frames) =>
            Mailbox.Post(
                null,
                _ =>
                {
                    if (culprits != awaited)
                        return;
                    if (frames > 0)
                        Await(awaited, frames - 1);
                    else
                        EnforceNow(isInCall: false);
                },
                null
            );

        internal static void BeginTurn(object next)
        {
            runner = next;
            if (next != null && culprits?.Contains(next) == true)
                *Engine.Link->Alarm = 1;
        }

        internal static void EndTurn() => runner = null;

        /// <summary>Not in a call from another script, which the halt would take with it.</summary>
        static bool IsCulpritRunning =>
            IsPending && Engine.Depth == 1 && IsCulprit(runner ?? Engine.CurrentInstance);

        static bool IsCulprit(object suspect) => suspect != null && culprits.Contains(suspect);

        /// <summary>Gives a halt if the running script is a culprit.</summary>
        internal static Halt Poll() => IsCulpritRunning ? Heap.Exhausted(detail) : null;

        internal static Halt EnforceNow(bool isInCall)
        {
            Halt halt = Heap.Exhausted(detail);
            if (isInCall && IsCulpritRunning)
                return halt;
            Disable(null, TakeCulprits(), new object[] { (long)halt.Status, halt.Message, "", 0L, "" });
            return null;
        }

        static List<Entity> TakeCulprits()
        {
            var instances = new List<Entity>();
            foreach (object culprit in culprits)
                if (culprit is Entity)
                    instances.Add((Entity)culprit);
            culprits = null;
            return instances;
        }

        /// <summary>
        /// The outermost call has run out of memory. The runtime will fault its instance, but no other.
        /// </summary>
        internal static void Failed(object[] error)
        {
            if (!IsCulpritRunning)
                return;
            Entity running = Engine.CurrentInstance;
            if ((object)running == null)
                culprits = null;
            else if (culprits.Count > 1)
                Disable(running, TakeCulprits(), error);
        }

        /// <summary>The error is reported once, in the name of <paramref name="first"/> if that is not null.</summary>
        static void Disable(Entity first, List<Entity> instances, object[] error)
        {
            var values = new List<object>(error);
            if ((object)first != null)
                values.Add(first.slot);
            foreach (Entity instance in instances)
                if (instance.Attached && !ReferenceEquals(instance, first))
                    values.Add(instance.slot);
            Engine.Request(Service.Fault, error.Length, "", values.ToArray());
        }

        /// <summary>The runtime has disabled an instance for want of memory, and it has lost its references.</summary>
        internal static void Emptied(Entity instance)
        {
            if (culprits?.Remove(instance) == true && culprits.Count == 0)
                culprits = null;
            Heap.MakeRoom();
            Blame.DropBaseline();
            if (isCollectionDue)
                return;
            // One collection serves however many there are.
            isCollectionDue = true;
            Mailbox.Post(null, CollectEmptied, null);
            Heap.WipeStack();
        }

        static void CollectEmptied(object unused)
        {
            isCollectionDue = false;
            GameThread.OffTheClock(Heap.Collect);
        }
    }
}
