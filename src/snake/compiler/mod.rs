//! Source to assembly.
