using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>An instance's fields and properties, as the engine reads, writes and lists them.</summary>
    static class Fields
    {
        static MemberInfo Find(Entity instance, string name)
        {
            for (Type level = instance.GetType(); level != typeof(Entity); level = level.BaseType)
            {
                MemberInfo member =
                    level.GetField(name, Members.Instance)
                    ?? (MemberInfo)
                        Array.Find(
                            level.GetProperties(Members.Instance),
                            property => property.Name == name && IsReadable(property)
                        );
                if (member != null)
                    return member;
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
                if (field != null ? field.IsInitOnly : !((PropertyInfo)member).CanWrite)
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

        /// <summary>For each public field: a list of its name, type, enum members, default, range and tooltip.</summary>
        internal static List<object> Describe(ScriptClass script)
        {
            var members = new List<MemberInfo>();
            for (Type level = script.Type; level != typeof(Entity); level = level.BaseType)
            {
                var own = new List<MemberInfo>(
                    Array.FindAll(
                        level.GetFields(Members.Instance),
                        field => field.IsPublic && !field.IsInitOnly && !field.IsNotSerialized
                    )
                );
                own.AddRange(
                    Array.FindAll(
                        level.GetProperties(Members.Instance),
                        property =>
                            IsReadable(property)
                            && property.GetGetMethod() != null
                            && property.GetSetMethod() != null
                    )
                );
                own.RemoveAll(member => members.Exists(hiding => hiding.Name == member.Name));
                members.InsertRange(0, own);
            }
            members.RemoveAll(member => DeclaredType(TypeOf(member), 0) == null);

            return members.Count == 0
                ? new List<object>()
                : Sample.Read(script, sample => Describe(members, sample));
        }

        static List<object> Describe(List<MemberInfo> members, Entity sample)
        {
            var reply = new List<object>();
            foreach (MemberInfo member in members)
            {
                Type type = TypeOf(member);
                var range = member.GetCustomAttribute<RangeAttribute>();
                reply.Add(
                    new[]
                    {
                        member.Name,
                        HoldsId(member) ? "entity" : DeclaredType(type, 0),
                        type.IsEnum ? MembersOf(type) : null,
                        DefaultOf(sample, member),
                        range == null ? null : new[] { range.Min, range.Max },
                        member.GetCustomAttribute<TooltipAttribute>()?.Text ?? "",
                    }
                );
            }
            return reply;
        }

        static object DefaultOf(Entity sample, MemberInfo member)
        {
            try
            {
                return Sample.UnlessWithheld(() => Read(sample, member));
            }
            catch (TargetInvocationException)
            {
                return null; // a property that needs its entity has no default to show
            }
        }

        static Dictionary<string, object> MembersOf(Type type)
        {
            var members = new Dictionary<string, object>();
            foreach (FieldInfo member in type.GetFields(BindingFlags.Public | BindingFlags.Static))
                members[member.Name] = member.GetValue(null);
            return members;
        }

        /// <summary>The name that a declaration has for a type, or null if its values cannot cross the border.</summary>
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
