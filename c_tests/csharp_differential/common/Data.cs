using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

partial class Programs
{
    [Program]
    void ConstantArrays()
    {
        ShowAll(new byte[] { 1, 2, 3, 4, 5 });
        ShowAll(new[] { 0.5, 1.5, 2.5 });
        ShowAll(new short[] { -1, 2, -3, 4, -5, 6, -7 });
        ShowAll(new[] { 1L << 40, 2, 3, Pass(4) });
        ShowAll(
            new[,]
            {
                { 1, 2, 3 },
                { 4, 5, 6 },
            }
        );
        ShowAll("a,b;c:d".Split(',', ';', ':'));
        var large = new int[Pass(50000)][];
        large[49999] = new int[Pass(2)];
        Show(large.Length + " " + large[49999].Length);
    }

    [Program]
    void LocalConstants()
    {
        const int[] noArray = null;
        const int[,] noGrid = null;
        const Func<int> noFunction = null;
        const string noText = null,
            empty = "",
            odd = "\u00ff";
        const object nothing = null;
        const decimal price = -1.25m;
        const DayOfWeek day = DayOfWeek.Friday;
        Show(
            ""
                + noArray
                + noGrid
                + noFunction
                + noText
                + empty
                + (int)odd[0]
                + nothing
                + price
                + day
                + Pass(1)
        );
        Show(NullOf<string>() ?? NoNames?.ToString());
    }

    const string[] NoNames = null;

    static T NullOf<T>()
        where T : class
    {
        const T[] none = null;
        return none?.First();
    }

    [Program]
    void Metadata()
    {
        MethodInfo method = typeof(Programs).GetMethod(
            "Annotated",
            BindingFlags.Static | BindingFlags.NonPublic
        );
        var tag = method.GetCustomAttribute<TagAttribute>();
        Show(tag.Type.Name + " " + tag.Day + " " + string.Join("+", tag.Values));
        ShowAll(method.GetParameters().Select(parameter => parameter.Name + "=" + parameter.DefaultValue));
        Show(Annotated() + Pass(1));
    }

    class TagAttribute : Attribute
    {
        internal readonly Type Type;
        internal readonly object[] Values;

        public TagAttribute(Type type, params object[] values)
        {
            Type = type;
            Values = values;
        }

        public DayOfWeek Day { get; set; }
    }

    [Tag(typeof(Programs), 1, "two", DayOfWeek.Monday, Day = DayOfWeek.Sunday)]
    static string Annotated(
        DayOfWeek day = DayOfWeek.Friday,
        long? limit = 5,
        string text = null,
        decimal price = 1.5m
    ) => "" + day + limit + text + price;

    [Program]
    void Pointers()
    {
        Show(SumOnStack(Pass(300)) + " " + SumPinned(new[] { 1, 2, Pass(3) }, "ab"));
        var cells = new[] { 1, 2, 3 };
        Largest(cells) = Pass(9);
        ShowAll(cells);
    }

    unsafe struct Buffer
    {
        internal fixed short Cells[5];
    }

    static unsafe int SumOnStack(int count)
    {
        int* cells = stackalloc int[count];
        for (int i = 0; i < count; i++)
            cells[i] = i;
        Buffer buffer;
        buffer.Cells[4] = (short)sizeof(Buffer);
        int sum = buffer.Cells[4];
        for (int* cell = cells; cell < cells + count; cell++)
            sum += *cell;
        return sum;
    }

    static unsafe int SumPinned(int[] numbers, string text)
    {
        fixed (int* first = numbers)
        fixed (char* letters = text)
        {
            return first[0] + first[2] + letters[1];
        }
    }

    static ref int Largest(int[] cells)
    {
        int best = 0;
        for (int i = 1; i < cells.Length; i++)
            if (cells[i] > cells[best])
                best = i;
        return ref cells[best];
    }

    [Program]
    void NativeCalls()
    {
        Show(Absolute(Pass(-4)) + " " + strlen("four"));
        Show(close(Pass(-1)) + " " + Marshal.GetLastWin32Error());
    }

    [DllImport("libc", EntryPoint = "abs")]
    static extern int Absolute(int number);

    [DllImport("libc")]
    static extern IntPtr strlen([MarshalAs(UnmanagedType.LPStr)] string text);

    [DllImport("libc", SetLastError = true)]
    static extern int close(int descriptor);

    [Program]
    void UnshippedReference()
    {
        Show(Noise.At(Pass(2)));
        ShowFailure(() => Noise.Reach());
    }
}

/// <summary>A library of which only an editor uses the most.</summary>
static class Noise
{
    [Unshipped.Note(Unshipped.Detail.High)]
    static int scale = 3;

    internal static int At(int x) => x * scale;

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    internal static object Reach() => new Unshipped.Window();

    internal static void Draw(
        Unshipped.Detail detail = Unshipped.Detail.High,
        Unshipped.Mask? mask = Unshipped.Mask.Far
    ) { }
}

class NoiseWindow : Unshipped.Window
{
    internal const Unshipped.Mask Everything = Unshipped.Mask.Far;

    internal class Options
    {
        internal static int Zoom = 1;
    }
}

class NoiseInspector : Unshipped.IInspectable { }

class NoiseSelection
{
    internal Unshipped.Area Area = default(Unshipped.Area);
}
