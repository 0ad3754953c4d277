using System;
using System.Reflection;
using System.Reflection.Emit;

namespace Plait.Hosting
{
    /// <summary>
    /// Generates the two methods of a <see cref="CopyLayout"/>. Each loops over all the objects of its type.
    /// A reference is stored only if it differs, since a store costs the collector far more than a
    /// comparison. The code casts nothing: a reference only ever goes back to the place that it came from.
    /// </summary>
    sealed class CopyEmitter
    {
        static readonly MethodInfo Discover = typeof(ObjectTracker).GetMethod(
            nameof(ObjectTracker.Discover),
            Members.Instance
        );

        readonly bool isCopyOut;

        /// <summary>The objects' type, or null for statics.</summary>
        readonly Type owner;
        readonly DynamicMethod method;
        readonly ILGenerator code;
        readonly LocalBuilder subject;
        readonly LocalBuilder referenceCursor;
        readonly LocalBuilder dataCursor;
        readonly LocalBuilder reference;

        // How far the code has come since the cursors last moved.
        int referenceCount;
        int dataBytes;

        CopyEmitter(Type owner, Type delegateType)
        {
            isCopyOut = delegateType == typeof(CopyOut);
            this.owner = owner;
            Type[] parameters = Stubs.ParametersOf(delegateType.GetMethod("Invoke"));
            method = new DynamicMethod(delegateType.Name, null, parameters, typeof(Entity).Module, true);
            code = method.GetILGenerator();
            subject = code.DeclareLocal(owner == null || owner.IsValueType ? typeof(object) : owner);
            referenceCursor = code.DeclareLocal(typeof(object).MakeByRefType());
            dataCursor = code.DeclareLocal(typeof(IntPtr));
            reference = code.DeclareLocal(typeof(object));
        }

        /// <summary>For a class, a struct in a box, or with no owner for static fields.</summary>
        internal static CopyLayout LayoutOf(Type owner, FieldInfo[] fields) =>
            Generate(owner, (emitter, layout) => emitter.CopyObject(fields, layout));

        internal static CopyLayout LayoutOfArray(Type array) =>
            Generate(array, (emitter, layout) => emitter.CopyArray(layout));

        static CopyLayout Generate(Type owner, Action<CopyEmitter, CopyLayout> copyOne)
        {
            var layout = new CopyLayout();
            var outward = new CopyEmitter(owner, typeof(CopyOut));
            outward.LoopOut(() => copyOne(outward, layout));
            layout.CopyOut = (CopyOut)outward.method.CreateDelegate(typeof(CopyOut));

            var back = new CopyEmitter(owner, typeof(CopyBack));
            back.LoopBack(() => copyOne(back, layout));
            layout.CopyBack = (CopyBack)back.method.CreateDelegate(typeof(CopyBack));
            return layout;
        }

        void LoopOut(Action copyOne)
        {
            const short Objects = 1;
            const short First = 2;
            const short End = 3;
            const short References = 4;
            const short FirstReference = 5;
            const short Data = 6;

            code.Emit(OpCodes.Ldarg, References);
            code.Emit(OpCodes.Ldarg, FirstReference);
            SetCursors(Data);

            Label next = code.DefineLabel();
            code.MarkLabel(next);
            code.Emit(OpCodes.Ldarg, Objects);
            code.Emit(OpCodes.Ldarg, First);
            code.Emit(OpCodes.Ldelem_Ref);
            code.Emit(OpCodes.Dup);
            code.Emit(OpCodes.Stloc, subject);
            code.Emit(OpCodes.Stloc, reference);
            StoreIfDifferent(LoadReferencePlace, isFollowed: false);
            CopyAfterSubject(copyOne);

            code.Emit(OpCodes.Ldarg, First);
            Add(1);
            code.Emit(OpCodes.Dup);
            code.Emit(OpCodes.Starg, First);
            code.Emit(OpCodes.Ldarg, End);
            code.Emit(OpCodes.Blt, next);
            code.Emit(OpCodes.Ret);
        }

        void LoopBack(Action copyOne)
        {
            const short Count = 0;
            const short References = 1;
            const short Data = 2;

            code.Emit(OpCodes.Ldarg, References);
            code.Emit(OpCodes.Ldc_I4_0);
            SetCursors(Data);

            Label next = code.DefineLabel();
            code.MarkLabel(next);
            LoadReferencePlace();
            code.Emit(OpCodes.Ldind_Ref);
            code.Emit(OpCodes.Stloc, subject);
            CopyAfterSubject(copyOne);

            code.Emit(OpCodes.Ldarg, Count);
            Add(-1);
            code.Emit(OpCodes.Dup);
            code.Emit(OpCodes.Starg, Count);
            code.Emit(OpCodes.Brtrue, next);
            code.Emit(OpCodes.Ret);
        }

