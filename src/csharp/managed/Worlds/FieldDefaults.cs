using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>
    /// The defaults of a class's fields, as far as they can be read from its constructors' code: numbers,
    /// strings, and vectors of numbers. So a patched default is noticed with no constructor run.
    /// </summary>
    sealed class FieldDefaults
    {
        /// <summary>In place of a value that is not such a constant.</summary>
        static readonly object Unknown = new object();

        static readonly Type[] VectorTypes =
        {
            typeof(Vector2),
            typeof(Vector3),
            typeof(Vector4),
            typeof(Quaternion),
        };

        static readonly Dictionary<Type, FieldDefaults> ofInstances = new Dictionary<Type, FieldDefaults>();
        static readonly Dictionary<Type, FieldDefaults> ofStatics = new Dictionary<Type, FieldDefaults>();

        /// <summary>For each field that a constructor sets.</summary>
        readonly Dictionary<string, object> stored = new Dictionary<string, object>();

        FieldDefaults(Type type, bool isStatic)
        {
            for (; type != null && Assemblies.IsScript(type.Assembly); type = isStatic ? null : type.BaseType)
            {
                foreach (
                    ConstructorInfo constructor in type.GetConstructors(
                        isStatic ? Members.Static : Members.Instance
                    )
                )
                {
                    try
                    {
                        Scan(constructor);
                    }
                    catch (Exception failure) when (failure is IOException || failure is TypeLoadException)
                    {
                        // It names an assembly that is missing, and so has never run.
                    }
                }
            }
        }

        internal static FieldDefaults Of(Type type, bool isStatic = false)
        {
            Dictionary<Type, FieldDefaults> known = isStatic ? ofStatics : ofInstances;
            if (!known.TryGetValue(type, out FieldDefaults defaults))
                known[type] = defaults = new FieldDefaults(type, isStatic);
            return defaults;
        }

        /// <summary>A field that no constructor is seen to set counts as zero, if it is no struct.</summary>
        internal bool TryGet(FieldInfo field, out object value)
        {
            if (stored.TryGetValue(KeyOf(field), out value))
                return value != Unknown;
            Type type = field.FieldType;
            value = type.IsValueType ? ZeroOf(type) : null;
            return !type.IsValueType || Shapes.Of(type) is ScalarShape;
        }

        internal object ValueOrZero(FieldInfo field) =>
            TryGet(field, out object value) ? value : ZeroOf(field.FieldType);

        /// <summary>One that matches nothing, if the default is not a constant.</summary>
        internal static Fingerprint FingerprintOf(Type type, FieldInfo field) =>
            Of(type).TryGet(field, out object value) ? Fingerprint.Of(value) : default(Fingerprint);

        /// <summary>A struct's own constructor does not run.</summary>
        internal static object ZeroOf(Type type) =>
            type.IsValueType && Nullable.GetUnderlyingType(type) == null ? Members.Allocate(type) : null;

        /// <summary>Gives a field its default now if that is a constant, and else after the load.</summary>
        internal static void Give(LoadReport report, object owner, FieldInfo field, bool isNew)
        {
            Type type = owner.GetType();
            if (type.IsValueType || !Assemblies.IsScript(type.Assembly))
                return;

            bool isStored = Of(type).stored.TryGetValue(KeyOf(field), out object value);
            bool hasConstructor = type.GetConstructor(Members.Instance, null, Type.EmptyTypes, null) != null;
            // A method that the constructor calls may set it.
            bool mayBeSet = isStored || (isNew && Initializers.Find(type, field) != null);
            if (isStored && value != Unknown)
                field.SetValue(owner, value);
            else if (mayBeSet && hasConstructor)
                report.NeedsDefault(owner, field);
            else if (mayBeSet && isNew)
                report.Note(
                    TypeNames.SourceName(field),
                    new Loss("it is new, and its constructor needs arguments")
                );
        }

        /// <summary>Two objects that stand for one field need not be equal.</summary>
        static string KeyOf(FieldInfo field) => field.DeclaringType.Name + "." + field.Name;

        void Scan(ConstructorInfo constructor)
        {
            // The constants on top of the stack. A jump may bring others, so nothing is known where one
            // lands.
            var constants = new List<object>();
            List<IlInstruction> code = IlScanner.Decode(constructor, out HashSet<int> jumpTargets);
            foreach (IlInstruction instruction in code)
            {
                if (jumpTargets.Contains(instruction.Offset))
                    constants.Clear();
                if (
                    instruction.Operand is FieldInfo field
                    && instruction.OpCode != OpCodes.Ldfld
                    && instruction.OpCode != OpCodes.Ldsfld
                )
                {
                    bool isStore =
                        instruction.OpCode == OpCodes.Stfld || instruction.OpCode == OpCodes.Stsfld;
                    Note(
                        field,
                        isStore && constants.Count > 0
                            ? Fit(constants[constants.Count - 1], field.FieldType)
                            : Unknown
                    );
                }
                if (!Evaluate(instruction, constants))
                    constants.Clear();
            }
        }

        void Note(FieldInfo field, object value)
        {
            bool differs = stored.TryGetValue(KeyOf(field), out object earlier) && !Equals(earlier, value);
            stored[KeyOf(field)] = differs ? Unknown : value;
        }

        /// <summary>Returns false for an instruction that does not leave a constant on the stack.</summary>
        static bool Evaluate(IlInstruction instruction, List<object> constants)
        {
            OpCode opcode = instruction.OpCode;
            int last = constants.Count - 1;
            if (
                opcode == OpCodes.Ldnull
                || opcode == OpCodes.Ldstr
                || opcode.Name.StartsWith("ldc.", StringComparison.Ordinal)
            )
                constants.Add(instruction.Operand);
            else if (opcode == OpCodes.Conv_I8 && last >= 0 && constants[last] is int)
                constants[last] = (long)(int)constants[last];
            else if (opcode == OpCodes.Conv_U8 && last >= 0 && constants[last] is int)
                constants[last] = (long)(uint)(int)constants[last];
            else
                return opcode == OpCodes.Nop || MakeVector(instruction, constants);
            return true;
        }

        /// <summary>For <c>new Vector3(1, 2, 3)</c> or <c>Vector3.One</c>.</summary>
        static bool MakeVector(IlInstruction instruction, List<object> constants)
        {
            if (
                !(instruction.Operand is MethodBase method)
                || Array.IndexOf(VectorTypes, method.DeclaringType) < 0
            )
                return false;
            Type[] parameters = Stubs.ParametersOf(method);
            int start = constants.Count - parameters.Length;
            bool isGetter = instruction.OpCode == OpCodes.Call && method.IsStatic && parameters.Length == 0;
            if (start < 0 || !(isGetter || instruction.OpCode == OpCodes.Newobj))
                return false;

            object[] arguments = constants.GetRange(start, parameters.Length).ToArray();
            for (int i = 0; i < arguments.Length; i++)
            {
                if (!parameters[i].IsInstanceOfType(arguments[i]))
                    return false;
            }
            constants.RemoveRange(start, arguments.Length);
            constants.Add(isGetter ? method.Invoke(null, null) : ((ConstructorInfo)method).Invoke(arguments));
            return true;
        }

        /// <summary>The stack has an int for any of the smaller integers.</summary>
        static object Fit(object constant, Type type)
        {
            if (constant == null || type.IsInstanceOfType(constant))
                return constant;
            if (!(constant is int || constant is long))
                return Unknown;

            long bits = Convert.ToInt64(constant);
            if (type.IsEnum)
                return Enum.ToObject(type, bits);
            if (type == typeof(uint))
                return (uint)bits;
            TypeCode code = Type.GetTypeCode(type);
            return code >= TypeCode.Boolean && code <= TypeCode.UInt64
                ? Primitives.FromBits(type, bits)
                : Unknown;
        }
    }
}
