using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

// A library that knows nothing of Plait, and caches what it learns of each type in the usual ways.
public class Serializer
{
    public static readonly Serializer Default = new Serializer();

    // These two are state, and not caches.
    public static string Separator = ",";
    static readonly Dictionary<Type, int> ids = new Dictionary<Type, int>();

    static readonly SemaphoreSlim gate = new SemaphoreSlim(1);
    static readonly Dictionary<Type, string[]> enumNames = new Dictionary<Type, string[]>();
    static readonly List<FieldInfo> known = new List<FieldInfo>();
    static bool hasScanned;
    static Dictionary<string, Func<object, object>> firstGetters =
        new Dictionary<string, Func<object, object>>();

    readonly ConcurrentDictionary<Type, Contract[]> contracts = new ConcurrentDictionary<Type, Contract[]>();

    class Contract
    {
        public FieldInfo Field;
        public Func<object, object> Get;
    }

    static class Counted<T>
    {
        public static readonly FieldInfo[] Fields = typeof(T).GetFields();
    }

    public string Write(object value)
    {
        gate.Wait();
        Contract[] fields = contracts.GetOrAdd(value.GetType(), Describe);
        gate.Release();
        return string.Join(Separator, fields.Select(each => each.Field.Name + "=" + each.Get(value)));
    }

    static Contract[] Describe(Type type) =>
        type.GetFields().Select(field => new Contract { Field = field, Get = Compile(field) }).ToArray();

    static Func<object, object> Emit(FieldInfo field)
    {
        var method = new DynamicMethod("Get", typeof(object), new[] { typeof(object) }, field.DeclaringType);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Ldarg_0);
        code.Emit(OpCodes.Castclass, field.DeclaringType);
        code.Emit(OpCodes.Ldfld, field);
        code.Emit(OpCodes.Box, field.FieldType);
        code.Emit(OpCodes.Ret);
        return (Func<object, object>)method.CreateDelegate(typeof(Func<object, object>));
    }

    public static object First(object value)
    {
        if (!firstGetters.ContainsKey(value.GetType().Name))
            firstGetters[value.GetType().Name] = Emit(value.GetType().GetFields()[0]);
        return firstGetters[value.GetType().Name](value);
    }

    static Func<object, object> Compile(FieldInfo field)
    {
        ParameterExpression owner = Expression.Parameter(typeof(object));
        Expression value = Expression.Field(Expression.Convert(owner, field.DeclaringType), field);
        return Expression
            .Lambda<Func<object, object>>(Expression.Convert(value, typeof(object)), owner)
            .Compile();
    }

    public static string[] NamesOf(Type type)
    {
        if (!enumNames.ContainsKey(type))
            enumNames[type] = Enum.GetNames(type);
        return enumNames[type];
    }

    public static int IdOf(Type type)
    {
        if (!ids.ContainsKey(type))
            ids.Add(type, ids.Count);
        return ids[type];
    }

    public static int CountFields<T>() => Counted<T>.Fields.Length;

    public static int ScanOnce(Type type)
    {
        if (!hasScanned)
            known.AddRange(type.GetFields());
        hasScanned = true;
        return known.Count;
    }
}
