using Plait;

// An engine's own core assembly, over bindings in its own namespace.
namespace Hazel
{
    public class Actor : Entity
    {
        Body body;

        public Vector3 Position
        {
            get { return (body ?? (body = GetComponent<Body>())).Position; }
            set { (body ?? (body = GetComponent<Body>())).Position = value; }
        }
    }

    public class HeavyBody : Body
    {
        public double Weight => 10 * Mass;
    }
}
