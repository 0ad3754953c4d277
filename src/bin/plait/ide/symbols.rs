//! The outline of a file, and the search for a declaration by its name.

use super::describe;
use super::model::{DeclarationId, Model};
use super::{FileId, Kind, Place, Project};
use bumpalo::Bump;
use plait::snake::syntax::Span;

/// A declaration that is outside any function.
pub struct Heading {
    pub name: String,
    pub kind: Kind,
    /// The declaration in a line.
    pub detail: String,
    /// That of its name.
    pub place: Place,
    pub whole: Span,
    /// The name of its class or its enum.
    pub parent: Option<String>,
    pub members: Vec<Heading>,
}

pub fn file_symbols(project: &Project, file: FileId) -> Vec<Heading> {
    let arena = Bump::new();
    let model = Model::new(project, &arena);
    let top_level = model.declarations_in(file).filter(|&id| model.declaration(id).is_top_level());
    let detailed = |id| {
        let heading = describe::heading_of(&model, id);
        Heading { detail: heading.lines().next().unwrap_or_default().to_owned(), ..heading_of(&model, id) }
    };
    top_level
        .map(|id| Heading { members: model.children_of(id).map(detailed).collect(), ..detailed(id) })
        .collect()
}

/// The declarations whose names have the letters of the query in their order, in any case. They have no details or members.
pub fn project_symbols(project: &Project, query: &str) -> Vec<Heading> {
    let query = query.to_lowercase();
    let matches = |name: &str| {
        let mut letters = name.chars();
        query.chars().all(|wanted| letters.any(|letter| letter == wanted))
    };

    let mut found = Vec::new();
    for file in project.files().filter(|&file| project.words(file).any(matches)) {
        let arena = Bump::new();
        let model = Model::new(project, &arena);
        for id in model.declarations_in(file) {
            let declaration = model.declaration(id);
            if !declaration.is_local
                && declaration.kind != Kind::Module
                && matches(&declaration.name.text.to_lowercase())
            {
                found.push(heading_of(&model, id));
            }
        }
    }
    found
}

fn heading_of(model: &Model, id: DeclarationId) -> Heading {
    let declaration = model.declaration(id);
    Heading {
        name: declaration.name.text.to_owned(),
        kind: declaration.kind,
        detail: String::new(),
        place: model.place_of(id),
        whole: declaration.span,
        parent: model.parent_of(id).map(|parent| model.declaration(parent).name.text.to_owned()),
        members: Vec::new(),
    }
}
