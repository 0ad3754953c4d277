// Compiled along with the scripts when Roslyn compiles for Mono; polyfills.rs says why. Only the compiler
// reads these attributes, so they keep none of their arguments.
#pragma warning disable
#line hidden

namespace System.Runtime.CompilerServices
{
#if !PLAIT_OMIT_IsExternalInit
    sealed class IsExternalInit { }
#endif

#if !PLAIT_OMIT_RequiredMemberAttribute
    [AttributeUsage(
        AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Field | AttributeTargets.Property
    )]
    sealed class RequiredMemberAttribute : Attribute { }
#endif

#if !PLAIT_OMIT_CompilerFeatureRequiredAttribute
    [AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
    sealed class CompilerFeatureRequiredAttribute : Attribute
    {
        public CompilerFeatureRequiredAttribute(string featureName) { }

        public bool IsOptional { get; set; }
    }
#endif

#if !PLAIT_OMIT_CallerArgumentExpressionAttribute
    [AttributeUsage(AttributeTargets.Parameter)]
    sealed class CallerArgumentExpressionAttribute : Attribute
    {
        public CallerArgumentExpressionAttribute(string parameterName) { }
    }
#endif

#if !PLAIT_OMIT_CollectionBuilderAttribute
    [AttributeUsage(AttributeTargets.Class | AttributeTargets.Struct | AttributeTargets.Interface)]
    sealed class CollectionBuilderAttribute : Attribute
    {
        public CollectionBuilderAttribute(Type builderType, string methodName) { }
    }
#endif

#if !PLAIT_OMIT_InterpolatedStringHandlerAttribute
    [AttributeUsage(AttributeTargets.Class | AttributeTargets.Struct)]
    sealed class InterpolatedStringHandlerAttribute : Attribute { }
#endif

#if !PLAIT_OMIT_InterpolatedStringHandlerArgumentAttribute
    [AttributeUsage(AttributeTargets.Parameter)]
    sealed class InterpolatedStringHandlerArgumentAttribute : Attribute
    {
        public InterpolatedStringHandlerArgumentAttribute(string argument) { }

        public InterpolatedStringHandlerArgumentAttribute(params string[] arguments) { }
    }
#endif

#if !PLAIT_OMIT_ModuleInitializerAttribute
    [AttributeUsage(AttributeTargets.Method)]
    sealed class ModuleInitializerAttribute : Attribute { }
#endif

#if !PLAIT_OMIT_OverloadResolutionPriorityAttribute
    [AttributeUsage(AttributeTargets.Method | AttributeTargets.Constructor | AttributeTargets.Property)]
    sealed class OverloadResolutionPriorityAttribute : Attribute
    {
        public OverloadResolutionPriorityAttribute(int priority) { }
    }
#endif

#if !PLAIT_OMIT_SkipLocalsInitAttribute
    [AttributeUsage(AttributeTargets.All)]
    sealed class SkipLocalsInitAttribute : Attribute { }
#endif
}

namespace System.Diagnostics.CodeAnalysis
{
#if !PLAIT_OMIT_SetsRequiredMembersAttribute
    [AttributeUsage(AttributeTargets.Constructor)]
    sealed class SetsRequiredMembersAttribute : Attribute { }
#endif

#if !PLAIT_OMIT_MemberNotNullAttribute
    [AttributeUsage(AttributeTargets.Method | AttributeTargets.Property, AllowMultiple = true)]
    sealed class MemberNotNullAttribute : Attribute
    {
        public MemberNotNullAttribute(string member) { }

        public MemberNotNullAttribute(params string[] members) { }
    }
#endif

#if !PLAIT_OMIT_MemberNotNullWhenAttribute
    [AttributeUsage(AttributeTargets.Method | AttributeTargets.Property, AllowMultiple = true)]
    sealed class MemberNotNullWhenAttribute : Attribute
    {
        public MemberNotNullWhenAttribute(bool returnValue, string member) { }

        public MemberNotNullWhenAttribute(bool returnValue, params string[] members) { }
    }
#endif

#if !PLAIT_OMIT_UnscopedRefAttribute
    [AttributeUsage(AttributeTargets.Method | AttributeTargets.Property | AttributeTargets.Parameter)]
    sealed class UnscopedRefAttribute : Attribute { }
#endif
}

namespace System.Threading
{
#if !PLAIT_OMIT_Lock
    // Mono has another class of this name, which the lock statement cannot use.
    sealed class Lock
    {
        readonly object monitor = new object();

        public bool IsHeldByCurrentThread => Monitor.IsEntered(monitor);

        public void Enter() => Monitor.Enter(monitor);

        public bool TryEnter(int millisecondsTimeout = 0) => Monitor.TryEnter(monitor, millisecondsTimeout);

        public bool TryEnter(TimeSpan timeout) => Monitor.TryEnter(monitor, timeout);

        public void Exit() => Monitor.Exit(monitor);

        public Scope EnterScope()
        {
            Enter();
            return new Scope { Entered = this };
        }

        public ref struct Scope
        {
            internal Lock Entered;

            public void Dispose() => Entered?.Exit();
        }
    }
#endif
}

namespace System.Linq
{
    // Since C# 14 an array converts to a span, so array.Reverse() would mean the span's method, which
    // reverses in place and returns nothing. .NET 10 has this overload to prevent that.
    [Runtime.CompilerServices.CompilerGenerated]
    static class PlaitArrayExtensions
    {
        public static Collections.Generic.IEnumerable<T> Reverse<T>(this T[] source) =>
            Enumerable.Reverse(source);
    }
}
