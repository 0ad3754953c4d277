using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>
    /// Makes what <see cref="GraphWriter"/> wrote again, of the new code's types. An object starts as an empty shell,
    /// so that cycles close, and <see cref="Finish"/> fills the shells.
    /// </summary>
    sealed class GraphReader
    {
        /// <summary>Stands for a value that could not be carried.</summary>
        internal static readonly object Lost = new object();

        internal readonly BinaryReader In;
        internal readonly SavedTypes Types;

        /// <summary>What was reset, for the warning.</summary>
        internal readonly SortedSet<string> Resets = new SortedSet<string>(StringComparer.Ordinal);

        /// <summary>The script's field through which the current value was reached.</summary>
        internal FieldInfo Holder;

        readonly int[] starts;
        readonly object[] objects;
        readonly HashSet<object> damaged = new HashSet<object>(new GraphWriter.ByIdentity());
        readonly Dictionary<string, MethodInfo> methods = new Dictionary<string, MethodInfo>();
        readonly Queue<Shell> shells = new Queue<Shell>();
        readonly Stack<Action> insertions = new Stack<Action>();

        sealed class Shell
        {
            internal object Object;
            internal SavedType Saved;
            internal long Contents;
            internal FieldInfo Holder;
        }

        internal GraphReader(byte[] bytes)
        {
            var stream = new MemoryStream(bytes);
            In = new BinaryReader(stream);
            stream.Seek(-8, SeekOrigin.End);
            starts = new int[In.ReadInt32()];
            var typeStarts = new int[In.ReadInt32()];
            stream.Seek(-8 - 4L * (starts.Length + typeStarts.Length), SeekOrigin.End);
            Primitives.Transfer(starts, 4, stream, toStream: false);
            Primitives.Transfer(typeStarts, 4, stream, toStream: false);
            stream.Position = 0;
            objects = new object[starts.Length];
            Types = new SavedTypes(In, typeStarts);
        }

        internal void NoteReset()
        {
            if (Holder != null)
                Resets.Add(Members.SourceName(Holder.DeclaringType) + "." + Members.SourceName(Holder));
        }

        /// <summary>Reads a value into a field, which keeps what it holds if the value is lost. Null skips the value.</summary>
        internal void ReadInto(object owner, Shape shape, FieldInfo field)
        {
            FieldInfo outer = Holder;
            if ((object)field != null && !shape.FromLibrary)
                Holder = field;
            object value = Read(wanted: field != null);
            if (field != null)
                Store(owner, field, value);
            Holder = outer;
        }

        internal void Store(object owner, FieldInfo field, object value)
        {
            try
            {
                if (Fits(value, field.FieldType))
                {
                    field.SetValue(owner, value);
                    return;
                }
            }
            catch (FieldAccessException)
            {
                // .NET refuses a read-only static of an assembly that the weaver has not seen.
            }
            if (owner != null && Shape.Of(owner.GetType()).Generated)
                damaged.Add(owner);
            NoteReset();
        }

        /// <summary>Whether an iterator came with all of its variables, so that it can go on.</summary>
        internal bool IsWhole(object iterator) => iterator != null && !damaged.Contains(iterator);

        static bool Fits(object value, Type type) =>
            value != Lost && (value == null || type.IsInstanceOfType(value));

        internal object Read(bool wanted = true)
        {
            switch ((Tag)In.ReadByte())
            {
                case Tag.Null:
                    return null;
                case Tag.Primitive:
                    return Primitives.FromBits(Types.ReadName(), In.ReadInt64());
                case Tag.Enum:
                    return ReadEnum(Types.ReadName(), In.ReadString());
                case Tag.Type:
                    return Types.ReadName() ?? Lost;
                case Tag.Comparer:
                    return GraphWriter.Comparers[In.ReadInt32()];
                case Tag.Delegate:
                    return ReadDelegate(wanted);
                case Tag.String:
                    var units = new char[In.ReadInt32()];
                    Primitives.Transfer(units, sizeof(char), In.BaseStream, toStream: false);
                    return new string(units);
                case Tag.Struct:
                    SavedType saved = Types.Read();
                    object value =
                        wanted && saved.Shape != null ? Activator.CreateInstance(saved.Type) : null;
                    foreach (FieldInfo field in saved.Fields)
                        ReadInto(value, saved.Shape, value == null ? null : field);
                    return value ?? Lost;
                case Tag.Instance:
                    Entity instance = Instances.At(In.ReadInt32());
                    ulong id = In.ReadUInt64();
                    return instance?.ID == id ? instance : new Entity(id);
                case Tag.Object:
                    int number = In.ReadInt32();
                    return wanted ? objects[number] ?? (objects[number] = MakeShell(number)) : null;
                default:
                    return Lost;
            }
        }

        static object ReadEnum(Type type, string name)
        {
            try
            {
                return type != null && type.IsEnum ? Enum.Parse(type, name) : Lost;
            }
            catch (Exception e) when (e is ArgumentException || e is OverflowException)
            {
                return Lost;
            }
        }

        object ReadDelegate(bool wanted)
        {
            Type type = Types.ReadName();
            Delegate whole = null;
            for (int count = In.ReadInt32(); count > 0; count--)
            {
                Type owner = Types.ReadName();
                string description = In.ReadString();
                var arguments = new Type[In.ReadInt32()];
                for (int i = 0; i < arguments.Length; i++)
                    arguments[i] = Types.ReadName();
                object target = Read(wanted);
                if (!wanted)
                    continue;
                MethodInfo method = owner == null ? null : FindMethod(owner, description, arguments);
                bool found = method != null && target != Lost && typeof(Delegate).IsAssignableFrom(type);
                Delegate part =
                    !found ? null
                    : target == null ? Delegate.CreateDelegate(type, method, false)
                    : Delegate.CreateDelegate(type, target, method, false);
                if (part == null)
                    NoteReset();
                whole = Delegate.Combine(whole, part);
            }
            return whole ?? Lost;
        }

        MethodInfo FindMethod(Type owner, string description, Type[] arguments)
        {
            string key = owner.TypeHandle.Value + description;
            MethodInfo method;
            if (arguments.Length > 0 || !methods.TryGetValue(key, out method))
                methods[key] = method = TypeNames.FindMethod(owner, description, arguments);
            return method;
        }

        object MakeShell(int number)
        {
            long resume = In.BaseStream.Position;
            In.BaseStream.Position = starts[number];
            SavedType saved = Types.Read();
            object shell = Lost;
            if (saved.Shape?.Kind == ShapeKind.Array)
            {
                var lengths = new int[saved.Type.GetArrayRank()];
                for (int rank = 0; rank < lengths.Length; rank++)
                    lengths[rank] = In.ReadInt32();
                shell = Array.CreateInstance(saved.Type.GetElementType(), lengths);
            }
            else if (saved.Shape != null)
            {
                shell = Members.Allocate(saved.Type);
                if (saved.Grew)
                    GiveDefaults(shell);
            }
            if (shell != Lost)
                shells.Enqueue(
                    new Shell
                    {
                        Object = shell,
                        Saved = saved,
                        Contents = In.BaseStream.Position,
                        Holder = Holder,
                    }
                );
            In.BaseStream.Position = resume;
            return shell;
        }

        /// <summary>Only a constructor knows the defaults of new fields. The shortest is run, with zeros for arguments.</summary>
        static void GiveDefaults(object shell)
        {
            ConstructorInfo shortest = null;
            foreach (ConstructorInfo constructor in shell.GetType().GetConstructors(Members.Instance))
                if (shortest == null || constructor.GetParameters().Length < shortest.GetParameters().Length)
                    shortest = constructor;
            try
            {
                shortest?.Invoke(shell, new object[shortest.GetParameters().Length]);
            }
            catch (TargetInvocationException)
            {
                // Field initializers come first, so they have run even if the body refused the zeros.
            }
        }

        /// <summary>Reads an element of a collection, which has no default to fall back on.</summary>
        object ReadItem(Type type)
        {
            object value = Read();
            if (Fits(value, type))
                return value;
            NoteReset();
            if (type.BaseType == typeof(MulticastDelegate))
                return DoNothing(type);
            return type.IsValueType ? Activator.CreateInstance(type) : null;
        }

        static Delegate DoNothing(Type type)
        {
            MethodInfo invoke = type.GetMethod("Invoke");
            Type[] parameters = Array.ConvertAll(
                invoke.GetParameters(),
                parameter => parameter.ParameterType
            );
            var method = new DynamicMethod(
                "Reset",
                invoke.ReturnType,
                parameters,
                typeof(Entity).Module,
                true
            );
            ILGenerator code = method.GetILGenerator();
            if (invoke.ReturnType != typeof(void))
                code.Emit(OpCodes.Ldloc, code.DeclareLocal(invoke.ReturnType));
            code.Emit(OpCodes.Ret);
            return method.CreateDelegate(type);
        }

        void FillArray(Array array, int rawSize)
        {
            if (rawSize > 0)
            {
                Primitives.Transfer(array, rawSize, In.BaseStream, toStream: false);
                return;
            }
            Type element = array.GetType().GetElementType();
            var index = new int[array.Rank];
            for (long left = array.LongLength; left > 0; left--)
            {
                array.SetValue(ReadItem(element), index);
                for (int rank = index.Length - 1; rank >= 0 && ++index[rank] == array.GetLength(rank); rank--)
                    index[rank] = 0;
            }
        }

        void FillCollection(object collection, Keyed kind)
        {
            object comparer = Read();
            Type[] arguments = kind.Parts;
            var items = new object[In.ReadInt32()];
            for (int i = 0; i < items.Length; i++)
                items[i] = i % arguments.Length == 0 ? Read() : ReadItem(arguments[1]);
            kind.Construct(collection, comparer == Lost ? null : comparer);

            FieldInfo holder = Holder;
            insertions.Push(() =>
            {
                Holder = holder;
                for (int i = 0; i < items.Length; i += arguments.Length)
                {
                    try
                    {
                        if (!Fits(items[i], arguments[0]))
                            NoteReset();
                        else if (kind.Add != null)
                            kind.Add.Invoke(collection, new[] { items[i] });
                        else
                            ((IDictionary)collection)[items[i]] = items[i + 1];
                    }
                    catch (Exception)
                    {
                        NoteReset(); // the key's own GetHashCode or CompareTo failed
                    }
                }
            });
        }

        /// <summary>Keys go into their collections last, when the fields that they hash are in place.</summary>
        internal void Finish()
        {
            while (shells.Count > 0)
            {
                Shell shell = shells.Dequeue();
                Shape shape = shell.Saved.Shape;
                In.BaseStream.Position = shell.Contents;
                Holder = shell.Holder;
                if (shape.Kind == ShapeKind.Array)
                    FillArray((Array)shell.Object, shape.RawSize);
                foreach (FieldInfo field in shell.Saved.Fields)
                    ReadInto(shell.Object, shape, field);
                if (shape.Kind == ShapeKind.Keyed)
                    FillCollection(shell.Object, shape.Collection);
            }
            while (insertions.Count > 0)
                insertions.Pop()();
        }
    }
}
