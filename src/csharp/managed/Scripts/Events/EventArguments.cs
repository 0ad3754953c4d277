using System;

namespace Plait.Hosting
{
    /// <summary>Puts the arguments of one emit on the scratch stack, with no boxing.</summary>
    unsafe struct EventArguments
    {
        internal ValueSlice Values;

        internal EventArguments(int capacity)
        {
            Values = new ValueSlice(Engine.AllocateArguments(capacity), 0);
        }

        static class StubOf<T>
        {
            internal static StoreStub<T> Store;
        }

        internal EventArguments Add<T>(T argument)
        {
            StoreStub<T> store = StubOf<T>.Store ?? (StubOf<T>.Store = Stubs.StoreFor<T>());
            store((IntPtr)(Values.Start + Values.Length), argument);
            Values.Length++;
            return this;
        }
    }
}
