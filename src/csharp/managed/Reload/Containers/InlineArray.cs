using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// A struct that is an <c>[InlineArray]</c> or a <c>fixed</c> buffer. Reflection sees only its first
    /// element, so the others are reached by their addresses.
    /// </summary>
    sealed class InlineArray
    {
        internal readonly int Length;
        readonly FieldInfo first;
        Func<object, int, object> get;
        Action<object, int, object> set;

        InlineArray(FieldInfo first, int length)
        {
            this.first = first;
            Length = length;
        }

        internal Type ElementType => first.FieldType;

        /// <summary>Null for any other type with one field.</summary>
        internal static InlineArray Of(Type type, FieldInfo field)
        {
            if (!type.IsValueType)
                return null;
            if (Members.IsGenerated(type) && type.IsDefined(typeof(UnsafeValueTypeAttribute), inherit: false))
                return new InlineArray(
                    field,
                    type.StructLayoutAttribute.Size / Primitives.SizeOf(field.FieldType)
                );
            if (Assemblies.OnMono)
                return null;

            foreach (CustomAttributeData attribute in type.GetCustomAttributesData())
            {
                if (
                    attribute.AttributeType.FullName == "System.Runtime.CompilerServices.InlineArrayAttribute"
                )
                    return new InlineArray(field, (int)attribute.ConstructorArguments[0].Value);
            }
            return null;
        }

        internal object ElementAt(object boxed, int index)
        {
            if (get == null)
            {
                DynamicMethod method = BeginAccessor(typeof(object), typeof(object), typeof(int));
                ILGenerator code = method.GetILGenerator();
                code.Emit(OpCodes.Ldobj, first.FieldType);
                code.Emit(OpCodes.Box, first.FieldType);
                code.Emit(OpCodes.Ret);
                get = (Func<object, int, object>)method.CreateDelegate(typeof(Func<object, int, object>));
            }
            return get(boxed, index);
        }

        internal void SetElement(object boxed, int index, object value)
        {
            if (set == null)
            {
                DynamicMethod method = BeginAccessor(
                    typeof(void),
                    typeof(object),
                    typeof(int),
                    typeof(object)
                );
                ILGenerator code = method.GetILGenerator();
                code.Emit(OpCodes.Ldarg_2);
                code.Emit(OpCodes.Unbox_Any, first.FieldType);
                code.Emit(OpCodes.Stobj, first.FieldType);
                code.Emit(OpCodes.Ret);
                set = (Action<object, int, object>)method.CreateDelegate(typeof(Action<object, int, object>));
            }
            set(boxed, index, value);
        }

        /// <summary>
        /// Starts a method that takes the struct and an index, by loading the element's address.
        /// </summary>
        DynamicMethod BeginAccessor(Type result, params Type[] parameters)
        {
            var method = new DynamicMethod(
                "Element",
                result,
                parameters,
                typeof(Entity).Module,
                skipVisibility: true
            );
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(OpCodes.Unbox, first.DeclaringType);
            code.Emit(OpCodes.Ldarg_1);
            code.Emit(OpCodes.Sizeof, first.FieldType);
            code.Emit(OpCodes.Mul);
            code.Emit(OpCodes.Add);
            return method;
        }

        internal void Write(GraphWriter graph, object boxed)
        {
            graph.Out.Write(Length);
            for (int i = 0; i < Length; i++)
                graph.Write(ElementAt(boxed, i), first.FieldType);
        }

        /// <summary>
        /// Skips the elements if <paramref name="boxed"/> is null, or is no such array any more.
        /// </summary>
        internal static void Read(GraphReader graph, object boxed, InlineArray array)
        {
            int count = graph.In.ReadInt32();
            int room = boxed == null || array == null ? 0 : array.Length;
            for (int i = 0; i < count; i++)
            {
                if (i < room)
                    array.SetElement(boxed, i, graph.ReadItem(array.first.FieldType));
                else
                    graph.Skip();
            }
            if (boxed != null && count > room)
                graph.NoteReset(new Loss("it has room for only " + room + " of its " + count + " elements"));
        }
    }
}
