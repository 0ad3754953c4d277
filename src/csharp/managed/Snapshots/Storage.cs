using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>How the values of a type lie in a field or an array.</summary>
    static class Storage
    {
        /// <summary>Generated code has no guard on its stack, so it loads no larger struct.</summary>
        internal const int LargestOnStack = 256;

        static readonly Dictionary<Type, int> sizes = new Dictionary<Type, int>();

        /// <summary>The type itself, but <c>IntPtr</c> for any kind of pointer.</summary>
        internal static Type TypeFor(Type type)
        {
            // Reflection takes a pointer to a function for a class. On .NET it has no name.
            bool isPointer = type.IsPointer || type.Name == "" || type.Name == "MonoFNPtrFakeClass";
            return isPointer ? typeof(IntPtr) : type;
        }

        internal static bool HoldsReferences(Type declared)
        {
            Type type = TypeFor(declared);
            if (type.IsPrimitive || !type.IsValueType)
                return !type.IsValueType;
            return Array.Exists(
                type.GetFields(Members.Instance),
                field => !Members.HasLoadableType(field) || HoldsReferences(field.FieldType)
            );
        }

        /// <summary>Only the game's thread may ask.</summary>
        internal static int CachedSizeOf(Type type) =>
            sizes.TryGetValue(type, out int size) ? size : sizes[type] = SizeOf(type);

        internal static int SizeOf(Type declared)
        {
            Type type = TypeFor(declared);
            if (!type.IsValueType)
                return IntPtr.Size;
            if (type.IsPrimitive || type.IsEnum)
                return Primitives.SizeOf(type);

            var method = new DynamicMethod("SizeOf", typeof(int), null, typeof(Entity).Module, true);
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Sizeof, type);
            code.Emit(OpCodes.Ret);
            return ((Func<int>)method.CreateDelegate(typeof(Func<int>)))();
        }

        /// <summary>What reads a field that holds a reference, with no reflection at each use.</summary>
        internal static Func<object, object> GetterOf(FieldInfo field)
        {
            Type[] parameters = { typeof(object) };
            var method = new DynamicMethod("Get", typeof(object), parameters, typeof(Entity).Module, true);
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Castclass, field.DeclaringType);
            code.Emit(OpCodes.Ldfld, field);
            code.Emit(OpCodes.Ret);
            return (Func<object, object>)method.CreateDelegate(typeof(Func<object, object>));
        }

        /// <summary>What reads some fields of an object or of a struct in a box, in the same way.</summary>
        internal static Func<object, object[]> ReaderOf(Type owner, FieldInfo[] fields)
        {
            if (Array.Exists(fields, field => SizeOf(field.FieldType) > LargestOnStack))
                return value => Array.ConvertAll(fields, field => field.GetValue(value));

            Type[] parameters = { typeof(object) };
            var method = new DynamicMethod("Read", typeof(object[]), parameters, typeof(Entity).Module, true);
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldc_I4, fields.Length);
            code.Emit(OpCodes.Newarr, typeof(object));
            for (int i = 0; i < fields.Length; i++)
            {
                code.Emit(OpCodes.Dup);
                code.Emit(OpCodes.Ldc_I4, i);
                code.Emit(OpCodes.Ldarg_0);
                code.Emit(owner.IsValueType ? OpCodes.Unbox : OpCodes.Castclass, owner);
                code.Emit(OpCodes.Ldfld, fields[i]);
                if (TypeFor(fields[i].FieldType).IsValueType)
                    code.Emit(OpCodes.Box, TypeFor(fields[i].FieldType));
                code.Emit(OpCodes.Stelem_Ref);
            }
            code.Emit(OpCodes.Ret);
            return (Func<object, object[]>)method.CreateDelegate(typeof(Func<object, object[]>));
        }
    }
}
