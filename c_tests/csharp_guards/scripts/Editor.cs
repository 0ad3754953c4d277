// An assembly that WithEditor.cs is compiled against, and that is not shipped with it.
namespace Editor
{
    public enum Detail
    {
        Low,
        High,
    }

    public class Window { }

    public class FoldoutAttribute : System.Attribute { }
}
