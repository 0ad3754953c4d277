using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Threading;

namespace Plait.Hosting
{
    /// <summary>
    /// The last resort on .NET, for a script's exception that reaches the bottom of one of the library's
    /// threads by a way that the weaver does not know. Any other exception still ends the process, since it
    /// may be the engine's.
    /// </summary>
    static class UnhandledExceptions
    {
        static readonly Type LoadContext = Type.GetType("System.Runtime.Loader.AssemblyLoadContext");
        static int intercepting;

        /// <summary>Sets the process's handler, the first time that it is called.</summary>
        internal static void Intercept()
        {
            int wasIntercepting = Interlocked.Exchange(ref intercepting, 1);
            if (wasIntercepting != 0)
                return;

            Type handling = Type.GetType("System.Runtime.ExceptionServices.ExceptionHandling");
            MethodInfo setHandler = handling.GetMethod("SetUnhandledExceptionHandler");
            try
            {
                setHandler.Invoke(null, new object[] { new Func<Exception, bool>(Handle) });
            }
            catch (TargetInvocationException)
            {
                // A process has one such handler, and an engine that hosts .NET itself has set it.
            }
        }

        static bool Handle(Exception exception)
        {
            foreach (Assembly assembly in AssembliesIn(exception))
            {
                MethodInfo report = ReporterFor(assembly);
                if (report == null)
                    continue;
                report.Invoke(null, new object[] { exception });
                return true;
            }
            return false;
        }

        /// <summary>
        /// The assemblies of the exception's class and of the frames that it has passed, and then the same
        /// for its cause.
        /// </summary>
        static IEnumerable<Assembly> AssembliesIn(Exception exception)
        {
            for (; exception != null; exception = exception.InnerException)
            {
                yield return exception.GetType().Assembly;
                foreach (StackFrame frame in new StackTrace(exception).GetFrames())
                {
                    MethodBase method = frame.GetMethod();
                    if (method != null)
                        yield return method.Module.Assembly;
                }
            }
        }

        /// <summary>
        /// <c>Guard.Unhandled</c> of the ScriptCore that was loaded with an assembly, or null.
        /// </summary>
        static MethodInfo ReporterFor(Assembly assembly)
        {
            object context = LoadContext.GetMethod("GetLoadContext").Invoke(null, new object[] { assembly });
            if (context == null)
                return null;
            var assemblies = (IEnumerable<Assembly>)LoadContext.GetProperty("Assemblies").GetValue(context);
            foreach (Assembly loaded in assemblies)
            {
                Type guard = loaded.GetType("Plait.Hosting.Guard");
                if (guard != null)
                    return guard.GetMethod("Unhandled", BindingFlags.Static | BindingFlags.NonPublic);
            }
            return null;
        }
    }
}
