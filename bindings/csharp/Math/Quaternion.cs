using System;
using Plait.Hosting;

namespace Plait
{
    /// <summary>A rotation: the engine's <c>quat</c>. Angles are in radians.</summary>
    [Serializable]
    public struct Quaternion : IEquatable<Quaternion>
    {
        public float X;
        public float Y;
        public float Z;
        public float W;

        public Quaternion(float x, float y, float z, float w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }

        Quaternion(Vector4 v)
            : this(v.X, v.Y, v.Z, v.W) { }

        public static Quaternion Identity => new Quaternion(0, 0, 0, 1);

        Vector3 Axis => new Vector3(X, Y, Z);
        Vector4 Parts => new Vector4(X, Y, Z, W);

        public static Quaternion FromAxisAngle(Vector3 axis, float angle) =>
            new Quaternion(
                new Vector4(
                    axis.Normalized() * (float)Determinism.Sin(angle / 2),
                    (float)Determinism.Cos(angle / 2)
                )
            );

        /// <summary>Turns about X, then about Y, then about Z.</summary>
        public static Quaternion FromEuler(Vector3 angles) =>
            FromAxisAngle(Vector3.UnitZ, angles.Z)
            * FromAxisAngle(Vector3.UnitY, angles.Y)
            * FromAxisAngle(Vector3.UnitX, angles.X);

        /// <summary>The shortest rotation that takes one direction to another.</summary>
        public static Quaternion FromTo(Vector3 from, Vector3 to)
        {
            const float NearlyZero = 1e-6f;
            const float NearlyParallel = 0.9f;
            from = from.Normalized();
            to = to.Normalized();

            var parts = new Vector4(Vector3.Cross(from, to), 1 + Vector3.Dot(from, to));
            if (parts.W < NearlyZero)
            {
                // The directions are opposite, so any axis at a right angle to them will do.
                bool isAlongX = Math.Abs(from.X) > NearlyParallel;
                parts = new Vector4(Vector3.Cross(from, isAlongX ? Vector3.UnitY : Vector3.UnitX), 0);
            }
            return new Quaternion(parts).Normalized();
        }

        public float Length() => Parts.Length();

        public float LengthSquared() => Parts.LengthSquared();

        public void Deconstruct(out float x, out float y, out float z, out float w) =>
            Parts.Deconstruct(out x, out y, out z, out w);

        /// <summary>The same rotation with length 1. Zero becomes the identity.</summary>
        public Quaternion Normalized() => Length() > 0 ? new Quaternion(Parts.Normalized()) : Identity;

        public Quaternion Inverse() => new Quaternion(new Vector4(-Axis, W) / Parts.LengthSquared());

        public static float Dot(Quaternion a, Quaternion b) => Vector4.Dot(a.Parts, b.Parts);

        /// <summary>
        /// Turns from <paramref name="a"/> to <paramref name="b"/> the short way, at an even speed.
        /// </summary>
        public static Quaternion Slerp(Quaternion a, Quaternion b, float t)
        {
            float cosine = Dot(a, b);
            Vector4 from = a.Parts;
            Vector4 to = cosine < 0 ? -b.Parts : b.Parts;
            double angle = Determinism.Acos(Math.Min(Math.Abs(cosine), 1));

            // The sines vanish when the two nearly agree, and a straight line is as good there.
            const double TinyAngle = 1e-3;
            if (angle < TinyAngle)
                return new Quaternion(Vector4.Lerp(from, to, t)).Normalized();

            Vector4 blend =
                from * (float)Determinism.Sin((1 - t) * angle) + to * (float)Determinism.Sin(t * angle);
            return new Quaternion(blend).Normalized();
        }

        /// <summary>The rotation <paramref name="b"/> followed by <paramref name="a"/>.</summary>
        public static Quaternion operator *(Quaternion a, Quaternion b) =>
            new Quaternion(
                new Vector4(
                    b.Axis * a.W + a.Axis * b.W + Vector3.Cross(a.Axis, b.Axis),
                    a.W * b.W - Vector3.Dot(a.Axis, b.Axis)
                )
            );

        public static Vector3 operator *(Quaternion rotation, Vector3 point)
        {
            Vector3 twice = Vector3.Cross(rotation.Axis, point) * 2;
            return point + twice * rotation.W + Vector3.Cross(rotation.Axis, twice);
        }

        public static Quaternion operator +(Quaternion a, Quaternion b) => new Quaternion(a.Parts + b.Parts);

        public static Quaternion operator -(Quaternion a, Quaternion b) => new Quaternion(a.Parts - b.Parts);

        public static Quaternion operator -(Quaternion a) => new Quaternion(-a.Parts);

        public static Quaternion operator *(Quaternion a, float s) => new Quaternion(a.Parts * s);

        public static Quaternion operator *(float s, Quaternion a) => new Quaternion(a.Parts * s);

        /// <summary>Part by part. To undo a rotation, multiply by its <see cref="Inverse"/>.</summary>
        public static Quaternion operator /(Quaternion a, Quaternion b) => new Quaternion(a.Parts / b.Parts);

        public static Quaternion operator /(Quaternion a, float s) => new Quaternion(a.Parts / s);

        public static bool operator ==(Quaternion a, Quaternion b) => a.Parts == b.Parts;

        public static bool operator !=(Quaternion a, Quaternion b) => !(a == b);

        public bool Equals(Quaternion other) => Parts.Equals(other.Parts);

        public override bool Equals(object other) => other is Quaternion && Equals((Quaternion)other);

        public override int GetHashCode() => Parts.GetHashCode();

        public override string ToString() => Parts.ToString();
    }
}
