static class Program
{
    static void Main() => System.Environment.Exit(7);
}
