using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>Looks at the scripts' own frames on the stack.</summary>
    static class ScriptFrames
    {
        /// <summary>Those since the runtime last called C#, the innermost first.</summary>
        internal static List<StackFrame> OfRunningCall()
        {
            var frames = new List<StackFrame>();
            foreach (StackFrame frame in new StackTrace(false).GetFrames())
            {
                if (frame.GetMethod()?.DeclaringType == typeof(CoreEntryPoint))
                    break;
                if (IsOfScript(frame))
                    frames.Add(frame);
            }
            return frames;
        }

        /// <summary>Whether the running code is a static constructor, or has been called by one.</summary>
        internal static bool IsInStaticConstructor() =>
            OfRunningCall().Exists(frame => frame.GetMethod().Name == ConstructorInfo.TypeConstructorName);

        /// <summary>Whether a frame is of a method that a script's author wrote.</summary>
        internal static bool IsOfScript(StackFrame frame)
        {
            MethodBase method = frame?.GetMethod();
            if (method?.DeclaringType == null || !Assemblies.IsScript(method.DeclaringType.Assembly))
                return false;
            bool isAddedByWeaver =
                method.Name.EndsWith("$Handler", StringComparison.Ordinal)
                || (method.Name.IndexOf('$') > 0 && !Members.IsGenerated(method));
            return !isAddedByWeaver;
        }

        /// <summary>
        /// Whether a frame is in a <c>try</c> block of the script's with a <c>catch</c> that may take an
        /// exception.
        /// </summary>
        internal static bool Catches(StackFrame frame, Exception exception)
        {
            MethodBase method = frame.GetMethod();
            MethodBody body = method.GetMethodBody();
            int offset = frame.GetILOffset();
            foreach (ExceptionHandlingClause clause in body.ExceptionHandlingClauses)
            {
                bool isInTry =
                    offset == StackFrame.OFFSET_UNKNOWN
                    || (offset >= clause.TryOffset && offset < clause.TryOffset + clause.TryLength);
                if (!isInTry || clause.Flags != ExceptionHandlingClauseOptions.Filter)
                    continue;
                Type caught = TypeCaughtBy(method, body.GetILAsByteArray(), clause.FilterOffset);
                if (caught != null && caught.IsInstanceOfType(exception))
                    return true;
            }
            return false;
        }

        /// <summary>
        /// The weaver's <c>HandlerRewriter</c> turns each <c>catch</c> of a script into a filter that begins
        /// with <c>dup</c>. Unless the script gave it a condition, <c>isinst</c> and its type follow. For any
        /// other filter this gives null.
        /// </summary>
        static Type TypeCaughtBy(MethodBase method, byte[] code, int filter)
        {
            if (code[filter] != OpCodes.Dup.Value)
                return null;
            if (code[filter + 1] != OpCodes.Isinst.Value)
                return typeof(object);

            Type[] ofMethod = method.IsGenericMethod ? method.GetGenericArguments() : null;
            int token = BitConverter.ToInt32(code, filter + 2);
            Type caught = method.Module.ResolveType(
                token,
                method.DeclaringType.GetGenericArguments(),
                ofMethod
            );
            return caught.ContainsGenericParameters ? typeof(object) : caught;
        }
    }
}
