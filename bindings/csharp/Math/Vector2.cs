using System;
using System.Runtime.CompilerServices;
using Plait.Hosting;

namespace Plait
{
    /// <summary>Two floats: the engine's <c>vec2</c>.</summary>
    [Serializable]
    public struct Vector2 : IEquatable<Vector2>
    {
        public float X;
        public float Y;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Vector2(float x, float y)
        {
            X = x;
            Y = y;
        }

        public Vector2(float all)
            : this(all, all) { }

        public static Vector2 Zero => default(Vector2);
        public static Vector2 One => new Vector2(1);
        public static Vector2 UnitX => new Vector2(1, 0);
        public static Vector2 UnitY => new Vector2(0, 1);

        public float Length() => (float)Math.Sqrt(LengthSquared());

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public float LengthSquared() => X * X + Y * Y;

        /// <summary>The same direction with length 1. Zero stays zero.</summary>
        public Vector2 Normalized()
        {
            float length = Length();
            return length > 0 ? this / length : Zero;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static float Dot(Vector2 a, Vector2 b) => a.X * b.X + a.Y * b.Y;

        public static float Distance(Vector2 a, Vector2 b) => (a - b).Length();

        /// <summary><paramref name="a"/> at 0 and <paramref name="b"/> at 1; not clamped.</summary>
        public static Vector2 Lerp(Vector2 a, Vector2 b, float t) => a + (b - a) * t;

        public static Vector2 Min(Vector2 a, Vector2 b) =>
            new Vector2(Determinism.Min(a.X, b.X), Determinism.Min(a.Y, b.Y));

        public static Vector2 Max(Vector2 a, Vector2 b) =>
            new Vector2(Determinism.Max(a.X, b.X), Determinism.Max(a.Y, b.Y));

        public static Vector2 Clamp(Vector2 value, Vector2 min, Vector2 max) => Min(Max(value, min), max);

        /// <summary>
        /// Goes at most <paramref name="step"/> from <paramref name="from"/>, and never past the target.
        /// </summary>
        public static Vector2 MoveTowards(Vector2 from, Vector2 target, float step) =>
            Distance(from, target) <= step ? target : from + (target - from).Normalized() * step;

        /// <summary>Bounces off a surface whose <paramref name="normal"/> has length 1.</summary>
        public static Vector2 Reflect(Vector2 way, Vector2 normal) => way - normal * (2 * Dot(way, normal));

        /// <summary>In radians, from 0 to pi. It is 0 if either vector is zero.</summary>
        public static float Angle(Vector2 a, Vector2 b) =>
            Vector3.Angle(new Vector3(a, 0), new Vector3(b, 0));

        /// <summary>The same direction, with a length of at most <paramref name="most"/>.</summary>
        public Vector2 ClampLength(float most)
        {
            float limit = Math.Max(most, 0);
            float length = Length();
            return length > limit ? this * (limit / length) : this;
        }

        /// <summary>Turned from X toward Y.</summary>
        public Vector2 Rotated(float radians) =>
            this * (float)Determinism.Cos(radians) + new Vector2(-Y, X) * (float)Determinism.Sin(radians);

        public void Deconstruct(out float x, out float y)
        {
            x = X;
            y = Y;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator +(Vector2 a, Vector2 b) => new Vector2(a.X + b.X, a.Y + b.Y);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator -(Vector2 a, Vector2 b) => new Vector2(a.X - b.X, a.Y - b.Y);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator -(Vector2 a) => new Vector2(-a.X, -a.Y);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator *(Vector2 a, Vector2 b) => new Vector2(a.X * b.X, a.Y * b.Y);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator *(Vector2 a, float s) => new Vector2(a.X * s, a.Y * s);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator *(float s, Vector2 a) => new Vector2(a.X * s, a.Y * s);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator /(Vector2 a, Vector2 b) => new Vector2(a.X / b.X, a.Y / b.Y);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Vector2 operator /(Vector2 a, float s) => new Vector2(a.X / s, a.Y / s);

        public static bool operator ==(Vector2 a, Vector2 b) => a.X == b.X && a.Y == b.Y;

        public static bool operator !=(Vector2 a, Vector2 b) => !(a == b);

        public bool Equals(Vector2 v) => X.Equals(v.X) && Y.Equals(v.Y);

        public override bool Equals(object other) => other is Vector2 && Equals((Vector2)other);

        public override int GetHashCode() => X.GetHashCode() * 31 + Y.GetHashCode();

        public override string ToString() => FormattableString.Invariant($"({X}, {Y})");
    }
}