        /// <summary>The stack has the array of references, and an index into it.</summary>
        void SetCursors(short dataArgument)
        {
            code.Emit(OpCodes.Ldelema, typeof(object));
            code.Emit(OpCodes.Stloc, referenceCursor);
            code.Emit(OpCodes.Ldarg, dataArgument);
            code.Emit(OpCodes.Stloc, dataCursor);
        }

        void CopyAfterSubject(Action copyOne)
        {
            referenceCount = 1;
            MoveCursors();
            copyOne();
        }

        void CopyObject(FieldInfo[] fields, CopyLayout layout)
        {
            if (owner != null && owner.IsValueType)
            {
                CopyValue(owner, LoadContentsOfBox, canBeSet: true);
            }
            else
            {
                foreach (FieldInfo field in fields)
                    CopyValue(
                        field.FieldType,
                        () => LoadAddressOf(field),
                        !field.IsStatic || !field.IsInitOnly
                    );
            }
            MoveCursors(layout);
        }

        void LoadContentsOfBox()
        {
            code.Emit(OpCodes.Ldloc, subject);
            code.Emit(OpCodes.Unbox, owner);
        }

        void LoadAddressOf(FieldInfo field)
        {
            if (!field.IsStatic)
                code.Emit(OpCodes.Ldloc, subject);
            code.Emit(field.IsStatic ? OpCodes.Ldsflda : OpCodes.Ldflda, field);
        }

        /// <summary>An empty array is never tracked, so there is a first element.</summary>
        void CopyArray(CopyLayout layout)
        {
            layout.IsArray = true;
            Type element = Storage.TypeFor(owner.GetElementType());
            LocalBuilder place = code.DeclareLocal(element.MakeByRefType());
            LocalBuilder left = code.DeclareLocal(typeof(int));
            LoadFirstElementAndLength(element);
            code.Emit(OpCodes.Stloc, left);
            code.Emit(OpCodes.Stloc, place);

            int size = Storage.SizeOf(element);
            if (!Storage.HoldsReferences(element))
            {
                layout.DataBytes = size;
                CopyBlock(place, left, size);
                return;
            }

            Label next = code.DefineLabel();
            Label done = code.DefineLabel();
            code.MarkLabel(next);
            CopyValue(element, () => code.Emit(OpCodes.Ldloc, place), canBeSet: true);
            MoveCursors(layout);
            Advance(left, -1);
            code.Emit(OpCodes.Ldloc, left);
            code.Emit(OpCodes.Brfalse, done);
            Advance(place, size);
            code.Emit(OpCodes.Br, next);
            code.MarkLabel(done);
        }

        void LoadFirstElementAndLength(Type element)
        {
            code.Emit(OpCodes.Ldloc, subject);
            if (owner == owner.GetElementType().MakeArrayType())
            {
                code.Emit(OpCodes.Ldc_I4_0);
                code.Emit(OpCodes.Ldelema, element);
                code.Emit(OpCodes.Ldloc, subject);
                code.Emit(OpCodes.Ldlen);
                code.Emit(OpCodes.Conv_I4);
                return;
            }

            for (int dimension = 0; dimension < owner.GetArrayRank(); dimension++)
            {
                code.Emit(OpCodes.Ldloc, subject);
                code.Emit(OpCodes.Ldc_I4, dimension);
                code.Emit(OpCodes.Call, typeof(Array).GetMethod(nameof(Array.GetLowerBound)));
            }
            code.Emit(OpCodes.Call, owner.GetMethod("Address"));
            code.Emit(OpCodes.Ldloc, subject);
            code.Emit(OpCodes.Call, typeof(Array).GetProperty(nameof(Array.Length)).GetMethod);
        }

        void CopyBlock(LocalBuilder first, LocalBuilder length, int elementSize)
        {
            code.Emit(OpCodes.Ldloc, length);
            code.Emit(OpCodes.Ldc_I4, elementSize);
            code.Emit(OpCodes.Mul);
            code.Emit(OpCodes.Stloc, length);

            code.Emit(OpCodes.Ldloc, isCopyOut ? dataCursor : first);
            code.Emit(OpCodes.Ldloc, isCopyOut ? first : dataCursor);
            code.Emit(OpCodes.Ldloc, length);
            code.Emit(OpCodes.Cpblk);

            code.Emit(OpCodes.Ldloc, dataCursor);
            code.Emit(OpCodes.Ldloc, length);
            Add(CopyLayout.Alignment - 1);
            code.Emit(OpCodes.Ldc_I4, -CopyLayout.Alignment);
            code.Emit(OpCodes.And);
            code.Emit(OpCodes.Conv_I);
            code.Emit(OpCodes.Add);
            code.Emit(OpCodes.Stloc, dataCursor);
        }

