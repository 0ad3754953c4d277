using System.Runtime.CompilerServices;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>Brings an instance's <c>await</c> back to the game's thread.</summary>
    sealed class AwaitContext : SynchronizationContext
    {
        static readonly AwaitContext ownerless = new AwaitContext(null);

        /// <summary>
        /// Whether the game's thread may have a context of ours, which would keep this code loaded.
        /// </summary>
        static bool entered;

        internal readonly Entity Owner;

        /// <summary>
        /// Whether its instance has ended or started afresh, so that its awaits never resume.
        /// </summary>
        internal volatile bool HasEnded;

        AwaitContext(Entity owner)
        {
            Owner = owner;
        }

        /// <summary>
        /// Gives the next await to <paramref name="self"/> if that is an instance, else to the running one.
        /// </summary>
        internal static void Enter(Entity self)
        {
            if (!Engine.OnGameThread)
                return;
            bool isInstance =
                (object)self != null && (self.Attached || self.detached || DefaultInstance.Is(self));
            Entity owner = isInstance ? self : Engine.CurrentInstance;
            if ((object)owner == null)
            {
                EnterOwnerless();
                return;
            }

            entered = true;
            if (owner.awaitContext == null || (owner.awaitContext.HasEnded && !owner.detached))
                owner.awaitContext = new AwaitContext(owner);
            SetSynchronizationContext(owner.awaitContext);
        }

        /// <summary>Gives the next await to no instance, so that it resumes whoever is detached.</summary>
        internal static void EnterOwnerless()
        {
            if (!Engine.OnGameThread)
                return;
            entered = true;
            SetSynchronizationContext(ownerless);
        }

        /// <summary>Ends the awaits that an instance has now.</summary>
        internal static void EndAwaitsOf(Entity instance)
        {
            if (instance.awaitContext == null)
                return;
            PendingAwaits.Forget(instance);
            GameThreadQueue.DropHeld(instance);
            instance.awaitContext.HasEnded = true;
            instance.awaitContext = null;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static void Leave()
        {
            if (!entered)
                return;
            entered = false;
            SetSynchronizationContext(null);
        }

        public override void Post(SendOrPostCallback callback, object state) =>
            GameThreadQueue.Post(Owner, callback, state, this);

        public override void Send(SendOrPostCallback callback, object state)
        {
            Engine.RequireGameThread();
            callback(state);
        }

        public override SynchronizationContext CreateCopy() => this;
    }
}
