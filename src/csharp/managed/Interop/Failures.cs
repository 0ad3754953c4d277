using System;
using System.Collections.Generic;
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

        /// <summary>The line that a compiler gives to code which has no place in the source.</summary>
        const int HiddenLine = 0xfeefee;

        /// <summary>The engine's own path for each source, by the full path that the symbols have.</summary>
        static readonly Dictionary<string, string> enginesPaths = new Dictionary<string, string>();

        internal static void NameDocument(string fullPath, string path) => enginesPaths[fullPath] = path;

        /// <summary>The error for an exception that has left a script.</summary>
        internal static ScriptError Describe(Exception exception)
        {
            Exception thrown = exception;
            Status status = Guard.StatusOf(ref exception);
            exception = Unwrap(exception, out string context);

            string file = "";
            long line = 0;
            var traceback = new StringBuilder();

            // An error of the engine or of another script may bring its place along.
            var relayed = exception as EngineException;
            if (!string.IsNullOrEmpty(relayed?.File))
            {
                file = relayed.File;
                line = relayed.Line;
                if (relayed.Traceback != "")
                    traceback.Append(relayed.Traceback).Append('\n');
            }

            Exception traced = (exception as HaltException)?.Origin ?? exception;
            bool inScript = Trace(traced, traceback, ref file, ref line);
            if (!inScript && exception is HaltException)
            {
                // A halt that began with an interrupt was never thrown itself.
                while (thrown.InnerException != null)
                    thrown = thrown.InnerException;
                Trace(thrown, traceback, ref file, ref line);
            }

            if (status == Status.Script && exception is OutOfMemoryException)
                status = Status.Memory;
            if (relayed != null)
            {
                // A refusal is the caller's mistake: the script's if one was running, else the engine's.
                bool isLimit = relayed.Status == Status.Timeout || relayed.Status == Status.Memory;
                if (!inScript || isLimit)
                    status = relayed.Status;
            }
            return new ScriptError
            {
                Status = status,
                Message = context + MessageOf(exception),
                File = file,
                Line = line,
                Traceback = traceback.ToString().TrimEnd(),
            };
        }

        /// <summary>
        /// Finds the cause inside the library's wrappers. <paramref name="context"/> is the start of the
        /// message, which names a static constructor that failed.
        /// </summary>
        static Exception Unwrap(Exception exception, out string context)
        {
            context = "";
            while (exception.InnerException != null && IsWrapper(exception))
            {
                if (exception is TypeInitializationException initializer)
                    context = "the static constructor of " + initializer.TypeName + " failed: ";
                exception = exception.InnerException;
            }
            return exception;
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

        /// <summary>
        /// Appends the frames of scripts to a traceback, and tells whether there were any. The first that has
        /// a place sets <paramref name="file"/> and <paramref name="line"/>, unless they are set already.
        /// </summary>
        static bool Trace(Exception exception, StringBuilder traceback, ref string file, ref long line)
        {
            // On Mono only a StackTrace has the frames from before an await threw the exception again.
            StackFrame[] frames = new StackTrace(exception, true).GetFrames() ?? new StackFrame[0];
            int shown = 0;
            foreach (StackFrame frame in frames)
            {
                if (!ScriptFrames.IsOfScript(frame))
                    continue;
                if (shown == MaxFrames)
                {
                    traceback.Append("...\n");
                    break;
                }
                shown++;

                int number = Assemblies.OnMono ? MonoCalls.LineOf(frame) : frame.GetFileLineNumber();
                traceback.Append(Members.SourceName(frame.GetMethod()));
                if (number > 0 && number != HiddenLine)
                {
                    string path = PathOf(frame.GetFileName() ?? "");
                    traceback.Append(" (").Append(path).Append(':').Append(number).Append(')');
                    if (file == "")
                    {
                        file = path;
                        line = number;
                    }
                }
                traceback.Append('\n');
            }
            return shown > 0;
        }

        internal static string PathOf(string fullPath) =>
            enginesPaths.TryGetValue(fullPath, out string path) ? path : fullPath;
    }
}
