using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// The task that all who wait for an event's next emit share. Its listener belongs to no instance, so one
    /// that is switched off meanwhile misses nothing, and the task may be handed to others.
    /// </summary>
    sealed class NextEmit
    {
        [GameState]
        static readonly Dictionary<string, NextEmit> waiting = new Dictionary<string, NextEmit>();

        readonly ScriptEvent source;

        // An await does not outlive a reload. The listener that is left does nothing but end.
        [NonSerialized]
        string key;

        [NonSerialized]
        Task task;

        [NonSerialized]
        Action<object[]> complete;

        NextEmit(string name)
        {
            source = new ScriptEvent(name);
        }

        /// <summary><typeparamref name="T"/> is the event's one argument, or a tuple of them.</summary>
        internal static Task<T> Of<T>(ScriptEventBase awaited)
        {
            Engine.RequireGameThread();
            // Events of one name may be given different types.
            string key = awaited.Name + " " + awaited.GetType().TypeHandle.Value;
            // A snapshot may have brought back a listener whose task has ended since.
            if (waiting.TryGetValue(key, out NextEmit known) && !known.task.IsCompleted)
                return (Task<T>)known.task;

            // Each await then resumes on behalf of its own instance, and not inside the emit.
            var promise = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
            int count = awaited.GetType().GenericTypeArguments.Length;
            var next = new NextEmit(awaited.Name)
            {
                key = key,
                task = promise.Task,
                complete = arguments => Complete(promise, awaited.Name, arguments, count),
            };
            Listeners.Add(awaited, new Function(next.Hear), Protocol.NoSlot, nameof(NextEmit));
            waiting[key] = next;
            return promise.Task;
        }

        /// <summary>A saved world has taken the place of the listeners.</summary>
        internal static void ForgetAll() => waiting.Clear();

        object Hear(params object[] arguments)
        {
            Listeners.Remove(source, new Function(Hear), Protocol.NoSlot);
            if (key != null)
            {
                waiting.Remove(key);
                complete(arguments);
            }
            return null;
        }

        static void Complete<T>(TaskCompletionSource<T> promise, string name, object[] arguments, int count)
        {
            try
            {
                Array.Resize(ref arguments, count);
                promise.TrySetResult((T)Conversion.To(typeof(T), AsOneValue(arguments)));
            }
            catch (EngineException refusal)
            {
                promise.TrySetException(Conversion.Refusal("the event " + name + ": " + refusal.Message));
            }
        }

        static object AsOneValue(object[] arguments)
        {
            // A tuple keeps the items after these in a nested one.
            const int FlatItems = 7;
            if (arguments.Length <= 1)
                return arguments.Length == 0 ? null : arguments[0];
            var items = new List<object>(arguments);
            if (items.Count > FlatItems)
                items[FlatItems] = new List<object> { items[FlatItems] };
            return items;
        }
    }
}
