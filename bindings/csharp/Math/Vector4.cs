using System;
using System.Runtime.CompilerServices;
using Plait.Hosting;

namespace Plait
{
    /// <summary>Four floats: the engine's <c>vec4</c>.</summary>
    [Serializable]
    public struct Vector4 : IEquatable<Vector4>
    {
        public float X;
        public float Y;
        public float Z;
        public float W;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Vector4(float x, float y, float z, float w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }

        public Vector4(float all)
            : this(all, all, all, all) { }

        public Vector4(Vector3 xyz, float w)
            : this(xyz.X, xyz.Y, xyz.Z, w) { }

        public static Vector4 Zero => default(Vector4);
        public static Vector4 One => new Vector4(1);
        public static Vector4 UnitX => new Vector4(1, 0, 0, 0);
        public static Vector4 UnitY => new Vector4(0, 1, 0, 0);
        public static Vector4 UnitZ => new Vector4(0, 0, 1, 0);
        public static Vector4 UnitW => new Vector4(0, 0, 0, 1);

        public Vector3 XYZ => new Vector3(X, Y, Z);

        public float Length() => (float)Math.Sqrt(LengthSquared());

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public float LengthSquared() => X * X + Y * Y + Z * Z + W * W;

        /// <summary>The same direction with length 1. Zero stays zero.</summary>
        public Vector4 Normalized()
        {
            float length = Length();
            return length > 0 ? this / length : Zero;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static float Dot(Vector4 a, Vector4 b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z + a.W * b.W;

        public static float Distance(Vector4 a, Vector4 b) => (a - b).Length();

        /// <summary><paramref name="a"/> at 0 and <paramref name="b"/> at 1; not clamped.</summary>
        public static Vector4 Lerp(Vector4 a, Vector4 b, float t) => a + (b - a) * t;

        public static Vector4 Min(Vector4 a, Vector4 b) =>
            new Vector4(
                Determinism.Min(a.X, b.X),
                Determinism.Min(a.Y, b.Y),
                Determinism.Min(a.Z, b.Z),
                Determinism.Min(a.W, b.W)
            );

        public static Vector4 Max(Vector4 a, Vector4 b) =>
            new Vector4(
                Determinism.Max(a.X, b.X),
                Determinism.Max(a.Y, b.Y),
                Determinism.Max(a.Z, b.Z),
                Determinism.Max(a.W, b.W)
            );

        public static Vector4 Clamp(Vector4 value, Vector4 min, Vector4 max) => Min(Max(value, min), max);

        /// <summary>
        /// Goes at most <paramref name="step"/> from <paramref name="from"/>, and never past the target.
        /// </summary>
        public static Vector4 MoveTowards(Vector4 from, Vector4 target, float step) =>
            Distance(from, target) <= step ? target : from + (target - from).Normalized() * step;

        /// <summary>Bounces off a surface whose <paramref name="normal"/> has length 1.</summary>
        public static Vector4 Reflect(Vector4 way, Vector4 normal) => way - normal * (2 * Dot(way, normal));

        /// <summary>In radians, from 0 to pi. It is 0 if either vector is zero.</summary>
        public static float Angle(Vector4 a, Vector4 b)
        {
            double lengths = Math.Sqrt(PreciseDot(a, a)) * Math.Sqrt(PreciseDot(b, b));
            return lengths > 0
                ? (float)Determinism.Acos(Math.Max(-1, Math.Min(1, PreciseDot(a, b) / lengths)))
                : 0;
        }

        // The cosine of a small angle is so near 1 that a float would lose it.
        static double PreciseDot(Vector4 a, Vector4 b) =>
            (double)a.X * b.X + (double)a.Y * b.Y + (double)a.Z * b.Z + (double)a.W * b.W;

        /// <summary>The same direction, with a length of at most <paramref name="most"/>.</summary>
        public Vector4 ClampLength(float most)
        {
            float limit = Math.Max(most, 0);
            float length = Length();
            return length > limit ? this * (limit / length) : this;
        }

        public void Deconstruct(out float x, out float y, out float z, out float w)
        {
            x = X;
            y = Y;
            z = Z;
            w = W;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator +(Vector4 a, Vector4 b) =>
            new Vector4(a.X + b.X, a.Y + b.Y, a.Z + b.Z, a.W + b.W);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator -(Vector4 a, Vector4 b) =>
            new Vector4(a.X - b.X, a.Y - b.Y, a.Z - b.Z, a.W - b.W);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator -(Vector4 a) => new Vector4(-a.X, -a.Y, -a.Z, -a.W);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator *(Vector4 a, Vector4 b) =>
            new Vector4(a.X * b.X, a.Y * b.Y, a.Z * b.Z, a.W * b.W);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator *(Vector4 a, float s) =>
            new Vector4(a.X * s, a.Y * s, a.Z * s, a.W * s);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator *(float s, Vector4 a) =>
            new Vector4(a.X * s, a.Y * s, a.Z * s, a.W * s);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator /(Vector4 a, Vector4 b) =>
            new Vector4(a.X / b.X, a.Y / b.Y, a.Z / b.Z, a.W / b.W);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector4 operator /(Vector4 a, float s) =>
            new Vector4(a.X / s, a.Y / s, a.Z / s, a.W / s);

        public static bool operator ==(Vector4 a, Vector4 b) =>
            a.X == b.X && a.Y == b.Y && a.Z == b.Z && a.W == b.W;

        public static bool operator !=(Vector4 a, Vector4 b) => !(a == b);

        public bool Equals(Vector4 v) => X.Equals(v.X) && Y.Equals(v.Y) && Z.Equals(v.Z) && W.Equals(v.W);

        public override bool Equals(object other) => other is Vector4 && Equals((Vector4)other);

        public override int GetHashCode() =>
            ((X.GetHashCode() * 31 + Y.GetHashCode()) * 31 + Z.GetHashCode()) * 31 + W.GetHashCode();

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z}, {W})");
    }
}
