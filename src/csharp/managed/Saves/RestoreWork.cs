using System;
using System.Collections.Generic;

namespace Plait.Hosting
{
    /// <summary>
    /// What is left to do for one field, and what has gone wrong with it. Objects are made first and filled
    /// in later, so that a graph may have cycles and be of any depth.
    /// </summary>
    sealed class RestoreWork
    {
        internal readonly Entity Instance;

        /// <summary>The field's own item.</summary>
        internal readonly object Root;

        /// <summary>Why the field cannot take the value at all, if it cannot.</summary>
        internal string Refusal;
        internal string FirstProblem;

        /// <summary>The entities that lack a script which the value refers to.</summary>
        internal readonly List<ulong> Awaited = new List<ulong>();

        readonly Queue<SavedObject> unfilled = new Queue<SavedObject>();

        /// <summary>
        /// Collections get their items once those are filled in, since they may hash or sort them.
        /// </summary>
        readonly Stack<Action> additions = new Stack<Action>();

        /// <summary>A script's setter runs last, since it may look into what it is given.</summary>
        readonly Stack<Action> setters = new Stack<Action>();

        internal RestoreWork(Entity instance, object root)
        {
            Instance = instance;
            Root = root;
        }

        /// <summary>
        /// What a member holds before it is restored, unless finding out would run a script.
        /// </summary>
        internal static object DefaultOf(object owner, SavedMember member) =>
            member.HasAccessors && !(owner is Entity) ? null : TryGet(owner, member);

        static object TryGet(object owner, SavedMember member)
        {
            try
            {
                return SavedShapes.Of(member.Type) == SavedShape.Scalar ? null : member.Get(owner);
            }
            catch (Exception failure) when (SavedShapes.IsLocal(failure))
            {
                return null;
            }
        }

        internal void NoteProblem(string problem) => FirstProblem = FirstProblem ?? problem;

        /// <summary>Runs one step, whose failure costs only itself. Gives whether it has worked.</summary>
        internal bool Try(Action step, string place = null)
        {
            try
            {
                step();
                return true;
            }
            catch (Exception failure) when (SavedShapes.IsLocal(failure))
            {
                NoteProblem((place == null ? "" : place + ": ") + SavedShapes.Describe(failure));
                return false;
            }
        }

        internal void FillLater(SavedObject saved, Action fill)
        {
            saved.Fill = fill;
            unfilled.Enqueue(saved);
        }

        internal void FillNow(SavedObject saved)
        {
            Action fill = saved.Fill;
            saved.Fill = null;
            if (fill != null)
                Try(fill);
        }

        internal void AddLater(Action add) => additions.Push(add);

        internal void SetLater(Action set) => setters.Push(set);

        /// <summary>The inner objects were met last, and are finished first.</summary>
        internal void Finish()
        {
            while (unfilled.Count > 0)
                FillNow(unfilled.Dequeue());
            while (additions.Count > 0)
                additions.Pop()();
            while (setters.Count > 0)
                setters.Pop()();
        }
    }
}
