using Plait.Hosting;

namespace Plait
{
    /// <summary>
    /// The functions of <c>System.Math</c> whose last bits depend on the machine. These give the same
    /// everywhere, and the same as Lua's and Snake's do in a deterministic game.
    /// </summary>
    public static class PortableMath
    {
        public static double Sin(double radians) => Of(MathFunction.Sin, radians);

        public static double Cos(double radians) => Of(MathFunction.Cos, radians);

        public static double Tan(double radians) => Of(MathFunction.Tan, radians);

        public static double Asin(double x) => Of(MathFunction.Asin, x);

        public static double Acos(double x) => Of(MathFunction.Acos, x);

        public static double Atan(double x) => Of(MathFunction.Atan, x);

        public static double Atan2(double y, double x) => Of(MathFunction.Atan2, y, x);

        public static double Sinh(double x) => Of(MathFunction.Sinh, x);

        public static double Cosh(double x) => Of(MathFunction.Cosh, x);

        public static double Tanh(double x) => Of(MathFunction.Tanh, x);

        public static double Exp(double x) => Of(MathFunction.Exp, x);

        /// <summary>The natural logarithm.</summary>
        public static double Log(double x) => Of(MathFunction.Log, x);

        public static double Log2(double x) => Of(MathFunction.Log2, x);

        public static double Log10(double x) => Of(MathFunction.Log10, x);

        public static double Pow(double x, double power) => Of(MathFunction.Pow, x, power);

        public static double Cbrt(double x) => Of(MathFunction.Cbrt, x);

        static double Of(MathFunction function, double first, double second = 0) =>
            AnyThreadServices.Calculate(function, first, second);
    }
}
