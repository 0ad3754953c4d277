using System;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>How the values of a type lie in a field or an array.</summary>
    static class Storage
    {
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
    }
}
