using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Compiles scripts' methods, and those that they call, to machine code without running any of them.
    /// </summary>
    sealed class ScriptPreJit
    {
        /// <summary>
        /// An edit should show soon, so in a large game the rest is compiled as it is called.
        /// </summary>
        const int MaxMilliseconds = 1000;

        /// <summary>A method with less code than this may be inlined. Mono's own limit is 20 bytes.</summary>
        const int InlinedBytes = 32;

        readonly Queue<MethodBase> waiting = new Queue<MethodBase>();
        readonly HashSet<MethodBase> seen = new HashSet<MethodBase>();

        /// <summary>Queues a method, unless it is the class library's or has been queued before.</summary>
        internal void Add(MethodBase method)
        {
            if (method == null || !IsOurs(method) || method.IsAbstract)
                return;
            if (seen.Add(method))
                waiting.Enqueue(method);
        }

        internal void Run()
        {
            var clock = Stopwatch.StartNew();
            while (waiting.Count > 0 && clock.ElapsedMilliseconds < MaxMilliseconds)
            {
                MethodBase method = waiting.Dequeue();
                try
                {
                    List<MemberInfo> used = IlScanner.MembersUsedBy(method);
                    bool mayRunScript = Assemblies.OnMono && MayInitialize(method, used, depth: 0);
                    if (!mayRunScript)
                        Stubs.AddressOf(method);
                    foreach (MemberInfo member in used)
                        Add(member as MethodBase);
                }
                catch (Exception)
                {
                    // A method that cannot be compiled fails again when it is called, and is reported then.
                }
            }
        }

        static bool IsOurs(MemberInfo member) => !Assemblies.IsLibrary(member.DeclaringType.Assembly);

        /// <summary>
        /// Whether compiling a method may run a script's static constructor. Mono runs one when it compiles a
        /// method that needs it, inlined code included; .NET does not.
        /// </summary>
        static bool MayInitialize(MethodBase method, List<MemberInfo> used, int depth)
        {
            const int MaxInliningDepth = 10;
            if (depth > MaxInliningDepth || HasInitializer(method.DeclaringType))
                return true;

            foreach (MemberInfo member in used)
            {
                var callee = member as MethodBase;
                if (callee != null && MayBeInlined(callee))
                {
                    if (MayInitialize(callee, IlScanner.MembersUsedBy(callee), depth + 1))
                        return true;
                }
                else if (HasInitializer(member.DeclaringType))
                {
                    return true;
                }
            }
            return false;
        }

        static bool MayBeInlined(MethodBase method)
        {
            if (!IsOurs(method))
                return false;
            byte[] code = method.GetMethodBody()?.GetILAsByteArray();
            bool isSmall = code != null && code.Length < InlinedBytes;
            return isSmall
                || (method.MethodImplementationFlags & MethodImplAttributes.AggressiveInlining) != 0;
        }

        static bool HasInitializer(Type type) =>
            Assemblies.IsScript(type.Assembly) && !Members.IsGenerated(type) && type.TypeInitializer != null;
    }
}
