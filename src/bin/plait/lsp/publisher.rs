//! Gets files checked, and sends their errors and warnings: first those of the file that has been edited, then those of the
//! other open files, and then the rest. It works in short steps, so that the next keystroke need not wait.

use super::positions::Lines;
use super::transport;
use super::workspace::Workspace;
use crate::ide::Problem;
use gen_lsp_types::{Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams, Range, Uri};
use lsp_server::Notification;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Done,
    OpenFiles,
    AllFiles,
}

#[derive(Default)]
pub struct Publisher {
    /// The files that get a message even if their problems are the same as before.
    edited: BTreeSet<PathBuf>,
    stage: Stage,
    /// What the editor has, for each file that has any.
    published: BTreeMap<PathBuf, (Uri, Vec<Diagnostic>)>,
}

impl Publisher {
    /// Anything may have changed.
    pub fn restart(&mut self) {
        self.stage = Stage::OpenFiles;
    }

    pub fn note_edit(&mut self, path: PathBuf) {
        self.edited.insert(path);
        self.restart();
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done)
    }

    pub fn step(&mut self, workspace: &mut Workspace) {
        // It is done unless it says otherwise, so a panic is not met again for ever.
        let (stage, edited) = (std::mem::take(&mut self.stage), std::mem::take(&mut self.edited));
        workspace.update();
        self.stage = match stage {
            _ if !edited.is_empty() => {
                for path in &edited {
                    workspace.check_for(path);
                }
                self.publish(workspace, |path| edited.contains(path), &edited);
                Stage::OpenFiles
            }
            Stage::OpenFiles => {
                let open: BTreeSet<_> =
                    workspace.documents.scripts().map(|(path, _)| path.to_owned()).collect();
                if open.iter().any(|path| workspace.check_for(path)) {
                    Stage::OpenFiles
                } else {
                    self.publish(workspace, |path| open.contains(path), &edited);
                    Stage::AllFiles
                }
            }
            Stage::AllFiles if workspace.check_next() => Stage::AllFiles,
            Stage::AllFiles | Stage::Done => {
                self.publish(workspace, |_| true, &edited);
                Stage::Done
            }
        };
    }

    fn publish(
        &mut self,
        workspace: &Workspace,
        is_wanted: impl Fn(&Path) -> bool,
        forced: &BTreeSet<PathBuf>,
    ) {
        let mut problems = workspace.problems(&is_wanted);
        for path in self.published.keys().chain(forced).filter(|path| is_wanted(path)) {
            problems.entry(path.clone()).or_default();
        }

        for (path, problems) in problems {
            let diagnostics = diagnostics_of(workspace, &path, &problems);
            let (old_uri, old) = self.published.remove(&path).unzip();
            let Some(uri) = workspace.documents.uri_of(&path).or(old_uri) else { continue };
            if forced.contains(&path) || old.unwrap_or_default() != diagnostics {
                let version = workspace.documents.get(&path).map(|document| document.version);
                let params = PublishDiagnosticsParams::new(uri.clone(), version, diagnostics.clone());
                transport::send(Notification::new("textDocument/publishDiagnostics".to_owned(), params));
            }
            if !diagnostics.is_empty() {
                self.published.insert(path, (uri, diagnostics));
            }
        }
    }
}

fn diagnostics_of(workspace: &Workspace, path: &Path, problems: &[Problem]) -> Vec<Diagnostic> {
    if problems.is_empty() {
        return Vec::new();
    }
    let other_text;
    let lines = match workspace.owner_of(path) {
        Some((open, file)) => workspace.lines(&open.project, file),
        None => {
            let on_disk = || String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
            other_text = workspace.documents.read(path).unwrap_or_else(|_| on_disk());
            Lines::new(&other_text, workspace.encoding)
        }
    };

    let convert = |Problem { error, is_warning }: &Problem| {
        // Compiled code names the source that it was made from.
        let (range, message) = match Path::new(&error.file) == path {
            true => (lines.range_of_error(error.line, error.column, error.length), error.message.clone()),
            false => (Range::default(), error.to_string()),
        };
        Diagnostic {
            range,
            severity: Some(if *is_warning { DiagnosticSeverity::Warning } else { DiagnosticSeverity::Error }),
            code: None,
            code_description: None,
            source: Some("plait".to_owned()),
            message: message.into(),
            tags: None,
            related_information: None,
            data: None,
        }
    };
    problems.iter().map(convert).collect()
}
