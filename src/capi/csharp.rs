//! What only C# has.
