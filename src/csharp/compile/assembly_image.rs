//! An assembly in memory, and reading one from disk.

use crate::csharp::ecma::is_assembly;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct AssemblyImage {
    pub code: Vec<u8>,
    /// A portable PDB, an `.mdb` or empty.
    pub symbols: Vec<u8>,
}

impl AssemblyImage {
    /// Gives `None` unless the file is a whole assembly.
    pub fn read(path: &Path) -> Option<Self> {
        let code = fs::read(path).ok().filter(|code| is_assembly(code))?;
        let symbols = symbol_files(path).iter().find_map(|file| fs::read(file).ok());
        Some(Self { code, symbols: symbols.unwrap_or_default() })
    }
}

/// Where an assembly's symbols may be, the best first.
pub fn symbol_files(assembly: &Path) -> [PathBuf; 2] {
    [assembly.with_extension("pdb"), assembly.with_added_extension("mdb")]
}
