using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>An instance's fields and properties, as the engine reads, writes and lists them.</summary>
    static unsafe class ScriptFields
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

        /// <summary>Describes each public field and property, on the scratch stack.</summary>
        internal static FieldDescriptionSlice Describe(ScriptClass script)
        {
            List<MemberInfo> members = ListedMembers(script.Type);
            if (members.Count == 0)
                return default(FieldDescriptionSlice);
            List<object> defaults = DefaultInstance.Read(
                script,
                defaultInstance => members.ConvertAll(member => DefaultOf(defaultInstance, member))
            );

            var fields = (FieldDescription*)Scratch.Allocate((long)members.Count * sizeof(FieldDescription));
            for (int i = 0; i < members.Count; i++)
                fields[i] = Describe(members[i], defaults[i]);
            return new FieldDescriptionSlice(fields, members.Count);
        }

        /// <summary>Those of the public members that an inspector can show.</summary>
        static List<MemberInfo> ListedMembers(Type script) =>
            PublicMembers(script).FindAll(member => DeclaredType(TypeOf(member), depth: 0) != null);

        /// <summary>
        /// The public fields and properties that can be read and written, with those of base classes first.
        /// </summary>
        internal static List<MemberInfo> PublicMembers(Type script)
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
            return members;
        }

        static bool IsListedField(FieldInfo field) =>
            field.IsPublic && !field.IsInitOnly && !field.IsNotSerialized;

        static bool IsListedProperty(PropertyInfo property) =>
            IsReadable(property) && property.GetGetMethod() != null && property.GetSetMethod() != null;

        static FieldDescription Describe(MemberInfo member, object defaultValue)
        {
            Type type = TypeOf(member);
            var range = member.GetCustomAttribute<RangeAttribute>();
            return new FieldDescription
            {
                Name = Outgoing.Text(member.Name),
                TypeName = Outgoing.Text(HoldsId(member) ? "entity" : DeclaredType(type, depth: 0)),
                IsEnum = type.IsEnum,
                EnumMembers = type.IsEnum ? MembersOf(type) : default(EnumMemberDescriptionSlice),
                Default = Outgoing.ValueOf(defaultValue),
                HasRange = range != null,
                RangeMin = range?.Min ?? 0,
                RangeMax = range?.Max ?? 0,
                Tooltip = Outgoing.Text(member.GetCustomAttribute<TooltipAttribute>()?.Text),
            };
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

        static EnumMemberDescriptionSlice MembersOf(Type enumType)
        {
            FieldInfo[] fields = enumType.GetFields(BindingFlags.Public | BindingFlags.Static);
            long size = (long)fields.Length * sizeof(EnumMemberDescription);
            var members = (EnumMemberDescription*)Scratch.Allocate(size);
            for (int i = 0; i < fields.Length; i++)
            {
                members[i].Name = Outgoing.Text(fields[i].Name);
                members[i].Number = Conversion.NumberOf((Enum)fields[i].GetValue(null));
            }
            return new EnumMemberDescriptionSlice(members, fields.Length);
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
            if (StubParameter.KindOf(type) != ValueKind.Nil)
                return StubParameter.KindOf(type).ToString().ToLowerInvariant();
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
