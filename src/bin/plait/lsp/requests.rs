//! Answers the requests about the code.

use super::client::Client;
use super::convert;
use super::positions::Lines;
use super::workspace::{OpenProject, Workspace};
use crate::ide::{self, Destination, FileId, Place, Project};
use gen_lsp_types as lsp;
use gen_lsp_types::{Location, Position, TextDocumentIdentifier};
use lsp_server::{ErrorCode, ResponseError};
use plait::snake::formatter;
use serde_json::{Value, from_value, json};
use std::collections::{BTreeMap, HashSet};

type Answer = Result<Value, ResponseError>;

/// Whether the user is waiting for it between two keystrokes, so that it comes before any checking.
pub fn comes_while_typing(method: &str) -> bool {
    matches!(method, "textDocument/completion" | "textDocument/signatureHelp")
}

fn error(code: ErrorCode, message: String) -> ResponseError {
    ResponseError { code: code as i32, message, data: None }
}

fn refused(reason: String) -> ResponseError {
    error(ErrorCode::RequestFailed, reason)
}

fn invalid(key: &str) -> impl Fn(serde_json::Error) -> ResponseError {
    move |cause| error(ErrorCode::InvalidParams, format!("`{key}`: {cause}"))
}

/// A place in a script that a request is about.
struct Caret<'w> {
    open: &'w OpenProject,
    project: &'w Project,
    file: FileId,
    offset: u32,
    lines: Lines<'w>,
}

pub struct Answerer<'w> {
    pub workspace: &'w Workspace,
    pub client: Client,
}

