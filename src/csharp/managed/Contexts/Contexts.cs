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
    /// Opens and closes .NET's collectible load contexts, from outside them. It goes by reflection so that one build,
    /// by either compiler, serves both runtimes. Each method has the signature that hostfxr calls by default.
    /// </summary>
    static unsafe class Contexts
    {
        struct Opening
        {
            internal byte* Image;
            internal long Length;

            /// <summary>Results: a handle for the context, and the address of ScriptCore's entry in it.</summary>
            internal IntPtr Context,
                Entry;
        }

        public static int Open(IntPtr request, int size) =>
            Guarded(() =>
            {
                var opening = (Opening*)request;
                Type kind = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
                object context = Activator.CreateInstance(kind, "Plait", true);
                UnhandledExceptions.Intercept();
                var core = (Assembly)
                    kind.GetMethod("LoadFromStream", new[] { typeof(Stream) })
                        .Invoke(
                            context,
                            new object[] { new UnmanagedMemoryStream(opening->Image, opening->Length) }
                        );
                core.GetType("Plait.Hosting.Entry")
                    .GetMethod("Address")
                    .Invoke(null, new object[] { (IntPtr)(&opening->Entry), 0 });
                opening->Context = (IntPtr)GCHandle.Alloc(context);
            });

        /// <summary>Starts to unload a context, and swaps its handle for a weak one.</summary>
        public static int Close(IntPtr handle, int size) =>
            Guarded(() =>
            {
                var strong = (GCHandle)(*(IntPtr*)handle);
                *(IntPtr*)handle = (IntPtr)GCHandle.Alloc(strong.Target, GCHandleType.WeakTrackResurrection);
                strong.Target.GetType().GetMethod("Unload").Invoke(strong.Target, null);
                strong.Free();
            });

        /// <summary>Collects, and gives 0 once a closed context is gone. The handle ends then, or if this is the last try.</summary>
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

        /// <summary>Not with WaitForPendingFinalizers, which a script's finalizer could block for ever.</summary>
        static void CollectAndFinalize()
        {
            const int PatienceMs = 50;
            ManualResetEventSlim finalized = Marker.Drop();
            GC.Collect();
            finalized.Wait(PatienceMs);
        }

        /// <summary>A critical finalizer runs after the ordinary ones of its collection.</summary>
        sealed class Marker : CriticalFinalizerObject
        {
            readonly ManualResetEventSlim finalized = new ManualResetEventSlim();

            [MethodImpl(MethodImplOptions.NoInlining)]
            internal static ManualResetEventSlim Drop() => new Marker().finalized;

            ~Marker()
            {
                finalized.Set();
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static bool IsAlive(GCHandle weak) => weak.Target != null;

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
