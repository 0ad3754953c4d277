using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>An instance's fields and properties, as the engine reads, writes and lists them.</summary>
    static class ScriptFields
    {
        static MemberInfo Find(Entity instance, string name)
        {
            for (Type level = instance.GetType(); level != typeof(Entity); level = level.BaseType)
            {
                FieldInfo field = level.GetField(name, Members.Instance);
                if (field != null)
                    return field;

                foreach (PropertyInfo property in level.GetProperties(Members.Instance))
                {
                    if (property.Name == name && IsReadable(property))
                        return property;
                }
            }
            throw new EngineException(
                Status.NotFound,
                instance.GetType().FullName + " has no field '" + name + "'"
            );
        }

        static bool IsReadable(PropertyInfo property) =>
            property.CanRead && property.GetIndexParameters().Length == 0;

        static Type TypeOf(MemberInfo member) =>
            (member as FieldInfo)?.FieldType ?? ((PropertyInfo)member).PropertyType;

        static bool HoldsId(MemberInfo member) =>
            TypeOf(member) == typeof(ulong) && member.IsDefined(typeof(EntityIdAttribute));

        static object Read(Entity instance, MemberInfo member)
        {
            object value =
                member is FieldInfo
                    ? ((FieldInfo)member).GetValue(instance)
                    : ((PropertyInfo)member).GetValue(instance);
            if (value == null && typeof(Entity).IsAssignableFrom(TypeOf(member)))
                return new Entity(Entity.NoID);
            return HoldsId(member) ? new Entity((ulong)value) : value;
        }

        internal static object Get(Entity instance, string name) => Read(instance, Find(instance, name));

        internal static void Set(Entity instance, string name, object value)
        {
            MemberInfo member = Find(instance, name);
            var field = member as FieldInfo;
            try
            {
                bool isReadOnly = field != null ? field.IsInitOnly : !((PropertyInfo)member).CanWrite;
                if (isReadOnly)
                    throw Conversion.Refusal("it is read-only");
                value = Conversion.To(TypeOf(member), value);
            }
            catch (EngineException refusal)
            {
                throw Conversion.Refusal(instance.GetType().FullName + "." + name + ": " + refusal.Message);
            }

            if (field != null)
                field.SetValue(instance, value);
            else
                ((PropertyInfo)member).SetValue(instance, value);
        }

        /// <summary>
        /// For each public field: a list of its name, type, enum members, default, range and tooltip.
        /// </summary>
        internal static List<object> Describe(ScriptClass script)
        {
            List<MemberInfo> members = ListedMembers(script.Type);
            if (members.Count == 0)
                return new List<object>();
            return DefaultInstance.Read(script, defaultInstance => Describe(members, defaultInstance));
        }

        /// <summary>
        /// The fields and properties that an inspector shows, with those of base classes first.
        /// </summary>
        static List<MemberInfo> ListedMembers(Type script)
        {
            var members = new List<MemberInfo>();
            for (Type level = script; level != typeof(Entity); level = level.BaseType)
            {
                var own = new List<MemberInfo>();
                own.AddRange(Array.FindAll(level.GetFields(Members.Instance), IsListedField));
                own.AddRange(Array.FindAll(level.GetProperties(Members.Instance), IsListedProperty));
                own.RemoveAll(member => members.Exists(hiding => hiding.Name == member.Name));
                members.InsertRange(0, own);
            }
            members.RemoveAll(member => DeclaredType(TypeOf(member), depth: 0) == null);
            return members;
        }

        static bool IsListedField(FieldInfo field) =>
            field.IsPublic && !field.IsInitOnly && !field.IsNotSerialized;

        static bool IsListedProperty(PropertyInfo property) =>
            IsReadable(property) && property.GetGetMethod() != null && property.GetSetMethod() != null;

        static List<object> Describe(List<MemberInfo> members, Entity defaultInstance)
        {
            var reply = new List<object>();
            foreach (MemberInfo member in members)
            {
                Type type = TypeOf(member);
                var range = member.GetCustomAttribute<RangeAttribute>();
                string typeName = HoldsId(member) ? "entity" : DeclaredType(type, depth: 0);
                object enumMembers = type.IsEnum ? MembersOf(type) : null;
                object defaultValue = DefaultOf(defaultInstance, member);
                double[] bounds = range == null ? null : new[] { range.Min, range.Max };
                string tooltip = member.GetCustomAttribute<TooltipAttribute>()?.Text ?? "";
                reply.Add(new object[] { member.Name, typeName, enumMembers, defaultValue, bounds, tooltip });
            }
            return reply;
        }

        static object DefaultOf(Entity defaultInstance, MemberInfo member)
        {
            try
            {
                return DefaultInstance.UnlessWithheld(() => Read(defaultInstance, member));
            }
            catch (TargetInvocationException)
            {
                // A property that needs its entity has no default to show.
                return null;
            }
        }

        static Dictionary<string, object> MembersOf(Type type)
        {
            var members = new Dictionary<string, object>();
            foreach (FieldInfo member in type.GetFields(BindingFlags.Public | BindingFlags.Static))
                members[member.Name] = member.GetValue(null);
            return members;
        }

        /// <summary>
        /// The name that a declaration has for a type, or null if its values cannot be passed to the engine.
        /// </summary>
        static string DeclaredType(Type type, int depth)
        {
            // A record may hold itself, as a tree's node does.
            const int EnoughDepth = 4;
            if (depth > EnoughDepth || type == typeof(object))
                return "any";
            if (Nullable.GetUnderlyingType(type) != null)
                return DeclaredType(Nullable.GetUnderlyingType(type), depth) == null ? null : "any";
            if (type.IsEnum)
                return type.Name;
            if (type == typeof(char))
                return "string";
            if (Conversion.IsNumber(type))
                return Conversion.IsFloat(type) ? "float" : "int";
            if (typeof(Entity).IsAssignableFrom(type))
                return "entity";
            if (Stubs.KindOf(type) != Kind.Nil)
                return Stubs.KindOf(type).ToString().ToLowerInvariant();
            return DeclaredContainer(type, depth);
        }

        /// <summary>
        /// "list" or "map" if a type is one and all that it holds can be passed; else null.
        /// </summary>
        static string DeclaredContainer(Type type, int depth)
        {
            Type element = Conversion.ElementOf(type);
            Type[] parts = element != null ? new[] { element } : Conversion.PairOf(type);
            if (parts == null && Conversion.IsRecord(type))
                parts = Array.ConvertAll(Conversion.RecordFields(type), field => field.FieldType);
            if (parts == null || Array.Exists(parts, part => DeclaredType(part, depth + 1) == null))
                return null;
            return element != null ? "list" : "map";
        }
    }
}
