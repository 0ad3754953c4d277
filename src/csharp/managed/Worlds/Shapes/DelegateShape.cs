using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A delegate has the entries of <see cref="MethodNames"/>, and its <c>$target</c>. One with several
    /// parts has those as its items. It has no identity, since compilers keep some in caches, which a load
    /// does not fill.
    /// </summary>
    sealed class DelegateShape : Shape
    {
        internal DelegateShape(Type type)
            : base(type)
        {
            HasIdentity = false;
        }

        internal override bool TryInline(ValueWriter writer, object value, bool isExact, out WorldItem item)
        {
            var function = (Delegate)value;
            bool isLost = function.GetInvocationList().Length == 1 && !MethodNames.CanName(function.Method);
            item = isLost ? writer.Graph.Lost(Describe(function)) : Items.Nil;
            return isLost;
        }

        static string Describe(Delegate function)
        {
            if (function.Target is NextEmit)
                return "a pending await of an event";
            return TypeNames.IsEmitted(function.Method)
                ? "a delegate to emitted code"
                : "a delegate to "
                    + Members.SourceClassOf(function.Method.DeclaringType).Name
                    + "."
                    + Members.OriginOf(function.Method);
        }

        internal override void Write(ValueWriter writer, object value)
        {
            var function = (Delegate)value;
            Delegate[] parts = function.GetInvocationList();
            if (parts.Length > 1)
            {
                foreach (Delegate part in parts)
                    writer.Graph.AddItem(writer.ItemOf(part, Type));
                return;
            }

            MethodNames.Write(writer, function.Method);
            object target = function.Target;
            if (target == null || GeneratedNames.IsHomeOfLambdas(target.GetType()))
                return;
            writer.Graph.AddEntry("$target", writer.ItemOf(target, typeof(object)));
        }

        internal override object Make(ValueReader reader, WorldNode node, Type declared)
        {
            if (node.ItemCount == 0)
                return MakePart(reader, node);

            // Joined in halves, since each joining on Mono copies all the parts so far.
            return Join(reader, node, 0, node.ItemCount) ?? (object)ValueReader.NotSaved;
        }

        Delegate Join(ValueReader reader, WorldNode node, int start, int end)
        {
            int middle = start + (end - start) / 2;
            if (middle > start)
                return Delegate.Combine(Join(reader, node, start, middle), Join(reader, node, middle, end));

            WorldItem item = node.ItemAt(start);
            object part =
                item.Kind == WorldItemKind.Lost ? ValueReader.NotSaved : MakePart(reader, reader.Claim(item));
            if (part is Loss loss)
                reader.Report.Note("a handler in a " + Loss.NameOf(Type), loss);
            return part as Delegate;
        }

        object MakePart(ValueReader reader, WorldNode node)
        {
            var gone = new Loss("its method or lambda is gone or has changed");
            MethodInfo method = MethodNames.Read(reader, node);
            if (method == null)
                return gone;

            object target = ReadTarget(reader, node, method);
            if (target is Loss)
                return target;
            if (!TakesArgumentsOfDelegate(method, hasTarget: target != null))
                return gone;
            Delegate made =
                target == null
                    ? Delegate.CreateDelegate(Type, method, throwOnBindFailure: false)
                    : Delegate.CreateDelegate(Type, target, method, throwOnBindFailure: false);
            return (object)made ?? gone;
        }

        /// <summary>
        /// Mono's own check is looser. It would pass a box to a static method as if that were the struct.
        /// </summary>
        bool TakesArgumentsOfDelegate(MethodInfo method, bool hasTarget)
        {
            Type[] parameters = Stubs.ParametersOf(method);
            int extra = parameters.Length - Type.GetMethod("Invoke").GetParameters().Length;
            if (method.IsStatic && hasTarget)
                return extra == 1 && !parameters[0].IsValueType;
            return extra == 0 && method.IsStatic != hasTarget;
        }

        static object ReadTarget(ValueReader reader, WorldNode node, MethodInfo method)
        {
            Type owner = method.DeclaringType;
            if (!method.IsStatic && GeneratedNames.IsHomeOfLambdas(owner))
                return GeneratedNames.HomeField(owner).GetValue(null);

            // The target of a static method is its first argument.
            Type[] parameters = Stubs.ParametersOf(method);
            Type wanted = method.IsStatic && parameters.Length > 0 ? parameters[0] : owner;
            object target = reader.Read(node.Get("$target"), wanted.IsValueType ? typeof(ValueType) : wanted);
            return target == null || target is Loss || wanted.IsInstanceOfType(target)
                ? target
                : Loss.OfFit(target, wanted);
        }
    }
}
