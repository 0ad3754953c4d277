using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Text;

namespace Plait.Hosting
{
    /// <summary>
    /// Names types in a saved world, alike on both runtimes: <c>Game.Player</c>, <c>int[,]</c> or
    /// <c>System.Collections.Generic.List&lt;string&gt;</c>. It finds only the game's types, Plait's public
    /// ones, and those of the library that are listed here or that a field of the game mentions. Whether an
    /// object of a type may be made is for <see cref="Shapes"/> to say.
    /// </summary>
    static class TypeCatalog
    {
        /// <summary>How deep the arguments and elements of a type may nest.</summary>
        const int MaxDepth = 8;
        const int MaxRank = 32;

        static readonly Dictionary<Type, string> Keywords = new Dictionary<Type, string>
        {
            { typeof(bool), "bool" },
            { typeof(byte), "byte" },
            { typeof(sbyte), "sbyte" },
            { typeof(short), "short" },
            { typeof(ushort), "ushort" },
            { typeof(int), "int" },
            { typeof(uint), "uint" },
            { typeof(long), "long" },
            { typeof(ulong), "ulong" },
            { typeof(float), "float" },
            { typeof(double), "double" },
            { typeof(decimal), "decimal" },
            { typeof(char), "char" },
            { typeof(string), "string" },
            { typeof(object), "object" },
        };

        /// <summary>Besides the keywords, the delegates and the types that have shapes.</summary>
        static readonly Type[] CommonTypes =
        {
            typeof(Nullable<>),
            typeof(IEnumerable),
            typeof(IEnumerator),
            typeof(IEnumerable<>),
            typeof(IEnumerator<>),
            typeof(ICollection<>),
            typeof(IList<>),
            typeof(IReadOnlyList<>),
            typeof(IDictionary<,>),
            typeof(Comparison<>),
            typeof(Converter<,>),
            typeof(Predicate<>),
            typeof(EventHandler),
            typeof(EventHandler<>),
        };

        /// <summary>The plain types and the generic definitions, by <see cref="KeyOf"/>.</summary>
        static readonly Dictionary<string, Type> definitions = new Dictionary<string, Type>();
        static readonly Dictionary<Type, string> names = new Dictionary<Type, string>();

        static TypeCatalog()
        {
            Dictionary<Type, string> generated = GeneratedNames.OfTypes(Assemblies.Types);
            foreach (Type type in Assemblies.Types)
                Add(type, generated.TryGetValue(type, out string name) ? name : PlainName(type));
            foreach (Type type in Assemblies.Bindings.GetExportedTypes())
                Add(type);
            foreach (Type type in typeof(Entity).Assembly.GetExportedTypes())
            {
                if (type.Namespace == typeof(Entity).Namespace)
                    Add(type);
            }

            AddLibraryTypes();
            foreach (Type type in Assemblies.Types)
                AddMentionedBy(type);
        }

        static void AddLibraryTypes()
        {
            const int MostDelegateParameters = 8;
            foreach (KeyValuePair<Type, string> keyword in Keywords)
                Add(keyword.Key, keyword.Value);
            Array.ForEach(CommonTypes, Add);
            Shapes.LibraryTypes().ForEach(Add);

            Add(typeof(Action));
            for (int count = 1; count <= MostDelegateParameters; count++)
            {
                Add(Type.GetType("System.Action`" + count));
                Add(Type.GetType("System.Func`" + count));
            }
        }

        static void AddMentionedBy(Type type)
        {
            AddParts(type.BaseType);
            foreach (FieldInfo field in type.GetFields(Members.Instance | Members.Static))
            {
                if (Members.HasLoadableType(field))
                    AddParts(Storage.TypeFor(field.FieldType));
            }
        }

        static void AddParts(Type type)
        {
            while (type != null && type.HasElementType)
                type = type.GetElementType();
            if (type == null || type.IsGenericParameter)
                return;
            Array.ForEach(type.GenericTypeArguments, AddParts);
            if (Assemblies.IsLibrary(type.Assembly))
                Add(DefinitionOf(type));
        }

        static void Add(Type type) => Add(type, PlainName(type));

