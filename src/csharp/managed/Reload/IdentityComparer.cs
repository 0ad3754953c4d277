using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Plait.Hosting
{
    /// <summary>
    /// Compares objects by reference, so that no script's <c>Equals</c> or <c>GetHashCode</c> runs.
    /// </summary>
    sealed class IdentityComparer : IEqualityComparer<object>
    {
        public new bool Equals(object a, object b) => a == b;

        public int GetHashCode(object value) => RuntimeHelpers.GetHashCode(value);
    }
}
