using Plait;

/// <summary>A script with members that only an editor uses.</summary>
[Editor.Foldout]
public class Lamp : Entity
{
    [Editor.Foldout]
    public int turns;

    [Editor.Foldout]
    public int Brightness { get; set; }

    [Editor.Foldout]
    void OnUpdate()
    {
        turns++;
        Lamps.Updates++;
    }

    public void Preview(Editor.Window window, Editor.Detail detail = Editor.Detail.High) { }
}

public static class Lamps
{
    [Editor.Foldout]
    public static int Updates;

    public static int CountUpdates() => Updates;

    public static void Inspect(Editor.Window window) { }

    public static string Reach()
    {
        return new Editor.Window().ToString();
    }
}

public static class LampTools
{
    public static Editor.Window Open;
}

public class LampWindow : Editor.Window
{
    void OnDestroy() { }
}
