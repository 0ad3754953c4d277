using System;
using Plait;

// The camera. It runs after all else, when the hero has moved.
[ExecutionOrder(100)]
public class Follow : Entity
{
    static readonly Vector2 MiddleOfViewport = new Vector2(390, 300);

    [Range(16, 96), Tooltip("Pixels a metre")]
    public float zoom = 40;

    [Range(1, 20)]
    public float eagerness = 5;
    public Vector2 centre = new Vector2(8, 3);

    void OnLateUpdate()
    {
        foreach (var row in Query.With<Body>())
        {
            if (row.First.Layer != Layers.Hero)
                continue;
            var goal = new Vector2(row.First.Position.X + 2, centre.Y);
            centre += (goal - centre) * Math.Min(eagerness * Time.DeltaTime, 1);
        }

        Vector2 shift = MiddleOfViewport - new Vector2(centre.X, -centre.Y) * zoom;
        View.Matrix = new Matrix3(
            new Vector3(zoom, 0, 0),
            new Vector3(0, -zoom, 0),
            new Vector3(shift.X, shift.Y, 1)
        );
    }
}
