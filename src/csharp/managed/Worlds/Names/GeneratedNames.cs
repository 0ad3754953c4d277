using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

namespace Plait.Hosting
{
    /// <summary>
    /// Names what the compiler has made up by where it comes from in the source, since the compiler's own
    /// numbers move with any edit.
    /// <list type="bullet">
    /// <item>An iterator is <c>Door.Open$5c1f…</c>, with the weaver's fingerprint of its method.</item>
    /// <item>A closure is <c>Door.Open$closure1/2</c>: the first of that method's two.</item>
    /// <item>A lambda is <c>Open$lambda1/2</c>, among the methods of its class or closure.</item>
    /// </list>
    /// </summary>
    static class GeneratedNames
    {
        /// <summary>The weaver's <c>IteratorFingerprints</c> writes it.</summary>
        const string ResourceName = "Plait.Iterators";

        internal const string StateKey = "$state";
        internal const string CurrentKey = "$current";

        /// <summary>Roslyn's names, and then those of Mono's compiler.</summary>
        static readonly Dictionary<string, string> KnownVariables = new Dictionary<string, string>
        {
            { "<>1__state", StateKey },
            { "<>2__current", CurrentKey },
            { "<>4__this", "this" },
            { "$PC", StateKey },
            { "$current", CurrentKey },
            { "$this", "this" },
            { "$disposing", "$disposing" },
        };

        internal static bool IsIterator(Type type) =>
            Members.IsGenerated(type) && type.IsNested && typeof(IEnumerator).IsAssignableFrom(type);

        /// <summary>Whether it is Roslyn's class for the lambdas that capture nothing.</summary>
        internal static bool IsHomeOfLambdas(Type type) =>
            type.Name == "<>c"
            || type.Name.StartsWith("<>c__", StringComparison.Ordinal) && HomeField(type) != null;

        /// <summary>The field that has the one object of such a class.</summary>
        internal static FieldInfo HomeField(Type type) => type.GetField("<>9", Members.Static);

        /// <summary>The names of those among some types that are generated.</summary>
        internal static Dictionary<Type, string> OfTypes(List<Type> types)
        {
            var fingerprints = new Dictionary<Assembly, Dictionary<string, long>>();
            var families = new Dictionary<string, List<Type>>();
            foreach (Type type in types.FindAll(Members.IsGenerated))
            {
                if (!fingerprints.ContainsKey(type.Assembly))
                    fingerprints[type.Assembly] = ReadFingerprints(type.Assembly);
                string family = FamilyOf(type, fingerprints[type.Assembly]);
                if (!families.ContainsKey(family))
                    families[family] = new List<Type>();
                families[family].Add(type);
            }

            var names = new Dictionary<Type, string>();
            foreach (KeyValuePair<string, List<Type>> family in families)
            {
                List<Type> members = family.Value;
                for (int i = 0; i < members.Count; i++)
                    names[members[i]] = family.Key + Place(i, members.Count);
            }
            return names;
        }

        static string Place(int index, int count) => count == 1 ? "" : (index + 1) + "/" + count;

        static string FamilyOf(Type type, Dictionary<string, long> fingerprints)
        {
            if (type.Name.Contains("AnonymousType") || type.Name.Contains("AnonType"))
                return "$anonymous " + string.Join(" ", FieldsInOrder(type).ConvertAll(Members.SourceName));
            if (!type.IsNested)
                return TypeCatalog.PlainName(type);

            string owner = TypeCatalog.PlainName(Members.SourceClassOf(type));
            if (IsHomeOfLambdas(type))
                return owner + "$lambdas";
            string origin = TypeNames.IsClosure(type)
                ? TypeNames.MethodOfClosure(type)
                : Members.Origin(type.Name);
            string method = owner + "." + TypeCatalog.WithoutPunctuation(origin ?? "");

            if (!IsIterator(type))
                return method + (type.IsValueType || type.GetInterfaces().Length > 0 ? "$other" : "$closure");
            fingerprints.TryGetValue(type.FullName, out long fingerprint);
            return method + "$" + fingerprint.ToString("x16");
        }

        static Dictionary<string, long> ReadFingerprints(Assembly assembly)
        {
            var fingerprints = new Dictionary<string, long>();
            using (Stream resource = assembly.GetManifestResourceStream(ResourceName))
            {
                BinaryReader input = resource == null ? null : new BinaryReader(resource);
                for (int left = input?.ReadInt32() ?? 0; left > 0; left--)
                    fingerprints[input.ReadString()] = input.ReadInt64();
            }
            return fingerprints;
        }

        internal static List<FieldInfo> FieldsInOrder(Type type)
        {
            var fields = new List<FieldInfo>(type.GetFields(Members.Instance));
            fields.Sort((a, b) => a.MetadataToken.CompareTo(b.MetadataToken));
            return fields;
        }

        /// <summary>
        /// The name of a variable of an iterator or a closure, which need not be unique. Null for a cache.
        /// </summary>
        internal static string OfVariable(FieldInfo field)
        {
            string name = field.Name;
            if (KnownVariables.TryGetValue(name, out string known))
                return known;
            if (IsThreadId(field) || StartsWith(name, "<>9__"))
                return null;

            // An enumerable keeps its arguments, for each loop over it to start with.
            foreach (string prefix in new[] { "<>3__", "<$>" })
            {
                if (StartsWith(name, prefix))
                    return "$argument " + name.Substring(prefix.Length);
            }
            bool isNameless = StartsWith(name, "<>") || StartsWith(name, "$") || StartsWith(name, "CS$");
            return isNameless ? "$temporary" : Members.SourceName(field);
        }

        /// <summary>Whether a field has the thread on which an enumerable was made.</summary>
        internal static bool IsThreadId(FieldInfo field) => field.Name == "<>l__initialThreadId";

        static bool StartsWith(string text, string prefix) =>
            text.StartsWith(prefix, StringComparison.Ordinal);

        /// <summary>
        /// A method's name. That of a wrapper from the weaver ends in the same <c>$</c> suffix as its own.
        /// </summary>
        internal static string OfMethod(MethodInfo method)
        {
            if (!Members.IsGenerated(method))
                return method.Name;

            string family = FamilyOf(method);
            MethodInfo[] siblings = Array.FindAll(
                method.DeclaringType.GetMethods(Members.Instance | Members.Static),
                other => Members.IsGenerated(other) && FamilyOf(other) == family && SuffixOf(other) == ""
            );
            Array.Sort(siblings, (a, b) => a.MetadataToken.CompareTo(b.MetadataToken));
            string suffix = SuffixOf(method);
            int index = Array.FindIndex(siblings, other => other.Name + suffix == method.Name);
            return family + Place(index, siblings.Length) + suffix;
        }

        static string FamilyOf(MethodInfo method)
        {
            // A local function is <Outer>g__Name|1_0.
            const string LocalMark = ">g__";
            string name = method.Name;
            string origin = StartsWith(name, "<>") ? "" : Members.Origin(name);
            int start = name.IndexOf(LocalMark, StringComparison.Ordinal) + LocalMark.Length;
            int end = name.IndexOf('|');
            bool isLocal = start >= LocalMark.Length && end > start;
            return origin + (isLocal ? "." + name.Substring(start, end - start) : "$lambda");
        }

        static string SuffixOf(MethodInfo method)
        {
            int start = method.Name.IndexOf('$', method.Name.LastIndexOf('>') + 1);
            return start < 0 ? "" : method.Name.Substring(start);
        }
    }
}
