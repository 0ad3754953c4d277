namespace Plait
{
    /// <summary>A function of a script in another language, as C# receives it.</summary>
    public delegate object Function(params object[] arguments);
}
