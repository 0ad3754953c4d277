using System;
using System.Collections.Generic;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Describes a script's fields, and the classes that they are made of, on the scratch stack.
    /// </summary>
    sealed unsafe class FieldSchema
    {
        /// <summary>
        /// A generic class may have a field whose type is larger than its own, and so lead to ever more
        /// types. One whose type arguments are nested deeper than this has no members in the schema.
        /// </summary>
        const int MaxTypeDepth = 4;

        /// <summary>The classes and structs that have been met, each at its index in the schema.</summary>
        readonly List<Type> classes = new List<Type>();
        readonly List<AttributeMisuse> misuses = new List<AttributeMisuse>();

        internal static SchemaDescription Of(ScriptClass script)
        {
            var writer = new FieldSchema();
            var schema = default(SchemaDescription);
            List<MemberInfo> members = writer.ListedMembers(script.Type);
            if (members.Count > 0)
                schema = DefaultInstance.Read(script, instance => writer.DescribeAll(members, instance));

            var misuses = (AttributeMisuse*)
                Scratch.Allocate((long)writer.misuses.Count * sizeof(AttributeMisuse));
            for (int i = 0; i < writer.misuses.Count; i++)
                misuses[i] = writer.misuses[i];
            schema.Misuses = new AttributeMisuseSlice(misuses, writer.misuses.Count);
            return schema;
        }

        SchemaDescription DescribeAll(List<MemberInfo> members, Entity instance)
        {
            var schema = new SchemaDescription { Fields = Describe(members, instance) };

            // Describing one class may add others.
            var described = new List<FieldDescriptionSlice>();
            while (described.Count < classes.Count)
            {
                Type type = classes[described.Count];
                described.Add(Describe(ListedMembers(type), DefaultOrNull(() => FieldTypes.NewItem(type))));
            }

            var records = (RecordDescription*)
                Scratch.Allocate((long)classes.Count * sizeof(RecordDescription));
            for (int i = 0; i < classes.Count; i++)
            {
                records[i].Name = Outgoing.Text(Conversion.NameOf(classes[i]));
                records[i].Fields = described[i];
            }
            schema.Classes = new RecordDescriptionSlice(records, classes.Count);
            return schema;
        }

        /// <summary>Those of the exposed members that an inspector can show, and is meant to.</summary>
        List<MemberInfo> ListedMembers(Type type)
        {
            List<MemberInfo> members = ScriptFields.ExposedMembers(type);
            for (Type level = type; Assemblies.IsScript(level.Assembly); level = level.BaseType)
            {
                foreach (MemberInfo member in level.GetMembers(Members.Instance | Members.Static))
                    NoteIfMisused(member);
            }
            return members.FindAll(member =>
                FieldTypes.DeclaredName(ScriptFields.TypeOf(member)) != null
                && ScriptFields.AttributeOf<HideInInspectorAttribute>(member) == null
            );
        }

        void NoteIfMisused(MemberInfo member)
        {
            var field = member as FieldInfo;
            var property = member as PropertyInfo;
            if ((field == null && property == null) || !ScriptFields.HasSerializeField(member))
                return;

            string flaw = null;
            if (field?.IsStatic ?? property.GetAccessors(nonPublic: true)[0].IsStatic)
                flaw = "static";
            else if (field?.IsNotSerialized == true)
                flaw = "[NonSerialized]";
            else if (ScriptFields.IsReadOnly(member))
                flaw = "read-only";
            if (flaw == null)
                return;
            misuses.Add(
                new AttributeMisuse
                {
                    ClassName = ClassNameOf(member),
                    Member = Outgoing.Text(member.Name),
                    Cause = Outgoing.Text("[SerializeField] cannot list a member that is " + flaw),
                }
            );
        }

        static SharedText ClassNameOf(MemberInfo member) =>
            Outgoing.Text(member.DeclaringType.Name.Split('`')[0]);

        /// <summary>The defaults are read from <paramref name="owner"/>, unless that is null.</summary>
        FieldDescriptionSlice Describe(List<MemberInfo> members, object owner)
        {
            var fields = (FieldDescription*)Scratch.Allocate((long)members.Count * sizeof(FieldDescription));
            for (int i = 0; i < members.Count; i++)
                fields[i] = Describe(members[i], owner);
            return new FieldDescriptionSlice(fields, members.Count);
        }

        FieldDescription Describe(MemberInfo member, object owner)
        {
            FieldDescription field = Describe(
                ScriptFields.TypeOf(member),
                ScriptFields.AttributeOf<RangeAttribute>(member),
                () => owner == null ? null : ScriptFields.Read(owner, member)
            );
            if (ScriptFields.HoldsId(member))
                field.TypeName = Outgoing.Text("entity");
            field.Name = Outgoing.Text(member.Name);
            field.ClassName = ClassNameOf(member);
            field.Tooltip = Outgoing.Text(ScriptFields.AttributeOf<TooltipAttribute>(member)?.Text);
            field.Header = Outgoing.Text(ScriptFields.AttributeOf<HeaderAttribute>(member)?.Text);
            field.Attributes = Describe(ScriptFields.AttributesOf<EngineAttribute>(member));
            return field;
        }

        /// <summary>A range on a list or a dictionary is also that of its items.</summary>
        FieldDescription Describe(Type type, RangeAttribute range, Func<object> getDefault)
        {
            var field = new FieldDescription
            {
                TypeName = Outgoing.Text(FieldTypes.DeclaredName(type) ?? "any"),
                TypeNumber = EngineTypes.NumberOf(type),
                IsEnum = type.IsEnum,
                IsFlags = type.IsEnum && type.IsDefined(typeof(FlagsAttribute), inherit: false),
                EnumMembers = type.IsEnum ? MembersOf(type) : default(EnumMemberDescriptionSlice),
                HasRange = range != null,
                RangeMin = range?.Min ?? 0,
                RangeMax = range?.Max ?? 0,
            };
            // The schema is kept for longer than an object of the engine need live.
            if (field.TypeNumber == 0 || type.IsValueType)
                field.Default = ValueOrNil(DefaultOrNull(getDefault));
            if (field.TypeNumber != 0)
                return field;

            Type[] pair = Conversion.PairOf(type);
            Type element = FieldTypes.ElementOf(type) ?? pair?[1];
            if (pair != null)
                field.Key = DescribePart(pair[0], null);
            if (element != null)
                field.Element = DescribePart(element, range);
            field.IsRecord = element == null && IsDescribedRecord(type);
            if (field.IsRecord)
                field.RecordIndex = IndexOf(type);
            return field;
        }

        static bool IsDescribedRecord(Type type) =>
            FieldTypes.DeclaredName(type) == "map" && DepthOf(type) <= MaxTypeDepth;

        static int DepthOf(Type type)
        {
            int depth = type.HasElementType ? 1 + DepthOf(type.GetElementType()) : 0;
            foreach (Type argument in type.GenericTypeArguments)
                depth = Math.Max(depth, 1 + DepthOf(argument));
            return depth;
        }

        uint IndexOf(Type type)
        {
            if (!classes.Contains(type))
                classes.Add(type);
            return (uint)classes.IndexOf(type);
        }

        FieldDescriptionSlice DescribePart(Type type, RangeAttribute range)
        {
            var part = (FieldDescription*)Scratch.Allocate(sizeof(FieldDescription));
            *part = Describe(type, range, () => FieldTypes.NewItem(type));
            return new FieldDescriptionSlice(part, 1);
        }

        static object DefaultOrNull(Func<object> get)
        {
            try
            {
                return DefaultInstance.UnlessWithheld(get);
            }
            catch (TargetInvocationException failure) when (!Guard.IsHalt(failure))
            {
                // A property or a constructor that needs the game has no default to show.
                return null;
            }
        }

        static Value ValueOrNil(object value)
        {
            try
            {
                return Outgoing.ValueOf(value);
            }
            catch (EngineException)
            {
                // It is cyclic, say. The other fields can still be listed.
                return default(Value);
            }
        }

        static AttributeDescriptionSlice Describe(List<EngineAttribute> attributes)
        {
            long size = (long)attributes.Count * sizeof(AttributeDescription);
            var described = (AttributeDescription*)Scratch.Allocate(size);
            for (int i = 0; i < attributes.Count; i++)
            {
                described[i].Name = Outgoing.Text(attributes[i].DeclaredName);
                described[i].Arguments = Outgoing.Values(attributes[i].DeclaredArguments);
            }
            return new AttributeDescriptionSlice(described, attributes.Count);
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
    }
}
