using System;
using System.Diagnostics;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>Turns an exception into an error with a place.</summary>
    static class Failures
    {
        /// <summary>A stack overflow has thousands of frames, and the first few tell all.</summary>
        const int MaxFrames = 24;

        /// <summary>Status, message, file, line and traceback.</summary>
        internal static object[] Describe(Exception exception)
        {
            Exception thrown = exception;
            Status status = Guard.StatusOf(ref exception);
            string context = "",
                file = "";
            long line = 0;
            var traceback = new StringBuilder();
            while (exception.InnerException != null && IsWrapper(exception))
            {
                var initializer = exception as TypeInitializationException;
                if (initializer != null)
                    context = "the static constructor of " + initializer.TypeName + " failed: ";
                exception = exception.InnerException;
            }
            var relayed = exception as EngineException;
            if (!string.IsNullOrEmpty(relayed?.File))
            {
                file = relayed.File;
                line = relayed.Line;
                if (relayed.Traceback != "")
                    traceback.Append(relayed.Traceback).Append('\n');
            }
            bool inScript = Trace((exception as Halt)?.Origin ?? exception, traceback, ref file, ref line);
            if (!inScript && exception is Halt)
            {
                // A halt that began with an interrupt was never thrown itself.
                while (thrown.InnerException != null)
                    thrown = thrown.InnerException;
                Trace(thrown, traceback, ref file, ref line);
            }
            if (status == Status.Script && exception is OutOfMemoryException)
                status = Status.Memory;
            // A refusal is the caller's mistake: the script's if one was running, else the engine's.
            if (
                relayed != null
                && (!inScript || relayed.Status == Status.Timeout || relayed.Status == Status.Memory)
            )
                status = relayed.Status;
            return new object[]
            {
                (long)status,
                context + MessageOf(exception),
                file,
                line,
                traceback.ToString().TrimEnd(),
            };
        }

        static bool IsWrapper(Exception exception) =>
            exception is TargetInvocationException
            || exception is TypeInitializationException
            || (exception as AggregateException)?.InnerExceptions.Count == 1;

        static string MessageOf(Exception exception)
        {
            try
            {
                bool ours = exception.GetType().Assembly == typeof(Failures).Assembly;
                return ours ? exception.Message : exception.GetType().Name + ": " + exception.Message;
            }
            catch (Exception)
            {
                return exception.GetType().Name; // a script's own Message may fail too
            }
        }

        /// <summary>Lists the frames of scripts, and tells whether there were any.</summary>
        static bool Trace(Exception exception, StringBuilder traceback, ref string file, ref long line)
        {
            int shown = 0;
            // On Mono only this has the frames from before an await threw the exception again.
            foreach (StackFrame frame in new StackTrace(exception, true).GetFrames() ?? new StackFrame[0])
            {
                MethodBase method = frame?.GetMethod();
                if (method?.DeclaringType == null || !Assemblies.IsScript(method.DeclaringType.Assembly))
                    continue;
                if (method.Name.IndexOf('$') > 0 && method.Name[0] != '<')
                    continue; // added by the weaver
                if (++shown > MaxFrames)
                {
                    traceback.Append("...\n");
                    break;
                }
                const int HiddenLine = 0xfeefee;
                int number = Assemblies.OnMono ? MonoCalls.LineOf(frame) : frame.GetFileLineNumber();
                traceback.Append(Members.SourceName(method));
                if (number > 0 && number != HiddenLine)
                {
                    traceback.Append(" (").Append(frame.GetFileName()).Append(':').Append(number).Append(')');
                    if (file == "")
                    {
                        file = frame.GetFileName();
                        line = number;
                    }
                }
                traceback.Append('\n');
            }
            return shown > 0;
        }
    }
}
