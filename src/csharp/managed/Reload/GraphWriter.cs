using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>What comes next in a snapshot. Snapshots never leave the process, so their form has no version.</summary>
    enum Tag : byte
    {
        Null,
        Lost,
        Primitive,
        String,
        Enum,
        Struct,
        Object,
        Instance,
        Delegate,
        Type,
        Comparer,
    }

    enum TypeForm : byte
    {
        Named,
        Array,
        Generic,
    }

    /// <summary>
    /// Writes values and all that they reach as bytes, which can outlive the code. The objects follow the roots in a
    /// flat list, so a long chain needs no deep stack, and the types follow the objects.
    /// </summary>
    sealed class GraphWriter
    {
        internal static readonly StringComparer[] Comparers =
        {
            StringComparer.Ordinal,
            StringComparer.OrdinalIgnoreCase,
            StringComparer.InvariantCulture,
            StringComparer.InvariantCultureIgnoreCase,
            StringComparer.CurrentCulture,
            StringComparer.CurrentCultureIgnoreCase,
        };

        internal readonly BinaryWriter Out = new BinaryWriter(new MemoryStream());
        readonly Dictionary<object, int> objectNumbers = new Dictionary<object, int>(new ByIdentity());
        readonly List<object> objects = new List<object>();
        readonly Dictionary<Type, int> typeNumbers = new Dictionary<Type, int>();
        readonly List<Type> types = new List<Type>();
        readonly Dictionary<MethodInfo, string> descriptions = new Dictionary<MethodInfo, string>();

        internal sealed class ByIdentity : IEqualityComparer<object>
        {
            public new bool Equals(object a, object b) => a == b;

            public int GetHashCode(object value) => RuntimeHelpers.GetHashCode(value);
        }

        internal int Position => (int)Out.BaseStream.Position;

        internal void WriteType(Type type)
        {
            int number;
            if (!typeNumbers.TryGetValue(type, out number))
            {
                typeNumbers[type] = number = types.Count;
                types.Add(type);
            }
            Out.Write(number);
        }

        void Begin(Tag tag, Type type)
        {
            Out.Write((byte)tag);
            WriteType(type);
        }

        internal void Write(object value)
        {
            var entity = value as Entity;
            if (value == null)
            {
                Out.Write((byte)Tag.Null);
            }
            else if ((object)entity != null && entity.Attached)
            {
                Out.Write((byte)Tag.Instance);
                Out.Write((int)entity.slot);
                Out.Write(entity.ID);
            }
            else if (value is StringComparer && Array.IndexOf(Comparers, value) >= 0)
            {
                Out.Write((byte)Tag.Comparer);
                Out.Write(Array.IndexOf(Comparers, value));
            }
            else
            {
                Write(value, Shape.Of(value.GetType()));
            }
        }

        void Write(object value, Shape shape)
        {
            switch (shape.Kind)
            {
                case ShapeKind.Lost:
                    Out.Write((byte)Tag.Lost);
                    break;
                case ShapeKind.Primitive:
                    Begin(Tag.Primitive, shape.Type);
                    Out.Write(Primitives.ToBits(value));
                    break;
                case ShapeKind.Enum:
                    Begin(Tag.Enum, shape.Type);
                    Out.Write(value.ToString());
                    break;
                case ShapeKind.Struct:
                    Begin(Tag.Struct, shape.Type);
                    WriteFields(value, shape);
                    break;
                case ShapeKind.Type:
                    Begin(Tag.Type, (Type)value);
                    break;
                case ShapeKind.Delegate:
                    WriteDelegate((Delegate)value);
                    break;
                case ShapeKind.String:
                    // As code units: a string need not be valid Unicode.
                    Out.Write((byte)Tag.String);
                    Out.Write(((string)value).Length);
                    Primitives.Transfer(
                        ((string)value).ToCharArray(),
                        sizeof(char),
                        Out.BaseStream,
                        toStream: true
                    );
                    break;
                default:
                    int number;
                    if (!objectNumbers.TryGetValue(value, out number))
                    {
                        objectNumbers[value] = number = objects.Count;
                        objects.Add(value);
                    }
                    Out.Write((byte)Tag.Object);
                    Out.Write(number);
                    break;
            }
        }

        void WriteFields(object value, Shape shape)
        {
            foreach (FieldInfo field in shape.Fields)
                Write(field.GetValue(value));
        }

        void WriteDelegate(Delegate value)
        {
            Delegate[] parts = value.GetInvocationList();
            if (Array.Exists(parts, part => part.Method.DeclaringType == null))
            {
                Out.Write((byte)Tag.Lost);
                return;
            }
            Begin(Tag.Delegate, value.GetType());
            Out.Write(parts.Length);
            foreach (Delegate part in parts)
            {
                WriteType(part.Method.DeclaringType);
                string description;
                if (!descriptions.TryGetValue(part.Method, out description))
                    descriptions[part.Method] = description = TypeNames.Describe(part.Method);
                Out.Write(description);
                Out.Write(part.Method.GetGenericArguments().Length);
                foreach (Type argument in part.Method.GetGenericArguments())
                    WriteType(argument);
                Write(part.Target);
            }
        }

        void WriteObject(object value)
        {
            Shape shape = Shape.Of(value.GetType());
            WriteType(shape.Type);
            // The copy takes over whatever the finalizer would free.
            if (shape.HasFinalizer)
                GC.SuppressFinalize(value);
            if (shape.Kind == ShapeKind.Array)
            {
                var array = (Array)value;
                for (int rank = 0; rank < array.Rank; rank++)
                    Out.Write(array.GetLength(rank));
                if (shape.RawSize > 0)
                    Primitives.Transfer(array, shape.RawSize, Out.BaseStream, toStream: true);
                else
                    foreach (object item in array)
                        Write(item);
                return;
            }
            WriteFields(value, shape);
            if (shape.Kind == ShapeKind.Keyed)
                WriteItems(value, shape.Collection);
        }

        void WriteItems(object collection, Keyed kind)
        {
            Write(kind.ComparerOf(collection));
            var items = new List<object>();
            if (collection is IDictionary)
            {
                foreach (DictionaryEntry entry in (IDictionary)collection)
                {
                    items.Add(entry.Key);
                    items.Add(entry.Value);
                }
            }
            else
            {
                foreach (object item in (IEnumerable)collection)
                    items.Add(item);
            }
            Out.Write(items.Count);
            foreach (object item in items)
                Write(item);
        }

        void Describe(Type type)
        {
            if (type.IsArray)
            {
                Out.Write((byte)TypeForm.Array);
                WriteType(type.GetElementType());
                Out.Write(type.GetArrayRank());
            }
            else if (type.IsConstructedGenericType)
            {
                Out.Write((byte)TypeForm.Generic);
                WriteType(type.GetGenericTypeDefinition());
                Out.Write(type.GenericTypeArguments.Length);
                foreach (Type argument in type.GenericTypeArguments)
                    WriteType(argument);
            }
            else
            {
                Out.Write((byte)TypeForm.Named);
                Out.Write(TypeNames.HomeOf(type));
                Out.Write(TypeNames.NameOf(type));
            }
            Shape shape = type.ContainsGenericParameters ? Shape.Of(typeof(object)) : Shape.Of(type);
            Out.Write((byte)shape.Kind);
            Out.Write(shape.Outline());
            Out.Write(shape.Fields.Length);
            foreach (FieldInfo field in shape.Fields)
                WriteFieldName(field);
        }

        internal void WriteFieldName(FieldInfo field)
        {
            Out.Write(field.DeclaringType.Name);
            Out.Write(field.Name);
            WriteType(field.FieldType);
        }

        /// <summary>Ends with where each object starts, where each type starts, and how many there are of both.</summary>
        internal MemoryStream Finish()
        {
            var starts = new List<int>();
            for (int number = 0; number < objects.Count; number++)
            {
                starts.Add(Position);
                WriteObject(objects[number]);
            }
            for (int number = 0; number < types.Count; number++)
            {
                starts.Add(Position);
                Describe(types[number]);
            }
            foreach (int start in starts)
                Out.Write(start);
            Out.Write(objects.Count);
            Out.Write(types.Count);
            return (MemoryStream)Out.BaseStream;
        }
    }
}
