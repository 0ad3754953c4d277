//! Snake assembly.
