//! Where a name is declared, and where else it is used.

use super::model::{DeclarationId, EngineSymbol, Model, Occurrence, Site, Symbol, Ty};
use super::{FileId, Place, Project, library};
use bumpalo::Bump;
use plait::snake::bytecode::Builtin;
use plait::snake::names::continues_name;
use plait::snake::syntax::Span;
use plait::snake::syntax::ast::ExpressionKind;

pub enum Destination {
    Script(Place),
    /// The whole name of something that the engine declares, such as `Game.Add` or `Body.Mass`.
    Engine(String),
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub place: Place,
    pub is_declaration: bool,
    pub is_written_to: bool,
}

impl Reference {
    /// That of a string is inside its quotes.
    fn new(model: &Model, file: FileId, occurrence: &Occurrence) -> Self {
        let Occurrence { text, mut span, site, is_written_to } = *occurrence;
        if let Some(start) = span.text(model.file(file).text).find(text) {
            span = Span::new(span.start as usize + start, span.start as usize + start + text.len());
        }
        let is_declaration = matches!(site, Site::Declaration(_) | Site::Key(_));
        Self { place: Place { file, span }, is_declaration, is_written_to }
    }
}

/// The name at the caret, and what it stands for. A member of an unknown value may be any that has its name.
pub fn symbols_at<'a>(
    model: &Model<'a>,
    file: FileId,
    offset: u32,
) -> Option<(Occurrence<'a>, Vec<Symbol<'a>>)> {
    let occurrence = *model.file(file).outline.occurrence_at(offset)?;
    let mut symbols = Vec::from_iter(model.symbol_at(file, &occurrence));
    if symbols.is_empty()
        && let Some(whole @ (Ty::Unknown | Ty::Object(_))) = whole_of(model, file, &occurrence)
    {
        for member in model.class_members_named(occurrence.text) {
            let original = Symbol::Declared(model.original_of(member));
            if !symbols.contains(&original) {
                symbols.push(original);
            }
        }
        if symbols.is_empty() && !whole.is_known() && matches!(occurrence.site, Site::Expression(_)) {
            symbols.extend(Builtin::with_method_name(occurrence.text).map(Symbol::Builtin));
        }
    }
    (!symbols.is_empty()).then_some((occurrence, symbols))
}

/// The type of what comes before a member's name, or before a string in brackets.
fn whole_of<'a>(model: &Model<'a>, file: FileId, occurrence: &Occurrence<'a>) -> Option<Ty<'a>> {
    match occurrence.site {
        Site::Index(base) => Some(model.type_of(file, base)),
        Site::Expression(node) if let ExpressionKind::Member { base, .. } = node.kind => {
            Some(model.type_of(file, base))
        }
        _ => None,
    }
}

pub fn definitions(project: &Project, file: FileId, offset: u32) -> Vec<Destination> {
    let arena = Bump::new();
    let model = Model::new(project, &arena);
    let symbols = symbols_at(&model, file, offset).map(|(_, symbols)| symbols);
    let destination_of = |symbol| {
        Some(Destination::Script(match symbol {
            Symbol::Declared(id) => model.place_of(id),
            Symbol::Module(file) => Place { file, span: Span::default() },
            Symbol::Key(file, entry) => Place { file, span: entry.key_span },
            Symbol::Compiled(file, name, _) => {
                let span = find_word(project.source(file).text(), name).unwrap_or_default();
                Place { file, span }
            }
            Symbol::Engine(declared) => return Some(Destination::Engine(declared.full_name())),
            _ => return None,
        }))
    };
    symbols.into_iter().flatten().filter_map(destination_of).collect()
}

/// The declaration of the name at the caret, if other files could use that. For a method, it is the first that it overrides.
pub fn shared_declaration(project: &Project, file: FileId, offset: u32) -> Option<Place> {
    let arena = Bump::new();
    let model = Model::new(project, &arena);
    let [Symbol::Declared(id)] = symbols_at(&model, file, offset)?.1[..] else { return None };
    (!model.declaration(id).is_local).then(|| model.place_of(model.original_of(id)))
}

/// Where a text first has this word, as a whole word.
fn find_word(text: &str, word: &str) -> Option<Span> {
    let is_whole = |&start: &usize| {
        !text[..start].ends_with(continues_name) && !text[start + word.len()..].starts_with(continues_name)
    };
    let start = text.match_indices(word).map(|(start, _)| start).find(is_whole)?;
    Some(Span::new(start, start + word.len()))
}

