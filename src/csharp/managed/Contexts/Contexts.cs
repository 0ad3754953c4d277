using System;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;
using System.Runtime.InteropServices;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// Opens and closes .NET's collectible load contexts, from outside them. It goes by reflection so that
    /// one build, by either compiler, serves both runtimes. Each method has the signature that hostfxr calls
    /// by default.
    /// </summary>
    static unsafe class Contexts
    {
        const long NanosecondsPerTick = 100;

        static Func<TimeSpan> totalPauses;

        /// <summary>Makes a context, and loads ScriptCore into it.</summary>
        public static int Open(IntPtr request, int size) =>
            Guarded(() => OpenContext((OpenContextRequest*)request));

        static void OpenContext(OpenContextRequest* request)
        {
            const bool IsCollectible = true;
            Type contextType = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
            object context = Activator.CreateInstance(contextType, "Plait", IsCollectible);
            UnhandledExceptions.Intercept();

            MethodInfo load = contextType.GetMethod("LoadFromStream", new[] { typeof(Stream) });
            var image = new UnmanagedMemoryStream(request->Core.Start, request->Core.Length);
            var core = (Assembly)load.Invoke(context, new object[] { image });

            MethodInfo storeAddress = core.GetType("Plait.Hosting.CoreEntryPoint").GetMethod("Address");
            storeAddress.Invoke(null, new object[] { (IntPtr)(&request->Entry), 0 });
            request->Context = (IntPtr)GCHandle.Alloc(context);
        }

        /// <summary>Starts to unload a context, and swaps its handle for a weak one.</summary>
        public static int Close(IntPtr handle, int size) => Guarded(() => CloseContext((IntPtr*)handle));

        static void CloseContext(IntPtr* handle)
        {
            var strong = (GCHandle)(*handle);
            object context = strong.Target;
            *handle = (IntPtr)GCHandle.Alloc(context, GCHandleType.WeakTrackResurrection);
            context.GetType().GetMethod("Unload").Invoke(context, null);
            strong.Free();
        }

        /// <summary>
        /// Collects garbage, and returns 0 once a closed context is gone. The handle is freed then, or if
        /// this is the last try.
        /// </summary>
        public static int Collect(IntPtr handle, int last)
        {
            CollectAndFinalize();
            var weak = (GCHandle)(*(IntPtr*)handle);
            bool alive = IsAlive(weak);
            if (!alive || last != 0)
                weak.Free();
            // Its code and tables go only with a later round of finalizers.
            if (!alive)
                CollectAndFinalize();
            return alive ? 1 : 0;
        }

        /// <summary>
        /// Collects, and waits a short while for the finalizers. <c>WaitForPendingFinalizers</c> will not do,
        /// since a script's finalizer could block it for ever.
        /// </summary>
        static void CollectAndFinalize()
        {
            const int MaxWaitMs = 50;
            ManualResetEventSlim finalized = Marker.Drop();
            GC.Collect();
            finalized.Wait(MaxWaitMs);
        }

        /// <summary>
        /// Signals that the finalizers of a collection have run, since a critical finalizer runs after the
        /// ordinary ones.
        /// </summary>
        sealed class Marker : CriticalFinalizerObject
        {
            readonly ManualResetEventSlim finalized = new ManualResetEventSlim();

            /// <summary>
            /// Makes a marker that is garbage at once. Inlined, it could stay alive in the caller's frame.
            /// </summary>
            [MethodImpl(MethodImplOptions.NoInlining)]
            internal static ManualResetEventSlim Drop() => new Marker().finalized;

            ~Marker()
            {
                finalized.Set();
            }
        }

        /// <summary>Inlined, this could leave a reference to the context in the caller's frame.</summary>
        [MethodImpl(MethodImplOptions.NoInlining)]
        static bool IsAlive(GCHandle weak) => weak.Target != null;

        /// <summary>Stores the nanoseconds for which the collector has paused the process.</summary>
        public static int MeasurePauses(IntPtr nanoseconds, int size) =>
            Guarded(() => *(long*)nanoseconds = TotalPauses().Ticks * NanosecondsPerTick);

        static TimeSpan TotalPauses()
        {
            if (totalPauses == null)
            {
                MethodInfo method = typeof(GC).GetMethod("GetTotalPauseDuration");
                totalPauses = (Func<TimeSpan>)method.CreateDelegate(typeof(Func<TimeSpan>));
            }
            return totalPauses();
        }

        /// <summary>
        /// Returns 0, or the HRESULT of an exception, which must not reach the native caller.
        /// </summary>
        static int Guarded(Action work)
        {
            try
            {
                work();
                return 0;
            }
            catch (Exception failure)
            {
                return failure.GetBaseException().HResult;
            }
        }
    }
}
