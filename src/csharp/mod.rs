//! C# scripts.
