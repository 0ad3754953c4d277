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
            if (owner.awaitContext == null)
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

        internal static void Leave()
        {
            if (!entered)
                return;
            entered = false;
            SetSynchronizationContext(null);
        }

        public override void Post(SendOrPostCallback callback, object state) =>
            GameThreadQueue.Post(Owner, callback, state);

        public override void Send(SendOrPostCallback callback, object state)
        {
            Engine.RequireGameThread();
            callback(state);
        }

        public override SynchronizationContext CreateCopy() => this;
    }
}
