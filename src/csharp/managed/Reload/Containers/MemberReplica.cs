using System;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// A field, a method, a property or an assembly from reflection is looked up again by its name.
    /// </summary>
    sealed class MemberReplica : Replica
    {
        enum Form : byte
        {
            Emitted,
            Assembly,
            Method,
            Other,
        }

        internal MemberReplica()
            : base(typeof(MemberInfo)) { }

        internal override void Write(GraphWriter graph, object value)
        {
            graph.Reach.Mark(Traits.Reflects);
            var member = value as MemberInfo;
            if (value is Assembly assembly)
            {
                graph.Out.Write((byte)Form.Assembly);
                graph.Out.Write(assembly.GetName().Name);
            }
            else if (TypeNames.IsEmitted(member))
            {
                graph.Out.Write((byte)Form.Emitted);
                graph.Reach.Mark(Traits.Broken);
            }
            else if (member is MethodInfo method)
            {
                graph.Out.Write((byte)Form.Method);
                graph.WriteMethod(method);
            }
            else
            {
                graph.Out.Write((byte)Form.Other);
                graph.WriteType(member.DeclaringType);
                graph.Out.Write(member.ToString());
            }
        }

        internal override object Make(GraphReader graph) =>
            Find(graph) ?? new Loss("the member that it reflects is gone or has changed");

        static object Find(GraphReader graph)
        {
            switch ((Form)graph.In.ReadByte())
            {
                case Form.Assembly:
                    return FindAssembly(graph.In.ReadString());
                case Form.Method:
                    return graph.Types.ReadMethod();
                case Form.Other:
                    MemberInfo[] members = graph
                        .Types.ReadName()
                        ?.GetMembers(Members.Instance | Members.Static);
                    string description = graph.In.ReadString();
                    return members == null
                        ? null
                        : Array.Find(members, each => each.ToString() == description);
                default:
                    return null;
            }
        }

        /// <summary>
        /// On .NET the old code's assemblies are still loaded, so those of this domain come first.
        /// </summary>
        static Assembly FindAssembly(string name)
        {
            Predicate<Assembly> hasName = assembly => assembly.GetName().Name == name;
            Assembly[] plait = { typeof(Entity).Assembly, Assemblies.Bindings };
            Assembly[] all = AppDomain.CurrentDomain.GetAssemblies();
            return Assemblies.Scripts.Find(hasName)
                ?? Array.Find(plait, hasName)
                ?? Array.Find(
                    all,
                    assembly => hasName(assembly) && !assembly.IsDynamic && assembly.Location != ""
                );
        }
    }
}