        void CopyValue(Type declared, Action loadAddress, bool canBeSet)
        {
            Type type = Storage.TypeFor(declared);
            if (!type.IsValueType)
                CopyReference(type, loadAddress, canBeSet);
            else if (Storage.HoldsReferences(type))
                CopyParts(type, loadAddress, canBeSet);
            else if (canBeSet)
                CopyData(type, loadAddress);
        }

        void CopyParts(Type type, Action loadAddress, bool canBeSet)
        {
            FieldInfo[] fields = type.GetFields(Members.Instance);
            int repeats = (fields.Length == 1 ? InlineArray.Of(type, fields[0])?.Length : null) ?? 1;
            foreach (FieldInfo field in Array.FindAll(fields, Members.HasLoadableType))
            {
                for (int index = 0; index < repeats; index++)
                {
                    int offset = index == 0 ? 0 : index * Storage.SizeOf(field.FieldType);
                    Action loadPart = () =>
                    {
                        loadAddress();
                        code.Emit(OpCodes.Ldflda, field);
                        Add(offset);
                    };
                    CopyValue(field.FieldType, loadPart, canBeSet);
                }
            }
        }

        void CopyData(Type type, Action loadAddress)
        {
            int size = Storage.SizeOf(type);
            AlignData(Math.Min(size & -size, CopyLayout.Alignment));
            (isCopyOut ? LoadDataPlace : loadAddress)();
            (isCopyOut ? loadAddress : LoadDataPlace)();
            if (size > Storage.LargestOnStack)
            {
                code.Emit(OpCodes.Ldc_I4, size);
                code.Emit(OpCodes.Cpblk);
            }
            else
            {
                code.Emit(OpCodes.Ldobj, type);
                code.Emit(OpCodes.Stobj, type);
            }
            dataBytes += size;
        }

        void CopyReference(Type type, Action loadAddress, bool canBeSet)
        {
            if (isCopyOut || canBeSet)
            {
                (isCopyOut ? loadAddress : LoadReferencePlace)();
                code.Emit(OpCodes.Ldind_Ref);
                code.Emit(OpCodes.Stloc, reference);
                StoreIfDifferent(
                    isCopyOut ? LoadReferencePlace : loadAddress,
                    isFollowed: isCopyOut && type != typeof(string)
                );
            }
            referenceCount++;
        }

        void StoreIfDifferent(Action loadPlace, bool isFollowed)
        {
            Label done = code.DefineLabel();
            loadPlace();
            code.Emit(OpCodes.Ldind_Ref);
            code.Emit(OpCodes.Ldloc, reference);
            code.Emit(OpCodes.Beq, done);

            loadPlace();
            code.Emit(OpCodes.Ldloc, reference);
            code.Emit(OpCodes.Stind_Ref);
            if (isFollowed)
            {
                code.Emit(OpCodes.Ldarg_0);
                code.Emit(OpCodes.Ldloc, reference);
                code.Emit(OpCodes.Call, Discover);
            }
            code.MarkLabel(done);
        }

        void LoadReferencePlace()
        {
            code.Emit(OpCodes.Ldloc, referenceCursor);
            Add(referenceCount * IntPtr.Size);
        }

        void LoadDataPlace()
        {
            code.Emit(OpCodes.Ldloc, dataCursor);
            Add(dataBytes);
        }

        void AlignData(int alignment) => dataBytes = (dataBytes + alignment - 1) & -alignment;

        /// <summary>Moves both past what has been copied, and notes in a layout how far that is.</summary>
        void MoveCursors(CopyLayout layout = null)
        {
            AlignData(CopyLayout.Alignment);
            if (layout != null)
            {
                layout.ReferenceCount = referenceCount;
                layout.DataBytes = dataBytes;
            }
            Advance(referenceCursor, referenceCount * IntPtr.Size);
            Advance(dataCursor, dataBytes);
            referenceCount = 0;
            dataBytes = 0;
        }

        void Advance(LocalBuilder local, int amount)
        {
            code.Emit(OpCodes.Ldloc, local);
            Add(amount);
            code.Emit(OpCodes.Stloc, local);
        }

        void Add(int amount)
        {
            if (amount == 0)
                return;
            code.Emit(OpCodes.Ldc_I4, amount);
            code.Emit(OpCodes.Add);
        }
    }
}
