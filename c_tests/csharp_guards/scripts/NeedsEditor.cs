public class Gizmo : Plait.Entity
{
    public Editor.Detail detail;
}
