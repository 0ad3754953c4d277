using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>A result that the engine has yet to give, and the task that stands for it.</summary>
    abstract class PendingResult
    {
        internal abstract Task Task { get; }

        internal abstract void Complete(object result);

        internal abstract void Fail(Exception failure);
    }

    sealed class PendingResult<T> : PendingResult
    {
        readonly TaskCompletionSource<T> source = new TaskCompletionSource<T>();

        /// <summary>
        /// For a host function's result. A call that was withheld gives nil, and never completes.
        /// </summary>
        internal static unsafe Task<T> TaskOf(Value* value)
        {
            var pending = new PendingResult<T>();
            if (value->Kind == ValueKind.Object)
                PendingResults.Watch((ulong)value->Length, pending);
            return pending.source.Task;
        }

        internal override Task Task => source.Task;

        internal override void Complete(object result) =>
            source.TrySetResult((T)Conversion.To(typeof(T), result));

        internal override void Fail(Exception failure) => source.TrySetException(failure);
    }

    /// <summary>The pending results that this domain holds. A reload carries them with their tasks.</summary>
    static unsafe class PendingResults
    {
        static readonly Dictionary<ulong, PendingResult> byId = new Dictionary<ulong, PendingResult>();

        static bool hearsOfUnobservedFailures;

        /// <summary>For one that has come in a value of no declared type.</summary>
        internal static Task TaskOf(ulong id)
        {
            if (!byId.ContainsKey(id))
                Watch(id, new PendingResult<object>());
            return byId[id].Task;
        }

        internal static void Watch(ulong id, PendingResult pending)
        {
            ObjectServices.RetainObject(id);
            byId[id] = pending;
            ObjectServices.WatchPendingResult(id);
        }

        /// <summary>What an instance awaits is only posted here, and so resumes as that instance.</summary>
        internal static void Settle(SettlePendingResultRequest* request)
        {
            if (!byId.TryGetValue(request->Id, out PendingResult pending))
                return;
            byId.Remove(request->Id);
            ObjectServices.ReleaseObject(request->Id);

            string failure = request->HasFailed
                ? Incoming.Text(request->Failure)
                : TryComplete(pending, &request->Result);
            if (failure == null)
                return;
            if (!hearsOfUnobservedFailures)
                TaskScheduler.UnobservedTaskException += WarnOfUnobservedFailure;
            hearsOfUnobservedFailures = true;
            pending.Fail(new EngineException(Status.Script, failure));
        }

        /// <summary>Gives null, or else why C# cannot take the result.</summary>
        static string TryComplete(PendingResult pending, Value* result)
        {
            try
            {
                pending.Complete(Incoming.ToObject(result));
                return null;
            }
            catch (EngineException refusal)
            {
                return refusal.Message;
            }
        }

        /// <summary>Only the collector can tell that no script will look at a task any more.</summary>
        static void WarnOfUnobservedFailure(object sender, UnobservedTaskExceptionEventArgs unobserved)
        {
            if (unobserved.Exception.InnerException is EngineException failure)
                Log.Warn("a task failed, and no script waited for it: " + failure.Message);
        }

        internal static void ReleaseAll()
        {
            // On .NET the event belongs to the process, and would keep this code loaded.
            if (hearsOfUnobservedFailures)
                TaskScheduler.UnobservedTaskException -= WarnOfUnobservedFailure;
            foreach (ulong id in byId.Keys)
                ObjectServices.ReleaseObject(id);
            byId.Clear();
        }

        internal static void Save(GraphWriter graph)
        {
            graph.Out.Write(byId.Count);
            foreach (KeyValuePair<ulong, PendingResult> entry in byId)
            {
                graph.Out.Write(entry.Key);
                graph.Write(entry.Value);
            }
        }

        internal static void Restore(GraphReader graph)
        {
            for (int left = graph.In.ReadInt32(); left > 0; left--)
            {
                ulong id = graph.In.ReadUInt64();
                if (graph.Read() is PendingResult pending)
                    Watch(id, pending);
            }
        }
    }
}
