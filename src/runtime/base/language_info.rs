//! The facts about a language that the runtime needs before that language has started, or if it never does.

#[derive(Clone, Copy)]
pub struct LanguageInfo {
    pub name: &'static str,
    /// The extensions, in lower case, of the files that are decoded as text.
    pub text_extensions: &'static [&'static str],
    pub binary_extensions: &'static [&'static str],
    pub packaging: Packaging,
    /// What divides a script's name into parts. The engine may name a script by its last part alone.
    pub name_separators: &'static [char],
    /// Whether loading a file runs it, so that a folder leaves its libraries until a script asks for one.
    pub has_modules: bool,
    /// Set if an IDE builds the language's files beside them.
    pub project: Option<ProjectLayout>,
    pub snapshots: SnapshotMethod,
}

/// How a language's files make up units, each of which is accepted or rejected whole.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packaging {
    /// Each file is a unit, and is the script of the same name.
    EachFile,
    /// All the files are one unit. A script is known by its name, whichever file it moves to, and its code stays
    /// loaded for as long as the rest does.
    AllFiles,
}

/// How a language makes a snapshot, which decides what a restore does to its holds on functions and the engine's objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SnapshotMethod {
    /// Its heap comes back bit for bit, garbage included. So its holds are put back as they were, too.
    CopyHeap,
    /// It keeps its live objects, and writes their contents back. Its collector goes on letting go of the others, so its
    /// holds are left alone.
    KeepObjects,
}

/// Where an IDE puts what it builds. Loading a folder passes those places over, since they hold copies.
#[derive(Clone, Copy)]
pub struct ProjectLayout {
    /// The extension of a project file.
    pub extension: &'static str,
    /// The names of the output folders that lie beside a project file.
    pub output_folders: &'static [&'static str],
}

impl LanguageInfo {
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.text_extensions.iter().chain(self.binary_extensions).copied()
    }
}
