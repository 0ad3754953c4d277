using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// What Plait's own C# does differently in a deterministic game, so that it gives the same results on
    /// every machine and on both runtimes.
    /// </summary>
    static unsafe class Determinism
    {
        static List<Type> classes;

        /// <summary>A tool may use the maths types with no runtime behind them.</summary>
        internal static bool IsOn => Engine.Shared != null && Engine.Shared->IsDeterministic;

        internal static double Sin(double radians) => IsOn ? PortableMath.Sin(radians) : Math.Sin(radians);

        internal static double Cos(double radians) => IsOn ? PortableMath.Cos(radians) : Math.Cos(radians);

        internal static double Acos(double x) => IsOn ? PortableMath.Acos(x) : Math.Acos(x);

        /// <summary>Of two zeros, .NET gives the negative one and Mono the second.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static float Min(float a, float b) => a == 0 && b == 0 && IsOn ? -(-a - b) : Math.Min(a, b);

        /// <summary>The same for the positive one.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal static float Max(float a, float b) => a == 0 && b == 0 && IsOn ? a + b : Math.Max(a, b);

        /// <summary>
        /// Lists the game's classes that have static constructors, by name. Mono and .NET would run them at
        /// different times, and a restore cannot undo one, so they all run as the code is loaded.
        /// </summary>
        internal static int ListClasses()
        {
            classes = Assemblies.Types.FindAll(type =>
                !type.ContainsGenericParameters
                && !Members.IsGenerated(type)
                && !Initializers.IsThirdParty(type.Assembly)
                && type.TypeInitializer != null
            );
            classes.Sort((a, b) => string.CompareOrdinal(a.FullName, b.FullName));
            return classes.Count;
        }

        internal static void InitializeClass(int index) =>
            RuntimeHelpers.RunClassConstructor(classes[index].TypeHandle);
    }
}
