// The corpus is compiled against this assembly, and runs without it.
namespace Unshipped
{
    public enum Detail : byte
    {
        Low,
        High,
    }

    public enum Mask : long
    {
        Far = 1L << 40,
    }

    public struct Area
    {
        public int Width;
    }

    public interface IInspectable { }

    public class Window { }

    public class NoteAttribute : System.Attribute
    {
        public NoteAttribute(Detail detail) { }
    }
}