        static void Add(Type type, string name)
        {
            if (names.ContainsKey(type))
                return;
            // Each assembly may have its own copy of a helper.
            int arity = type.GetGenericArguments().Length;
            if (definitions.ContainsKey(KeyOf(name, arity)))
                name += "@" + WithoutPunctuation(type.Assembly.GetName().Name);
            definitions[KeyOf(name, arity)] = type;
            names[type] = name;
        }

        static string KeyOf(string name, int arity) => name + "`" + arity;

        internal static Type DefinitionOf(Type type) =>
            type.IsGenericType ? type.GetGenericTypeDefinition() : type;

        /// <summary>A type's full name, with no arguments.</summary>
        internal static string PlainName(Type type)
        {
            string name = WithoutPunctuation(type.Name.Split('`')[0]);
            string outer = type.IsNested ? PlainName(type.DeclaringType) : type.Namespace;
            return string.IsNullOrEmpty(outer) ? name : outer + "." + name;
        }

        internal static string WithoutPunctuation(string name)
        {
            foreach (char mark in "<>[],")
                name = name.Replace(mark, '_');
            return name;
        }

        /// <summary>Every type has a name, although <see cref="Find"/> may not know it.</summary>
        internal static string NameOf(Type type)
        {
            if (type.IsArray)
                return NameOf(type.GetElementType()) + "[" + new string(',', type.GetArrayRank() - 1) + "]";
            if (type.HasElementType)
                return NameOf(type.GetElementType()) + (type.IsPointer ? "*" : "&");
            if (type.IsGenericParameter)
                return type.Name;

            if (!names.TryGetValue(DefinitionOf(type), out string name))
                name = PlainName(type);
            string[] arguments = Array.ConvertAll(type.GenericTypeArguments, NameOf);
            return arguments.Length == 0 ? name : name + "<" + string.Join(",", arguments) + ">";
        }

        internal static bool Knows(Type type) => Find(NameOf(type)) == type;

        /// <summary>Null if the name is of no type that a saved world may have.</summary>
        internal static Type Find(string name)
        {
            int position = 0;
            try
            {
                Type type = Parse(name, ref position, depth: 0);
                return position == name.Length ? type : null;
            }
            catch (Exception failure) when (failure is ArgumentException || failure is TypeLoadException)
            {
                // An argument does not meet its constraints.
                return null;
            }
        }

        static Type Parse(string text, ref int position, int depth)
        {
            var name = new StringBuilder();
            for (; position < text.Length && "<>[],".IndexOf(text[position]) < 0; position++)
                name.Append(text[position]);

            var arguments = new List<Type>();
            if (Skip(text, ref position, '<'))
            {
                do
                {
                    Type argument = depth < MaxDepth ? Parse(text, ref position, depth + 1) : null;
                    if (argument == null)
                        return null;
                    arguments.Add(argument);
                } while (Skip(text, ref position, ','));
                if (!Skip(text, ref position, '>'))
                    return null;
            }

            definitions.TryGetValue(KeyOf(name.ToString(), arguments.Count), out Type type);
            if (type == null || IsOnlyOnStack(type))
                return null;
            if (arguments.Count > 0)
                type = type.MakeGenericType(arguments.ToArray());
            return ParseRanks(type, text, ref position, depth);
        }

        static Type ParseRanks(Type type, string text, ref int position, int depth)
        {
            for (; Skip(text, ref position, '['); depth++)
            {
                int rank = 1;
                while (Skip(text, ref position, ','))
                    rank++;
                if (!Skip(text, ref position, ']') || rank > MaxRank || depth >= MaxDepth)
                    return null;
                type = rank == 1 ? type.MakeArrayType() : type.MakeArrayType(rank);
            }
            return type;
        }

        static bool Skip(string text, ref int position, char mark)
        {
            bool isThere = position < text.Length && text[position] == mark;
            if (isThere)
                position++;
            return isThere;
        }

        /// <summary>
        /// Whether it is a <c>ref struct</c>, which Mono would let reflection put on the heap.
        /// </summary>
        static bool IsOnlyOnStack(Type type)
        {
            if (!type.IsValueType || type.IsPrimitive)
                return false;
            foreach (CustomAttributeData attribute in type.GetCustomAttributesData())
            {
                if (attribute.AttributeType.Name == "IsByRefLikeAttribute")
                    return true;
            }
            return type == typeof(void);
        }
    }
}