/// Where a declaration file declares the name of a [`Destination::Engine`].
pub fn find_declared(declarations: &str, name: &str) -> Option<Span> {
    // A field or a member of an enum is on the line of what it belongs to.
    let member = name.rsplit_once('.');
    let mut start = 0;
    for line in declarations.split_inclusive('\n') {
        let heading = line.split(['(', '=', '"']).next().unwrap_or_default();
        let mut words = heading.split_whitespace().map(|word| word.trim_end_matches(':'));
        let subject = match words.next() {
            Some("doc" | "read_only" | "listable") => None,
            Some(keyword) if !keyword.starts_with('#') => {
                words.find(|word| !matches!(*word, "static" | "overload"))
            }
            _ => None,
        };
        let found = match member {
            _ if subject == Some(name) => find_word(heading, name).map(|span| (start, span)),
            Some((whole, member)) if subject == Some(whole) => {
                find_word(&line[heading.len()..], member).map(|span| (start + heading.len(), span))
            }
            _ => None,
        };
        if let Some((base, span)) = found {
            return Some(Span::new(base + span.start as usize, base + span.end as usize));
        }
        start += line.len();
    }
    None
}

/// Every place in the project that has the name at the caret, with the same meaning.
pub fn references(project: &Project, file: FileId, offset: u32) -> Vec<Reference> {
    references_among(project, file, offset, |_| true)
}

/// The same in that one file.
pub fn highlights(project: &Project, file: FileId, offset: u32) -> Vec<Reference> {
    references_among(project, file, offset, |other| other == file)
}

fn references_among(
    project: &Project,
    file: FileId,
    offset: u32,
    is_wanted: impl Fn(FileId) -> bool,
) -> Vec<Reference> {
    let arena = Bump::new();
    let model = Model::new(project, &arena);
    let Some((occurrence, symbols)) = symbols_at(&model, file, offset) else { return Vec::new() };
    let mut files = match symbols[0] {
        Symbol::Declared(id) if model.declaration(id).is_local => vec![id.file],
        Symbol::Module(_) => project.files_with("import"),
        _ => project.files_with(occurrence.text),
    };
    files.retain(|&file| is_wanted(file));

    match symbols[0] {
        Symbol::Declared(id) if model.is_class_member(id) => {
            let mut uses = MemberUses::find(&model, id, &files);
            if !uses.has_rival {
                uses.sure.append(&mut uses.unsure);
                uses.sure.sort_by_key(|reference| (reference.place.file, reference.place.span.start));
            }
            uses.sure
        }
        symbol => uses_of(&model, symbol, occurrence.text, &files),
    }
}

/// For anything but a member of a class.
pub fn uses_of<'a>(model: &Model<'a>, symbol: Symbol<'a>, name: &str, files: &[FileId]) -> Vec<Reference> {
    let name = if let Symbol::Declared(id) = symbol { model.declaration(id).name.text } else { name };
    let mut found = Vec::new();
    for &file in files {
        for occurrence in &model.file(file).outline.occurrences {
            // A module's path may be written in several ways.
            let may_be_it =
                model.file(file).spells(occurrence.text, name) || matches!(occurrence.site, Site::Import);
            if may_be_it && model.symbol_at(file, occurrence) == Some(symbol) {
                found.push(Reference::new(model, file, occurrence));
            }
        }
    }
    found
}

/// The uses of a field, or of a method and those that it overrides or is overridden by.
#[derive(Default)]
pub struct MemberUses {
    /// With the declarations.
    pub sure: Vec<Reference>,
    /// The members of this name of values that are unknown.
    pub unsure: Vec<Reference>,
    /// Whether anything else may have a member of this name, which those could then be.
    pub has_rival: bool,
}

impl MemberUses {
    pub fn find(model: &Model, member: DeclarationId, files: &[FileId]) -> Self {
        let (original, name) = (model.original_of(member), model.declaration(member).name.text);
        let mut uses = Self::default();
        for &file in files {
            for occurrence in model.file(file).outline.occurrences.iter().filter(|it| it.text == name) {
                let whole = whole_of(model, file, occurrence);
                let by_string = || model.member_named(whole.as_ref()?, name);
                let reference = Reference::new(model, file, occurrence);
                match (model.symbol_at(file, occurrence).or_else(by_string), &whole) {
                    (Some(Symbol::Declared(id)), _) if model.original_of(id) == original => {
                        uses.sure.push(reference)
                    }
                    (Some(Symbol::Key(..)), _) => uses.has_rival = true,
                    (None, Some(Ty::Unknown | Ty::Object(_))) => {
                        uses.unsure.push(reference);
                        uses.has_rival |= model.project.mentions(file, Builtin::FromJson.name());
                    }
                    (None, Some(_)) => uses.has_rival = true,
                    _ => {}
                }
            }
        }

        uses.has_rival |= library::is_member_name(name)
            || EngineSymbol::is_member_name(model.api(), name)
            || model.class_members_named(name).into_iter().any(|other| model.original_of(other) != original);
        uses
    }
}
