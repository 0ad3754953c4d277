namespace Plait.Hosting
{
    /// <summary>
    /// The kinds of C#'s nodes in a saved world. This is a stored format: nothing may change in it.
    /// <para>
    /// An object or a struct is a node whose kind is <c>csharp:</c> and the name that
    /// <see cref="TypeCatalog"/> has for its type. Its <see cref="Shape"/> says what is in the node. The
    /// other kinds are these. An entry whose key begins with <c>$</c> is left out if it is nil or false.
    /// </para>
    /// </summary>
    static class Kinds
    {
        internal const string Prefix = "csharp:";

        /// <summary>
        /// The shared state. It has a <see cref="Class"/> by the name of each class whose statics have
        /// changed, and <c>$awaits</c>.
        /// </summary>
        internal const string Statics = Prefix + "$statics";

        /// <summary>The static fields of a class by name, but for those that hold their defaults.</summary>
        internal const string Class = Prefix + "$class";

        /// <summary>
        /// An object that a static field still holds as its initializer made it. The items are the names of
        /// the class, of the field, and of each step from there.
        /// </summary>
        internal const string Constant = Prefix + "$constant";

        /// <summary>The defaults of a script's fields by name, for those that are constants.</summary>
        internal const string Defaults = Prefix + "$defaults";

        /// <summary>
        /// Its items are its iterators, the innermost last. It has <c>$name</c>, <c>$main</c> and
        /// <c>$awaits</c>. One that has yet to make its first call has <c>$calls</c>, which is a delegate or
        /// a <see cref="Method"/>, and <c>$arguments</c>.
        /// </summary>
        internal const string Coroutine = Prefix + "$coroutine";

        /// <summary>A delegate that the runtime holds: <c>$delegate</c> and <c>$listens</c>.</summary>
        internal const string Function = Prefix + "$function";

        /// <summary>A static method, as <see cref="MethodNames"/> writes it.</summary>
        internal const string Method = Prefix + "$method";

        /// <summary>See <see cref="EnumeratorShape"/>.</summary>
        internal const string Enumerator = Prefix + "$enumerator";

        /// <summary>Some numbers or names, as its items.</summary>
        internal const string List = Prefix + "$list";
    }
}
