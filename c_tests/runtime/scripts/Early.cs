using Plait;

[ExecutionOrder(-10)]
public class Early : Entity
{
    void OnCreate() => Test.Note(ID, "early create");

    void OnDraw() => Test.Note(ID, "early draw");
}
