using System;
using System.Threading.Tasks;
using Plait.Hosting;

namespace Plait
{
    /// <summary>An event with no arguments.</summary>
    public sealed class ScriptEvent : ScriptEventBase
    {
        /// <summary>Declares the event, unless the engine or a script has done that already.</summary>
        public ScriptEvent(string name)
            : base(name) { }

        /// <summary>Calls the listeners now. Their faults are their own.</summary>
        public void Emit() => Events.Emit(this, new EventArguments(0));

        /// <summary>A task that ends at the next emit.</summary>
        public Task Next() => NextEmit.Of<object>(this);
    }

    /// <summary>An event with one argument, which <c>Next</c> gives.</summary>
    public sealed class ScriptEvent<T1> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1> listener) => Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1> listener) => Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1) => Events.Emit(this, new EventArguments(1).Add(arg1));

        public Task<T1> Next() => NextEmit.Of<T1>(this);
    }

    /// <summary>An event with two arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2> listener) => Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2> listener) => Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2) => Events.Emit(this, new EventArguments(2).Add(arg1).Add(arg2));

        public Task<ValueTuple<T1, T2>> Next() => NextEmit.Of<ValueTuple<T1, T2>>(this);
    }

    /// <summary>An event with three arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2, T3> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2, T3> listener) => Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2, T3> listener) => Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2, T3 arg3) =>
            Events.Emit(this, new EventArguments(3).Add(arg1).Add(arg2).Add(arg3));

        public Task<ValueTuple<T1, T2, T3>> Next() => NextEmit.Of<ValueTuple<T1, T2, T3>>(this);
    }

    /// <summary>An event with four arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2, T3, T4> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2, T3, T4> listener) => Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2, T3, T4> listener) => Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2, T3 arg3, T4 arg4) =>
            Events.Emit(this, new EventArguments(4).Add(arg1).Add(arg2).Add(arg3).Add(arg4));

        public Task<ValueTuple<T1, T2, T3, T4>> Next() => NextEmit.Of<ValueTuple<T1, T2, T3, T4>>(this);
    }

    /// <summary>An event with five arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2, T3, T4, T5> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2, T3, T4, T5> listener) => Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2, T3, T4, T5> listener) => Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5) =>
            Events.Emit(this, new EventArguments(5).Add(arg1).Add(arg2).Add(arg3).Add(arg4).Add(arg5));

        public Task<ValueTuple<T1, T2, T3, T4, T5>> Next() =>
            NextEmit.Of<ValueTuple<T1, T2, T3, T4, T5>>(this);
    }

    /// <summary>An event with six arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2, T3, T4, T5, T6> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2, T3, T4, T5, T6> listener) => Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2, T3, T4, T5, T6> listener) =>
            Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6) =>
            Events.Emit(
                this,
                new EventArguments(6).Add(arg1).Add(arg2).Add(arg3).Add(arg4).Add(arg5).Add(arg6)
            );

        public Task<ValueTuple<T1, T2, T3, T4, T5, T6>> Next() =>
            NextEmit.Of<ValueTuple<T1, T2, T3, T4, T5, T6>>(this);
    }

    /// <summary>An event with seven arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2, T3, T4, T5, T6, T7> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2, T3, T4, T5, T6, T7> listener) =>
            Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2, T3, T4, T5, T6, T7> listener) =>
            Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7) =>
            Events.Emit(
                this,
                new EventArguments(7).Add(arg1).Add(arg2).Add(arg3).Add(arg4).Add(arg5).Add(arg6).Add(arg7)
            );

        public Task<ValueTuple<T1, T2, T3, T4, T5, T6, T7>> Next() =>
            NextEmit.Of<ValueTuple<T1, T2, T3, T4, T5, T6, T7>>(this);
    }

    /// <summary>An event with eight arguments, which <c>Next</c> gives as a tuple.</summary>
    public sealed class ScriptEvent<T1, T2, T3, T4, T5, T6, T7, T8> : ScriptEventBase
    {
        public ScriptEvent(string name)
            : base(name) { }

        public void Subscribe(Action<T1, T2, T3, T4, T5, T6, T7, T8> listener) =>
            Listeners.Subscribe(this, listener);

        public bool Unsubscribe(Action<T1, T2, T3, T4, T5, T6, T7, T8> listener) =>
            Listeners.Unsubscribe(this, listener);

        public void Emit(T1 arg1, T2 arg2, T3 arg3, T4 arg4, T5 arg5, T6 arg6, T7 arg7, T8 arg8) =>
            Events.Emit(
                this,
                new EventArguments(8)
                    .Add(arg1)
                    .Add(arg2)
                    .Add(arg3)
                    .Add(arg4)
                    .Add(arg5)
                    .Add(arg6)
                    .Add(arg7)
                    .Add(arg8)
            );

        public Task<ValueTuple<T1, T2, T3, T4, T5, T6, T7, ValueTuple<T8>>> Next() =>
            NextEmit.Of<ValueTuple<T1, T2, T3, T4, T5, T6, T7, ValueTuple<T8>>>(this);
    }
}
