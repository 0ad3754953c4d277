using System;
using System.Collections.Generic;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>Tells whether an edit has changed what reflection says about some types.</summary>
    static class TypeShapes
    {
        /// <summary>
        /// Adds the types that a dictionary's key is, or is made of, to a set that may be null.
        /// </summary>
        internal static void AddTypesIn(object key, ref HashSet<Type> types)
        {
            if (key is MemberInfo member)
            {
                types = types ?? new HashSet<Type>();
                AddScriptTypes(member as Type ?? member.DeclaringType, types);
                return;
            }

            TypeSchema schema = TypeSchema.Of(key.GetType());
            if (schema.TypeFields == null)
                schema.TypeFields = Array.FindAll(schema.Fields, field => field.FieldType == typeof(Type));
            // One of the game's objects is more than a key, even if it has a type in it.
            if (schema.IsOfGame && schema.Kind == SchemaKind.Object)
                return;
            foreach (FieldInfo field in schema.TypeFields)
            {
                object part = field.GetValue(key);
                if (part != null)
                    AddTypesIn(part, ref types);
            }
        }

        static void AddScriptTypes(Type type, HashSet<Type> types)
        {
            if (type == null || type.IsGenericParameter)
                return;
            if (type.HasElementType)
                AddScriptTypes(type.GetElementType(), types);
            else if (!Assemblies.IsLibrary(type.Assembly))
                types.Add(type);
            foreach (Type argument in type.GenericTypeArguments)
                AddScriptTypes(argument, types);
        }

        internal static void Write(GraphWriter graph, HashSet<Type> types)
        {
            graph.Out.Write(types.Count);
            foreach (Type type in types)
            {
                graph.WriteType(type);
                graph.Out.Write(ShapeOf(type));
            }
        }

        internal static bool ReadWhetherChanged(GraphReader graph)
        {
            bool hasChanged = false;
            for (int left = graph.In.ReadInt32(); left > 0; left--)
            {
                Type type = graph.Types.ReadName();
                long shape = graph.In.ReadInt64();
                hasChanged = hasChanged || type == null || ShapeOf(type) != shape;
            }
            return hasChanged;
        }

        /// <summary>
        /// A hash of a type's members and attributes, with those that it inherits from scripts.
        /// </summary>
        static long ShapeOf(Type type)
        {
            var lines = new List<string>();
            for (; type != null && Assemblies.IsScript(type.Assembly); type = type.BaseType)
            {
                lines.Add(Describe(type));
                foreach (MemberInfo member in type.GetMembers(Members.Instance | Members.Static))
                {
                    if (!Members.IsGenerated(member) && !member.Name.Contains("$") && !(member is Type))
                        lines.Add(Describe(member));
                }
            }
            // .NET lists the members that have been looked up before the others.
            lines.Sort(StringComparer.Ordinal);
            return Fingerprint.Of(string.Join("\n", lines)).Hash;
        }

        static string Describe(MemberInfo member)
        {
            var text = new StringBuilder();
            try
            {
                text.Append(member);
                if (member is FieldInfo field)
                    text.Append(field.IsPublic).Append(field.IsLiteral ? field.GetRawConstantValue() : null);
                foreach (CustomAttributeData attribute in member.GetCustomAttributesData())
                {
                    // The compiler's own attributes name what it has generated, and so change with other
                    // code.
                    if (attribute.AttributeType.Namespace != "System.Runtime.CompilerServices")
                        text.Append(attribute);
                }
            }
            catch (Exception)
            {
                // It names an assembly that is missing, and did so before the edit too.
            }
            return text.ToString();
        }
    }
}