impl<'w> Answerer<'w> {
    /// It reads only the parameters that it needs, so a fault in any other does no harm.
    pub fn answer(&self, method: &str, params: &Value) -> Answer {
        let text_at = |key: &str| {
            params[key]
                .as_str()
                .ok_or_else(|| error(ErrorCode::InvalidParams, format!("`{key}` must be a string")))
        };
        let context = &params["context"];
        match method {
            "textDocument/completion" => self
                .at_caret(params, |caret| Ok(self.completion(caret, context["triggerCharacter"].as_str()))),
            "textDocument/hover" => self.at_caret(params, |caret| Ok(self.hover(caret))),
            "textDocument/signatureHelp" => self.at_caret(params, |caret| Ok(self.signature_help(caret))),
            "textDocument/definition" => self.at_caret(params, |caret| Ok(self.definition(caret))),
            "textDocument/references" => self
                .at_caret(params, |caret| Ok(self.references(caret, context["includeDeclaration"] != false))),
            "textDocument/documentHighlight" => self.at_caret(params, |caret| Ok(highlights(caret))),
            "textDocument/prepareRename" => self.at_caret(params, prepare_rename),
            "textDocument/rename" => self.at_caret(params, |caret| self.rename(caret, text_at("newName")?)),
            "textDocument/documentSymbol" => {
                self.at(params, Position::default(), |start| Ok(self.document_symbols(start)))
            }
            "textDocument/formatting" => {
                self.at(params, Position::default(), |start| Ok(self.formatting(start)))
            }
            "workspace/symbol" => Ok(self.workspace_symbols(text_at("query")?)),
            _ => Err(error(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    fn at_caret(&self, params: &Value, answer: impl FnOnce(Caret<'w>) -> Answer) -> Answer {
        let position = from_value(params["position"].clone()).map_err(invalid("position"))?;
        self.at(params, position, answer)
    }

    /// The answer for a file that is no known script is null.
    fn at(&self, params: &Value, position: Position, answer: impl FnOnce(Caret<'w>) -> Answer) -> Answer {
        let document: TextDocumentIdentifier =
            from_value(params["textDocument"].clone()).map_err(invalid("textDocument"))?;
        let path = self.workspace.documents.path_of(&document.uri);
        let Some((open, file)) = path.and_then(|path| self.workspace.owner_of(&path)) else {
            return Ok(Value::Null);
        };
        let lines = self.workspace.lines(&open.project, file);
        answer(Caret { open, project: &open.project, file, offset: lines.offset(position) as u32, lines })
    }

    /// The caret, and the declaration of its name in each other project that has that, since several may load one folder.
    fn in_all_projects(
        &self,
        &Caret { project, file, offset, .. }: &Caret<'w>,
    ) -> Vec<(&'w Project, FileId, u32)> {
        let mut found = vec![(project, file, offset)];
        if let Some(declaration) = ide::shared_declaration(project, file, offset) {
            let path = project.path(declaration.file);
            let others = self.workspace.projects.iter().map(|open| &open.project);
            for other in others.filter(|&other| !std::ptr::eq(other, project)) {
                found.extend(other.file_at(&path).map(|file| (other, file, declaration.span.start)));
            }
        }
        found
    }

    /// The places of one file are together. One that has no URI gives `None`.
    fn locations(&self, project: &Project, places: &[Place]) -> Vec<Option<Location>> {
        let mut locations = Vec::new();
        for in_file in places.chunk_by(|one, other| one.file == other.file) {
            let uri = self.workspace.documents.uri_of(&project.path(in_file[0].file));
            let lines = self.workspace.lines(project, in_file[0].file);
            locations.extend(
                in_file.iter().map(|place| Some(Location::new(uri.clone()?, lines.range(place.span)))),
            );
        }
        locations
    }

    fn completion(&self, Caret { project, file, offset, lines, .. }: Caret, trigger: Option<&str>) -> Value {
        let mut found = ide::complete(project, file, offset);
        // Such a character may also end a string, or divide.
        if matches!(trigger, Some("\"" | "/")) && !found.is_in_string {
            found.items.clear();
        }
        let range = lines.range(found.replaced);
        let items = found.items.into_iter().enumerate();
        json!(Vec::from_iter(items.map(|(rank, item)| convert::completion_item(
            self.client,
            range,
            rank,
            item
        ))))
    }

    fn hover(&self, Caret { project, file, offset, lines, .. }: Caret) -> Value {
        let found = ide::hover(project, file, offset);
        json!(found.map(|(span, descriptions)| convert::hover(self.client, lines.range(span), &descriptions)))
    }

    fn signature_help(&self, Caret { project, file, offset, .. }: Caret) -> Value {
        json!(
            ide::signature_help(project, file, offset).map(|help| convert::signature_help(self.client, help))
        )
    }

    fn definition(&self, Caret { open, project, file, offset, .. }: Caret) -> Value {
        let location_of = |destination| match destination {
            Destination::Script(place) => self.locations(project, &[place]).pop()?,
            Destination::Engine(name) => {
                let (path, documents) = (open.plan.api.as_ref()?, &self.workspace.documents);
                let text = documents.read(path).ok()?;
                let range = Lines::new(&text, self.client.encoding).range(ide::find_declared(&text, &name)?);
                Some(Location::new(documents.uri_of(path)?, range))
            }
        };
        json!(Vec::from_iter(ide::definitions(project, file, offset).into_iter().filter_map(location_of)))
    }

    fn references(&self, caret: Caret<'w>, with_declaration: bool) -> Value {
        let mut locations = Vec::new();
        for (project, file, offset) in self.in_all_projects(&caret) {
            let found = ide::references(project, file, offset).into_iter();
            let wanted = found.filter(|reference| with_declaration || !reference.is_declaration);
            locations
                .extend(self.locations(project, &Vec::from_iter(wanted.map(|reference| reference.place))));
        }
        json!(distinct(locations))
    }

    fn rename(&self, caret: Caret<'w>, new_name: &str) -> Answer {
        let mut locations = Vec::new();
        for (project, file, offset) in self.in_all_projects(&caret) {
            let places = ide::rename(project, file, offset, new_name).map_err(refused)?;
            locations.extend(self.locations(project, &places));
        }
        let mut changes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Location { uri, range } in distinct(locations) {
            changes.entry(uri.0).or_default().push(lsp::TextEdit::new(range, new_name.to_owned()));
        }
        Ok(json!({"changes": changes}))
    }

    fn document_symbols(&self, Caret { project, file, lines, .. }: Caret) -> Value {
        let headings = ide::file_symbols(project, file);
        if self.client.nests_symbols {
            return json!(Vec::from_iter(
                headings.iter().map(|heading| convert::document_symbol(heading, &lines))
            ));
        }
        let all = headings.iter().flat_map(|heading| [heading].into_iter().chain(&heading.members));
        json!(self.flat_symbols(project, &Vec::from_iter(all)))
    }

    /// A file with syntax errors, which the editor is showing already, gets null. So saving it brings no second complaint.
    fn formatting(&self, Caret { project, file, .. }: Caret) -> Value {
        let (source, document) = (project.source(file), self.workspace.documents.get(&project.path(file)));
        let Some(text) = document.map(|document| &document.text) else { return Value::Null };
        let formatted = formatter::format(&source.path, text).ok();
        json!(formatted.map(|new_text| Vec::from_iter(convert::edit_between(self.client, text, &new_text))))
    }

    fn workspace_symbols(&self, query: &str) -> Value {
        let mut symbols = Vec::new();
        for OpenProject { project, .. } in &self.workspace.projects {
            let headings = ide::project_symbols(project, query);
            symbols.extend(self.flat_symbols(project, &Vec::from_iter(&headings)).into_iter().map(Some));
        }
        json!(distinct(symbols))
    }

    fn flat_symbols(&self, project: &Project, headings: &[&ide::Heading]) -> Vec<lsp::SymbolInformation> {
        let locations =
            self.locations(project, &Vec::from_iter(headings.iter().map(|heading| heading.place)));
        let pairs = headings.iter().zip(locations);
        pairs
            .filter_map(|(heading, location)| Some(convert::symbol_information(heading, location?)))
            .collect()
    }
}

fn highlights(Caret { project, file, offset, lines, .. }: Caret) -> Value {
    use lsp::DocumentHighlightKind::{Read, Write};
    let highlights = ide::highlights(project, file, offset).into_iter().map(|reference| {
        let kind = if reference.is_written_to { Write } else { Read };
        lsp::DocumentHighlight::new(lines.range(reference.place.span), Some(kind))
    });
    json!(Vec::from_iter(highlights))
}

fn prepare_rename(Caret { project, file, offset, lines, .. }: Caret) -> Answer {
    let span = ide::prepare_rename(project, file, offset).map_err(refused)?;
    let text = project.source(file).text();
    Ok(json!(
        span.map(|span| lsp::PrepareRenamePlaceholder::new(lines.range(span), span.text(text).to_owned()))
    ))
}

/// Those that are there, each once, and in their order.
fn distinct<T: Clone + Eq + std::hash::Hash>(items: Vec<Option<T>>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().flatten().filter(|item| seen.insert(item.clone())).collect()
}
