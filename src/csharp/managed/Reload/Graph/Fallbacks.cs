using System;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>What a reload uses where the snapshot has no value that fits the new code.</summary>
    static class Fallbacks
    {
        /// <summary>
        /// Gives an object's new fields their defaults, which only a constructor knows. The one with the
        /// fewest parameters is run, with zeros for arguments.
        /// </summary>
        internal static void RunShortestConstructor(object value)
        {
            ConstructorInfo shortest = null;
            foreach (ConstructorInfo constructor in value.GetType().GetConstructors(Members.Instance))
            {
                if (shortest == null || constructor.GetParameters().Length < shortest.GetParameters().Length)
                    shortest = constructor;
            }
            if (shortest == null)
                return;

            try
            {
                shortest.Invoke(value, new object[shortest.GetParameters().Length]);
            }
            catch (TargetInvocationException)
            {
                // Field initializers come first, so they have run even if the body refused the zeros.
            }
        }

        /// <summary>
        /// What takes the place of a lost element of a collection: a zero, a null, or a delegate that does
        /// nothing.
        /// </summary>
        internal static object ForLostItem(Type type)
        {
            if (type.BaseType == typeof(MulticastDelegate))
                return DoNothing(type);
            return Members.ZeroOf(type);
        }

        static Delegate DoNothing(Type type)
        {
            MethodInfo invoke = type.GetMethod("Invoke");
            Type[] parameters = Stubs.ParametersOf(invoke);
            var method = new DynamicMethod(
                "Reset",
                invoke.ReturnType,
                parameters,
                typeof(Entity).Module,
                skipVisibility: true
            );

            ILGenerator code = method.GetILGenerator();
            if (invoke.ReturnType != typeof(void))
            {
                LocalBuilder zero = code.DeclareLocal(invoke.ReturnType);
                code.Emit(OpCodes.Ldloc, zero);
            }
            code.Emit(OpCodes.Ret);
            return method.CreateDelegate(type);
        }
    }
}
