using System;
using System.Collections.Generic;
using System.Globalization;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading.Tasks;

namespace Plait.Hosting
{
    /// <summary>What a snapshot does with the objects of one type.</summary>
    enum Treatment
    {
        /// <summary>Nothing, since they never change or are not the game's.</summary>
        Ignored,

        /// <summary>It copies their fields or elements, and follows their references.</summary>
        Copied,

        /// <summary>It follows their targets.</summary>
        Delegate,

        /// <summary>It counts those that have yet to end.</summary>
        Task,

        /// <summary>It counts them, and leaves them as they are.</summary>
        Lost,
    }

    /// <summary>Decides which objects and fields are the game's state.</summary>
    static class CopyRules
    {
        /// <summary>The library's classes, with their subclasses, that a script cannot change.</summary>
        static readonly Type[] Unchanging =
        {
            typeof(string),
            typeof(MemberInfo),
            typeof(ParameterInfo),
            typeof(Assembly),
            typeof(Module),
            typeof(Attribute),
            typeof(Exception),
            typeof(Version),
            typeof(Uri),
            typeof(Encoding),
            typeof(CultureInfo),
            typeof(StringComparer),
            typeof(System.Text.RegularExpressions.Regex),
        };

        /// <summary>
        /// Outside its collections, these are the library's classes whose fields are all that there is to
        /// them. Any other may be shared with the whole process, or stand for something of the system's.
        /// </summary>
        static readonly HashSet<string> PlainClasses = new HashSet<string>
        {
            "Array",
            "ArrayEnumerator",
            "CharEnumerator",
            "GenericEmptyEnumerator",
            "GenericEmptyEnumeratorBase",
            "Lazy",
            "LazyHelper",
            "Random",
            "SZArrayHelper",
            "SZGenericArrayEnumerator",
            "SZGenericArrayEnumeratorBase",
            "StringBuilder",
            "StrongBox",
            "Tuple",
        };

        /// <summary>The classes of ScriptCore that have state of the game.</summary>
        static readonly HashSet<Type> CoreClasses = new HashSet<Type>
        {
            typeof(Callable),
            typeof(CoroutineBody),
            typeof(FirstCall),
            typeof(QueryCursor.EntityList),
            typeof(WaitUntil),
        };

        internal static Treatment TreatmentOf(Type type)
        {
            if (type.IsArray)
                return Treatment.Copied;
            if (type.IsPrimitive || type.IsEnum)
                return Treatment.Ignored;
            if (typeof(Delegate).IsAssignableFrom(type))
                return Treatment.Delegate;
            if (typeof(Task).IsAssignableFrom(type))
                return Treatment.Task;
            if (typeof(IAsyncStateMachine).IsAssignableFrom(type))
                return Treatment.Lost;
            if (FieldsOf(type).Count > 0)
                return Treatment.Copied;
            return IsPartlyLost(type) ? Treatment.Lost : Treatment.Ignored;
        }

        /// <summary>Whether a class is, or extends, one of the library's that cannot be copied.</summary>
        internal static bool IsPartlyLost(Type type)
        {
            if (Array.Exists(Unchanging, unchanging => unchanging.IsAssignableFrom(type)))
                return false;
            for (; type != null; type = type.BaseType)
            {
                bool isOpaque = Assemblies.IsLibrary(type.Assembly) && !IsPlain(type);
                if (isOpaque && type.GetFields(Members.Instance).Length > 0)
                    return true;
            }
            return false;
        }

        /// <summary>The fields to copy. Those of <see cref="Entity"/> itself are copied apart.</summary>
        internal static List<FieldInfo> FieldsOf(Type type)
        {
            var fields = new List<FieldInfo>();
            for (; type != null; type = type.BaseType)
            {
                if (IsCopied(type))
                    fields.AddRange(Array.FindAll(type.GetFields(Members.Instance), IsCopied));
            }
            return fields;
        }

        static bool IsCopied(Type level)
        {
            if (level.IsValueType || Assemblies.IsScript(level.Assembly))
                return true;
            return Assemblies.IsLibrary(level.Assembly) ? IsPlain(level) : CoreClasses.Contains(level);
        }

        static bool IsCopied(FieldInfo field)
        {
            if (field.DeclaringType != typeof(Callable))
                return Members.HasLoadableType(field);
            // The rest is a cache of how to call it.
            return field.Name == nameof(Callable.Bound)
                || field.Name == nameof(Callable.Holds)
                || field.Name == nameof(Callable.IsListener);
        }

        static bool IsPlain(Type libraryType)
        {
            if (libraryType.IsValueType)
                return true;
            Type outermost = libraryType;
            while (outermost.IsNested)
                outermost = outermost.DeclaringType;

            string name = outermost.Name.Split('`')[0];
            string space = outermost.Namespace ?? "";
            // These two keep their contents with threads.
            if (name == "ConcurrentBag" || name == "BlockingCollection")
                return false;
            return space.StartsWith("System.Collections", StringComparison.Ordinal)
                || (space == "System.Linq" && !name.StartsWith("Parallel", StringComparison.Ordinal))
                || PlainClasses.Contains(name);
        }

        /// <summary>
        /// An instance's context is left out, since its awaits cannot go back with it.
        /// </summary>
        internal static FieldInfo[] FieldsOfEntity() =>
            Array.FindAll(
                typeof(Entity).GetFields(Members.Instance),
                field => field.Name != nameof(Entity.awaitContext)
            );

        /// <summary>The static fields of ScriptCore that hold state of the game.</summary>
        internal static FieldInfo[] CoreStatics()
        {
            Type[] owners =
            {
                typeof(Instances),
                typeof(InstanceState),
                typeof(CoroutineRunner),
                typeof(Functions),
                typeof(NextEmit),
            };
            var fields = new List<FieldInfo>();
            foreach (Type owner in owners)
                fields.AddRange(owner.GetFields(Members.Static));
            return fields.FindAll(field => field.IsDefined(typeof(GameStateAttribute))).ToArray();
        }
    }

    /// <summary>Marks one of <see cref="CopyRules.CoreStatics"/>.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    sealed class GameStateAttribute : Attribute { }
}
