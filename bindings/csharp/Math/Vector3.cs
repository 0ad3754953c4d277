using System;
using System.Runtime.CompilerServices;
using Plait.Hosting;

namespace Plait
{
    /// <summary>Three floats: the engine's <c>vec3</c>.</summary>
    [Serializable]
    public struct Vector3 : IEquatable<Vector3>
    {
        public float X;
        public float Y;
        public float Z;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Vector3(float x, float y, float z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public Vector3(float all)
            : this(all, all, all) { }

        public Vector3(Vector2 xy, float z)
            : this(xy.X, xy.Y, z) { }

        public static Vector3 Zero => default(Vector3);
        public static Vector3 One => new Vector3(1);
        public static Vector3 UnitX => new Vector3(1, 0, 0);
        public static Vector3 UnitY => new Vector3(0, 1, 0);
        public static Vector3 UnitZ => new Vector3(0, 0, 1);

        public Vector2 XY => new Vector2(X, Y);

        public float Length() => (float)Math.Sqrt(LengthSquared());

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public float LengthSquared() => X * X + Y * Y + Z * Z;

        /// <summary>The same direction with length 1. Zero stays zero.</summary>
        public Vector3 Normalized()
        {
            float length = Length();
            return length > 0 ? this / length : Zero;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static float Dot(Vector3 a, Vector3 b) => a.X * b.X + a.Y * b.Y + a.Z * b.Z;

        public static float Distance(Vector3 a, Vector3 b) => (a - b).Length();

        /// <summary><paramref name="a"/> at 0 and <paramref name="b"/> at 1; not clamped.</summary>
        public static Vector3 Lerp(Vector3 a, Vector3 b, float t) => a + (b - a) * t;

        public static Vector3 Min(Vector3 a, Vector3 b) =>
            new Vector3(Determinism.Min(a.X, b.X), Determinism.Min(a.Y, b.Y), Determinism.Min(a.Z, b.Z));

        public static Vector3 Max(Vector3 a, Vector3 b) =>
            new Vector3(Determinism.Max(a.X, b.X), Determinism.Max(a.Y, b.Y), Determinism.Max(a.Z, b.Z));

        public static Vector3 Clamp(Vector3 value, Vector3 min, Vector3 max) => Min(Max(value, min), max);

        /// <summary>
        /// Goes at most <paramref name="step"/> from <paramref name="from"/>, and never past the target.
        /// </summary>
        public static Vector3 MoveTowards(Vector3 from, Vector3 target, float step) =>
            Distance(from, target) <= step ? target : from + (target - from).Normalized() * step;

        /// <summary>Bounces off a surface whose <paramref name="normal"/> has length 1.</summary>
        public static Vector3 Reflect(Vector3 way, Vector3 normal) => way - normal * (2 * Dot(way, normal));

        public static Vector3 Cross(Vector3 a, Vector3 b) =>
            new Vector3(a.Y * b.Z - a.Z * b.Y, a.Z * b.X - a.X * b.Z, a.X * b.Y - a.Y * b.X);

        /// <summary>In radians, from 0 to pi. It is 0 if either vector is zero.</summary>
        public static float Angle(Vector3 a, Vector3 b) =>
            Vector4.Angle(new Vector4(a, 0), new Vector4(b, 0));

        /// <summary>The same direction, with a length of at most <paramref name="most"/>.</summary>
        public Vector3 ClampLength(float most)
        {
            float limit = Math.Max(most, 0);
            float length = Length();
            return length > limit ? this * (limit / length) : this;
        }

        public void Deconstruct(out float x, out float y, out float z)
        {
            x = X;
            y = Y;
            z = Z;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator +(Vector3 a, Vector3 b) =>
            new Vector3(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator -(Vector3 a, Vector3 b) =>
            new Vector3(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator -(Vector3 a) => new Vector3(-a.X, -a.Y, -a.Z);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator *(Vector3 a, Vector3 b) =>
            new Vector3(a.X * b.X, a.Y * b.Y, a.Z * b.Z);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator *(Vector3 a, float s) => new Vector3(a.X * s, a.Y * s, a.Z * s);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator *(float s, Vector3 a) => new Vector3(a.X * s, a.Y * s, a.Z * s);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator /(Vector3 a, Vector3 b) =>
            new Vector3(a.X / b.X, a.Y / b.Y, a.Z / b.Z);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector3 operator /(Vector3 a, float s) => new Vector3(a.X / s, a.Y / s, a.Z / s);

        public static bool operator ==(Vector3 a, Vector3 b) => a.X == b.X && a.Y == b.Y && a.Z == b.Z;

        public static bool operator !=(Vector3 a, Vector3 b) => !(a == b);

        public bool Equals(Vector3 v) => X.Equals(v.X) && Y.Equals(v.Y) && Z.Equals(v.Z);

        public override bool Equals(object other) => other is Vector3 && Equals((Vector3)other);

        public override int GetHashCode() => (X.GetHashCode() * 31 + Y.GetHashCode()) * 31 + Z.GetHashCode();

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }
}
