using System;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Blames a fault in an event's handler on the instance that the handler belongs to, and lets the
    /// publisher go on. The weaver's <c>SubscriberGuards</c> shows how rewritten scripts call this. A
    /// <c>subject</c> is the handler's instance if the handler can reach one, and else its delegate's target.
    /// Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static unsafe class Subscribers
    {
        /// <summary>The instance that subscribed each target which is not an instance itself.</summary>
        static readonly ConditionalWeakTable<object, StrongBox<Entity>> subscriberOf =
            new ConditionalWeakTable<object, StrongBox<Entity>>();

        /// <summary>The handlers of no known instance whose failure has been reported.</summary>
        static readonly HashSet<MethodBase> reported = new HashSet<MethodBase>();

        /// <summary>How many calls of handlers have begun, which gives each its number.</summary>
        static long calls;

        /// <summary>Until an instance has been blamed, no call has to be looked at.</summary>
        static bool hasBlamed;

        internal static long Calls => calls;

        /// <summary>Before a handler is added to an event.</summary>
        public static void Subscribing(Delegate handler)
        {
            object target = handler?.Target;
            // Roslyn has one object of this name for all the lambdas of a class that capture nothing.
            if (target == null || target is Entity || target.GetType().Name == "<>c" || !Engine.OnGameThread)
                return;

            Entity subscriber = Engine.CurrentInstance;
            if (!subscriberOf.TryGetValue(target, out StrongBox<Entity> known))
                subscriberOf.Add(target, new StrongBox<Entity>(subscriber));
            else if (!ReferenceEquals(known.Value, subscriber))
                known.Value = null;
        }

        /// <summary>None of an instance's handlers runs until it is revived.</summary>
        internal static void Silence(Entity owner)
        {
            hasBlamed = true;
            owner.wasBlamedAsSubscriber = true;
        }

        /// <summary>Gives the call's number, or 0 if the handler's instance is disabled.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static long Begin(object subject) => hasBlamed && IsSilenced(subject) ? 0 : ++calls;

        static bool IsSilenced(object subject)
        {
            Entity owner = OwnerOf(subject);
            return (object)owner != null && owner.wasBlamedAsSubscriber && !Instances.IsRunning(owner);
        }

        static Entity OwnerOf(object subject)
        {
            if (subject == null || subject is Entity)
                return (Entity)subject;
            return subscriberOf.TryGetValue(subject, out StrongBox<Entity> known) ? known.Value : null;
        }

        /// <summary>
        /// The filter of a handler. <paramref name="call"/> is from <see cref="Begin"/>, and is in the
        /// handler's frame.
        /// </summary>
        public static bool MayBlame(object exception, object subject, ref long call) =>
            IsCandidate(exception as Exception, subject, ref call) || Guard.Relays(exception);

        /// <summary>
        /// The rest of that test, which needs the frames above the handler's to be unwound.
        /// </summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static bool Blames(object exception, object subject, ref long call)
        {
            if (!IsCandidate(exception as Exception, subject, ref call))
            {
                Guard.Relay(exception);
                return false;
            }
            if (Guard.IsHalt((Exception)exception))
                return true;

            // A publisher that catches its handlers' exceptions gets them, as in plain C#.
            List<StackFrame> frames = ScriptFrames.OfRunningCall();
            List<StackFrame> callers = frames.GetRange(1, frames.Count - 1);
            if (
                callers.Count == 0
                || callers.Exists(frame => ScriptFrames.Catches(frame, (Exception)exception))
            )
                return false;
            if ((object)OwnerOf(subject) != null)
                return true;

            Entity running = Engine.CurrentInstance;
            Type author = AuthorOf(frames[0].GetMethod());
            return author != null ? !author.IsInstanceOfType(running) : (object)running != null;
        }

        static bool IsCandidate(Exception exception, object subject, ref long call)
        {
            if (exception == null || !Engine.OnGameThread)
                return false;
            Entity owner = OwnerOf(subject);
            HaltException halt = HaltException.FindIn(exception);
            if (halt != null && ((object)owner == null || !HasCaused(halt, ref call)))
                return false;
            if (halt == null && (IsAboutSharedLimit(exception) || !GameThread.HasStack(0)))
                return false;

            // One that a script has made with `new` is no instance.
            bool isInstance = (object)owner != null && (owner.Attached || owner.detached);
            return (object)owner == null || (isInstance && !ReferenceEquals(owner, Engine.CurrentInstance));
        }

        /// <summary>
        /// Another script that the handler has called may have used up the time or the memory.
        /// </summary>
        static bool IsAboutSharedLimit(Exception exception)
        {
            Status? status = (exception as EngineException)?.Status;
            return status == Status.Timeout || status == Status.Memory || exception is OutOfMemoryException;
        }

        /// <summary>
        /// A publisher that loops or recurses is as likely to be halted in one of its handlers.
        /// </summary>
        static bool HasCaused(HaltException halt, ref long call)
        {
            if (halt != GameThread.Halted || halt.Status == Status.Memory)
                return false;
            if (halt.Status == Status.Timeout)
                return HandlerClock.HasRunLong(call, wasBlocked: halt.Origin != null);

            fixed (long* inFrame = &call)
                return (ulong)inFrame - Engine.Shared->StackFloor > Engine.Shared->StackSpan / 2;
        }

        /// <summary>Makes the exception a fault of the handler's instance.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Blame(object failure, object subject)
        {
            var exception = (Exception)failure;
            bool isHalt = Guard.IsHalt(exception);
            ScriptError error = isHalt
                ? GameThread.DescribeHaltAndGoOn(exception)
                : Failures.Describe(exception);

            MethodBase handler = ScriptFrames.OfRunningCall()[0].GetMethod();
            Entity owner = OwnerOf(subject) ?? OnlyInstanceOf(AuthorOf(handler));
            if ((object)owner == null || owner.detached)
            {
                // Nothing keeps such a handler from failing at every event.
                if (reported.Add(handler))
                    GameThreadQueue.Report(null, exception);
                return;
            }

            Silence(owner);
            Instances.Fault(new[] { owner.slot }, error);
            // The engine's policy may have let it go on, or the error handler may have revived it.
            owner.wasBlamedAsSubscriber = !GuardServices.IsLive(owner.slot);
            if (isHalt)
                SilenceStoppedInstances(owner.script);
        }

        /// <summary>The runtime stops all the instances of a script that has run away twice.</summary>
        static void SilenceStoppedInstances(ScriptClass script)
        {
            foreach (Entity instance in Instances.Slots)
            {
                if (instance?.script == script && !GuardServices.IsLive(instance.slot))
                    instance.wasBlamedAsSubscriber = true;
            }
        }

        /// <summary>
        /// The instance to blame for an <c>async void</c> method that does not use <c>this</c>, or null. It
        /// is the running one, unless the method is another script's.
        /// </summary>
        internal static Entity OwnerOfAsyncMethod(Exception exception, Entity running)
        {
            // The last frame is the one that has caught the exception.
            StackFrame[] frames = new StackTrace(exception, false).GetFrames() ?? new StackFrame[0];
            Type author = AuthorOf(Array.FindLast(frames, ScriptFrames.IsOfScript)?.GetMethod());
            return author == null || author.IsInstanceOfType(running) ? running : OnlyInstanceOf(author);
        }

        /// <summary>
        /// The script in one of whose instance methods a lambda or an async method was written.
        /// </summary>
        static Type AuthorOf(MethodBase method)
        {
            if (method == null)
                return null;
            Type author = Members.SourceClassOf(method.DeclaringType);
            string origin = Members.OriginOf(method);
            bool isOfInstance =
                origin == ConstructorInfo.ConstructorName
                || Functions.InstanceMethods(author, origin).Length > 0;
            return author.IsSubclassOf(typeof(Entity)) && isOfInstance ? author : null;
        }

        /// <summary>Null unless the class has exactly one instance.</summary>
        static Entity OnlyInstanceOf(Type script)
        {
            if (script == null)
                return null;
            Entity only = null;
            foreach (Entity instance in Instances.Slots)
            {
                if (!script.IsInstanceOfType(instance))
                    continue;
                if ((object)only != null)
                    return null;
                only = instance;
            }
            return only;
        }
    }
}
