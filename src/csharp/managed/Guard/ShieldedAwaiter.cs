using System;
using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// What rewritten scripts give the library in place of an awaiter of their own, since it throws an
    /// awaiter's exception again on the thread pool. It has the awaiter's layout, so a reference to one is a
    /// reference to the other. Not for scripts' own use.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public struct ShieldedAwaiter<T> : INotifyCompletion
        where T : INotifyCompletion
    {
        T awaiter;

        public void OnCompleted(Action continuation)
        {
            try
            {
                awaiter.OnCompleted(continuation);
            }
            catch (Exception exception)
            {
                Guard.Contain(Guard.Owner, exception);
            }
        }
    }

    /// <summary>The same for an awaiter that has <c>UnsafeOnCompleted</c>.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public struct ShieldedCriticalAwaiter<T> : ICriticalNotifyCompletion
        where T : ICriticalNotifyCompletion
    {
        T awaiter;

        public void OnCompleted(Action continuation) => awaiter.OnCompleted(continuation);

        public void UnsafeOnCompleted(Action continuation)
        {
            try
            {
                awaiter.UnsafeOnCompleted(continuation);
            }
            catch (Exception exception)
            {
                Guard.Contain(Guard.Owner, exception);
            }
        }
    }
}
