//! Warns of the calls that break the rules of a deterministic game. `managed/Weaver/Rollback` finds them.

use super::inputs::BuildInputs;
use super::sources::CompiledSources;
use super::weaver::WeaveSettings;
use crate::runtime::{Error, Result};

impl BuildInputs {
    /// There are none unless they are wanted.
    pub(super) fn determinism_warnings(&self, compiled: &CompiledSources, bindings: &[u8]) -> Vec<Error> {
        if !self.options.warns_of_nondeterminism {
            return Vec::new();
        }
        let weaving = WeaveSettings {
            clr: self.clr,
            references: self.references(bindings, &compiled.neighbours),
            folders: &self.folders,
            guarded_by: None,
            is_for_debugging: false,
        };

        let mut warnings = Vec::new();
        for library in &self.libraries {
            warnings
                .extend(self.placed(weaving.check_determinism(&library.image, &[]), &library.source.path));
        }
        if let Some(first) = self.sources.first() {
            warnings.extend(
                self.placed(weaving.check_determinism(&compiled.image, &self.documents), &first.path),
            );
        }
        warnings
    }

    /// Gives the warnings about one assembly the engine's paths. One that has no source is about `file`.
    fn placed(&self, found: Result<Vec<Error>>, file: &str) -> Vec<Error> {
        let mut warnings =
            found.unwrap_or_else(|error| vec![error.about("cannot check whether it is deterministic")]);
        for warning in &mut warnings {
            if let Some(document) = self.documents.iter().find(|document| document.full_path == warning.file)
            {
                warning.file.clone_from(&document.source.path);
            } else if warning.file.is_empty() {
                warning.file = file.to_owned();
            }
        }
        warnings
    }
}
