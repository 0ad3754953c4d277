using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;

namespace Plait.Weaving
{
    /// <summary>
    /// Estimates how many bytes a value takes, well enough to tell a very large struct. Padding is left out.
    /// </summary>
    sealed class ValueSizes
    {
        const long Word = 8;

        /// <summary>More than any stack, and small enough that sums of such sizes do not overflow.</summary>
        const long MaxSize = int.MaxValue;

        static readonly long[] None = new long[0];

        /// <summary>
        /// The starts of the names of the library's structs that contain their generic arguments.
        /// </summary>
        static readonly string[] Containers =
        {
            "Nullable`",
            "ValueTuple`",
            "KeyValuePair`",
            "ValueTask`",
            "Enumerator",
        };

        readonly ReferenceResolver resolver;

        /// <summary>By type, and then by the sizes of its generic arguments.</summary>
        readonly Dictionary<TypeReference, Dictionary<string, long>> known =
            new Dictionary<TypeReference, Dictionary<string, long>>();

        internal ValueSizes(ReferenceResolver resolver)
        {
            this.resolver = resolver;
        }

        internal long Of(TypeReference type) => Of(type, None, None);

        /// <summary>
        /// For a type in the signature of a field or a method, as an instruction names that member.
        /// </summary>
        internal long Of(TypeReference type, MemberReference member)
        {
            if (!type.ContainsGenericParameter)
                return Of(type);
            return Of(type, ArgumentsOf(member.DeclaringType), ArgumentsOf(member));
        }

        /// <summary>The sizes of the generic arguments of a type or a method, if it has any.</summary>
        internal long[] ArgumentsOf(MemberReference member) => ArgumentsOf(member, None, None);

        long[] ArgumentsOf(MemberReference member, long[] typeArguments, long[] methodArguments)
        {
            var instance = member as IGenericInstance;
            if (instance == null)
                return None;
            return instance
                .GenericArguments.Select(each => Of(each, typeArguments, methodArguments))
                .ToArray();
        }

        long Of(TypeReference type, long[] typeArguments, long[] methodArguments)
        {
            type = type.WithoutModifiers();
            if (type is GenericParameter parameter)
            {
                long[] given = parameter.Type == GenericParameterType.Type ? typeArguments : methodArguments;
                return parameter.Position < given.Length ? given[parameter.Position] : Word;
            }
            if (type.IsPrimitive)
                return OfPrimitive(type.MetadataType);
            if (!type.IsValueType)
                return Word;

            long[] arguments = ArgumentsOf(type, typeArguments, methodArguments);
            return OfStruct(type.GetElementType(), arguments);
        }

        static long OfPrimitive(MetadataType type)
        {
            switch (type)
            {
                case MetadataType.Boolean:
                case MetadataType.SByte:
                case MetadataType.Byte:
                    return 1;
                case MetadataType.Char:
                case MetadataType.Int16:
                case MetadataType.UInt16:
                    return 2;
                case MetadataType.Int32:
                case MetadataType.UInt32:
                case MetadataType.Single:
                    return 4;
                default:
                    return Word;
            }
        }

        long OfStruct(TypeReference type, long[] arguments)
        {
            // The library's structs are small, but for those that hold what they are given.
            if (resolver.IsOfRuntime(type))
                return HoldsItsArguments(type) ? Math.Min(Word + arguments.Sum(), MaxSize) : Word;

            if (!known.TryGetValue(type, out Dictionary<string, long> sizes))
            {
                sizes = new Dictionary<string, long>();
                known[type] = sizes;
            }
            string key = string.Join(",", arguments);
            if (sizes.TryGetValue(key, out long size))
                return size;

            // A struct may name itself in a generic argument, and this ends that recursion.
            sizes[key] = Word;
            TypeDefinition definition = type.Resolve();
            size = definition == null ? Word : Math.Min(OfFields(definition, arguments), MaxSize);
            sizes[key] = size;
            return size;
        }

        static bool HoldsItsArguments(TypeReference type) =>
            Containers.Any(start => type.Name.StartsWith(start, StringComparison.Ordinal));

        long OfFields(TypeDefinition type, long[] arguments)
        {
            long size = 0;
            foreach (FieldDefinition field in type.Fields.Where(each => !each.IsStatic))
            {
                long offset = type.IsExplicitLayout ? field.Offset : size;
                size = Math.Max(size, offset + Of(field.FieldType, arguments, None));
            }
            return Math.Max(Math.Min(size, MaxSize) * InlineArrayLength(type), type.ClassSize);
        }

        /// <summary>How often an <c>[InlineArray]</c> repeats its field; 1 for any other struct.</summary>
        static int InlineArrayLength(TypeDefinition type)
        {
            // An attribute's arguments follow two bytes that are always the same.
            const int Prolog = 2;
            CustomAttribute attribute = type.CustomAttributes.FirstOrDefault(each =>
                each.AttributeType.Name == "InlineArrayAttribute"
            );
            byte[] blob = attribute?.GetBlob();
            return blob?.Length >= Prolog + sizeof(int) ? BitConverter.ToInt32(blob, Prolog) : 1;
        }
    }
}
