using System;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>
    /// A task keeps its result. One that has not ended is carried only with its <c>TaskCompletionSource</c>,
    /// since all other work that could end it stays behind.
    /// </summary>
    sealed class TaskReplica : Replica
    {
        /// <summary>
        /// The class of the sources that make such a task. Mono has none for a task with no result.
        /// </summary>
        readonly Type sourceType;

        internal TaskReplica(Type type)
            : base(PublicClassOf(type))
        {
            Type generic = typeof(TaskCompletionSource<>);
            if (Type.IsGenericType)
                sourceType = generic.MakeGenericType(Type.GenericTypeArguments);
            else
                sourceType =
                    generic.Assembly.GetType(generic.FullName.Split('`')[0])
                    ?? typeof(TaskCompletionSource<object>);
        }

        static Type PublicClassOf(Type type)
        {
            while (type != typeof(Task) && type.BaseType != typeof(Task))
                type = type.BaseType;
            return type.Name == "Task`1" ? type : typeof(Task);
        }

        /// <summary>Whether a type is a task, or an array or a generic type that is made with one.</summary>
        internal static bool IsNamedBy(Type type)
        {
            if (type.IsArray)
                return IsNamedBy(type.GetElementType());
            return typeof(Task).IsAssignableFrom(type) || Array.Exists(type.GenericTypeArguments, IsNamedBy);
        }

        internal override void Write(GraphWriter graph, object value)
        {
            var task = (Task)value;
            TaskStatus status = task.Status;
            bool hasResult = status == TaskStatus.RanToCompletion;
            if (!hasResult && status != TaskStatus.Canceled)
                graph.Reach.Mark(Traits.Unfinished);

            graph.Out.Write((int)(task.CreationOptions & TaskCreationOptions.RunContinuationsAsynchronously));
            graph.Out.Write((int)status);
            graph.Out.Write(!task.IsCompleted && Internals.Get(task, "continuationObject") != null);
            if (hasResult && Type.IsGenericType)
                graph.Write(Type.GetProperty("Result").GetValue(task), Type.GenericTypeArguments[0]);
            else
                graph.Write(null);
        }

        internal override object Make(GraphReader graph)
        {
            object source = Activator.CreateInstance(sourceType, (TaskCreationOptions)graph.In.ReadInt32());
            object task = sourceType.GetProperty("Task").GetValue(source);
            graph.TaskSources[task] = source;
            return task;
        }

        internal override int? Fill(GraphReader graph, object value)
        {
            object source = graph.TaskSources[value];
            var status = (TaskStatus)graph.In.ReadInt32();
            bool isAwaited = graph.In.ReadBoolean();
            if (isAwaited)
                graph.NoteReset(new Loss("its task is kept, but not what was to follow it"));

            if (status == TaskStatus.Canceled)
                sourceType.GetMethod("SetCanceled", Type.EmptyTypes).Invoke(source, null);
            if (status == TaskStatus.RanToCompletion)
                sourceType
                    .GetMethod("SetResult")
                    .Invoke(source, Array.ConvertAll(sourceType.GenericTypeArguments, graph.ReadItem));
            return null;
        }
    }

    /// <summary>A <c>TaskCompletionSource</c> is the one that its task has been made with.</summary>
    sealed class TaskSourceReplica : Replica
    {
        internal TaskSourceReplica(Type type)
            : base(type) { }

        internal override void Write(GraphWriter graph, object value)
        {
            var task = (Task)Type.GetProperty("Task").GetValue(value);
            graph.Write(task);
            if (!task.IsFaulted)
                graph.Reach.MarkPromised(graph.NumberOf(task).Value);
        }

        internal override object Make(GraphReader graph)
        {
            object task = graph.Read();
            return task is Loss ? task : graph.TaskSources[task];
        }
    }
}
