//! Renames a declaration in all the project's files, or says why that would change what the program does.
//!
//! Nothing here knows the rules of scope. The edit is tried on a copy of the project, and is refused if any name there
//! means something else than it did, or if there is a new error.

use super::model::{DeclarationId, Inference, Model, Occurrence, Site, Symbol, is_source};
use super::references::{MemberUses, symbols_at, uses_of};
use super::tokens::tokens_before;
use super::{FileId, Kind, Place, Project};
use bumpalo::Bump;
use plait::runtime::Error;
use plait::snake::bytecode::INIT_METHOD;
use plait::snake::check_file;
use plait::snake::checker::CALLBACKS;
use plait::snake::driver::ModuleGraph;
use plait::snake::names::{MAX_NAME_LENGTH, continues_name, is_reserved, starts_name};
use plait::snake::syntax::{Keyword, Span};

/// Why a name cannot be changed.
type Refusal = String;

/// The name at the caret, if it is of a kind that can be renamed.
pub fn prepare_rename(project: &Project, file: FileId, offset: u32) -> Result<Option<Span>, Refusal> {
    let arena = Bump::new();
    let found = declaration_at(&Model::new(project, &arena), file, offset)?;
    Ok(found.map(|(span, _)| span))
}

/// The places to write the new name at, in order.
pub fn rename(project: &Project, file: FileId, offset: u32, new_name: &str) -> Result<Vec<Place>, Refusal> {
    let arena = Bump::new();
    let likely = Model::new(project, &arena);
    let (_, id) = declaration_at(&likely, file, offset)?.ok_or("there is nothing to rename here")?;
    check_spelling(new_name)?;

    let model = Model::of_graph(project, &project.graph, Inference::Certain, &arena);
    let declaration = model.declaration(id);
    let old_name = declaration.name.text;
    if old_name == new_name {
        return Ok(Vec::new());
    }
    let files = if declaration.is_local { vec![id.file] } else { project.files_with(old_name) };
    let renaming = Renaming { model: &model, id, old_name, new_name, files };

    renaming.check_nothing_is_hidden(&arena)?;
    let mut places = if model.is_class_member(id) {
        renaming.places_of_member(&likely)?
    } else {
        renaming.check_not_called_by_name()?;
        let uses = uses_of(&model, Symbol::Declared(id), old_name, &renaming.files);
        uses.iter().map(|reference| reference.place).collect()
    };
    places.sort_by_key(|place| (place.file, place.span.start));
    renaming.try_out(&places)?;
    Ok(places)
}

fn declaration_at(
    model: &Model,
    file: FileId,
    offset: u32,
) -> Result<Option<(Span, DeclarationId)>, Refusal> {
    let Some((Occurrence { text: name, span, site, .. }, symbols)) = symbols_at(model, file, offset) else {
        return Ok(None);
    };
    let id = match symbols[..] {
        _ if matches!(site, Site::Index(_)) => return Ok(None),
        [Symbol::Declared(id)] => id,
        [Symbol::Engine(_)] => return Err(format!("`{name}` is declared by the engine")),
        [Symbol::Module(_)] => return Err("a module has the name of its file".to_owned()),
        [Symbol::Compiled(..)] => return Err(format!("`{name}` is declared in assembly or bytecode")),
        [Symbol::Key(..)] => return Err(format!("`{name}` is a key of a map, which any code may use")),
        [_] => return Err(format!("`{name}` is built in")),
        _ => return Err(format!("several classes have a `{name}`; rename one at its declaration")),
    };
    match model.declaration(id).kind {
        Kind::Keyword => Err(format!("`{name}` is built in")),
        _ if is_called_by_plait(model, id, name) => Err(format!("Plait calls `{name}` by that name")),
        _ => Ok(Some((span, id))),
    }
}

/// Whether it would be if it had this name.
fn is_called_by_plait(model: &Model, id: DeclarationId, name: &str) -> bool {
    let declaration = model.declaration(id);
    if declaration.is_top_level() {
        CALLBACKS.iter().any(|callback| model.file(id.file).spells(name, callback))
    } else {
        model.is_class_member(id) && name == INIT_METHOD
    }
}

fn check_spelling(name: &str) -> Result<(), Refusal> {
    if !name.starts_with(starts_name) || !name.chars().all(continues_name) {
        Err(format!("`{name}` is not a name: that has letters, digits and `_`, and starts with no digit"))
    } else if Keyword::named(name).is_some() || is_reserved(name) || matches!(name, "this" | "super") {
        Err(format!("`{name}` is reserved"))
    } else if name.chars().count() > MAX_NAME_LENGTH {
        Err(format!("a name may have at most {MAX_NAME_LENGTH} characters"))
    } else {
        Ok(())
    }
}

struct Renaming<'m, 'a> {
    model: &'m Model<'a>,
    id: DeclarationId,
    old_name: &'m str,
    new_name: &'m str,
    /// Those that may use the old name.
    files: Vec<FileId>,
}

impl Renaming<'_, '_> {
    /// `lib/util.snk:12`
    fn line_at(&self, file: FileId, span: Span) -> String {
        let source = self.model.project.source(file);
        let line = self.model.file(file).analysis.lines.line_of(span.start);
        format!("{}.{}:{line}", source.name, source.extension)
    }

    /// A use cannot be seen in code that the parser has skipped, nor in assembly or bytecode.
    fn check_nothing_is_hidden(&self, arena: &Bump) -> Result<(), Refusal> {
        let (model, name) = (self.model, self.old_name);
        let is_local = model.declaration(self.id).is_local;
        for &file in &self.files {
            let (source, parsed) = (model.project.source(file), model.file(file));
            if !is_source(source) && model.graph.with_imports(file).contains(&self.id.file) {
                return Err(format!(
                    "{}.{} may use `{name}`, and is not source",
                    source.name, source.extension
                ));
            }
            if parsed.analysis.errors.is_empty() {
                continue;
            }

            let declared_at = model.declaration(self.id).name.span;
            let item =
                parsed.analysis.tree.items.iter().find(|item| is_local && item.span.contains(declared_at));
            for token in tokens_before(parsed.text, u32::MAX, parsed.ignores_case, arena) {
                if parsed.spells(token.text, name)
                    && item.is_none_or(|item| item.span.contains(token.span))
                    && parsed.outline.occurrence_at(token.span.start).is_none()
                {
                    let line = self.line_at(file, token.span);
                    return Err(format!(
                        "a syntax error hides what `{name}` means at {line}; fix that first"
                    ));
                }
            }
        }
        Ok(())
    }

    /// A message names its function in a string, and may be meant for any script.
    fn check_not_called_by_name(&self) -> Result<(), Refusal> {
        let (model, declaration) = (self.model, self.model.declaration(self.id));
        if is_called_by_plait(model, self.id, self.new_name) {
            return Err(format!("Plait calls a function that is named `{}`", self.new_name));
        }
        if declaration.kind != Kind::Function || declaration.is_local {
            return Ok(());
        }
        for name in [self.old_name, self.new_name] {
            for file in model.project.files_with(name) {
                let mut occurrences = model.file(file).outline.occurrences.iter();
                if let Some(message) =
                    occurrences.find(|it| matches!(it.site, Site::Message) && it.text == name)
                {
                    let line = self.line_at(file, message.span);
                    return Err(format!("the message at {line} names `{name}`, and may be for any script"));
                }
            }
        }
        Ok(())
    }

    fn places_of_member(&self, likely: &Model) -> Result<Vec<Place>, Refusal> {
        let (model, old_name, new_name) = (self.model, self.old_name, self.new_name);
        if is_called_by_plait(model, self.id, new_name) {
            return Err(format!("Plait calls a method that is named `{new_name}`"));
        }

        let lineage_of = |member| model.parent_of(member).into_iter().flat_map(|class| model.lineage(class));
        let is_inherited_by =
            |member, heir| lineage_of(heir).any(|class| Some(class) == model.parent_of(member));
        let original = model.original_of(self.id);
        for other in model.class_members_named(new_name) {
            if is_inherited_by(original, other) || is_inherited_by(other, original) {
                let line = self.line_at(other.file, model.place_of(other).span);
                return Err(format!("the class, a base or a subclass already has a `{new_name}`, at {line}"));
            }
        }

        let uses = MemberUses::find(model, self.id, &self.files);
        if let Some(unsure) = uses.unsure.first()
            && (uses.has_rival || MemberUses::find(likely, self.id, &self.files).has_rival)
        {
            let line = self.line_at(unsure.place.file, unsure.place.span);
            return Err(format!(
                "other values have a `{old_name}` too, and the one at {line} may be either; \
                 give the value before it a type"
            ));
        }
        Ok(uses.sure.iter().chain(&uses.unsure).map(|reference| reference.place).collect())
    }

    fn try_out(&self, places: &[Place]) -> Result<(), Refusal> {
        let (before, new_name) = (self.model, self.new_name);
        let mut texts = Vec::new();
        for in_file in places.chunk_by(|one, other| one.file == other.file) {
            let mut text = before.file(in_file[0].file).text.to_owned();
            for Place { span, .. } in in_file.iter().rev() {
                text.replace_range(span.start as usize..span.end as usize, new_name);
            }
            texts.push((in_file[0].file, text));
        }

        let mut files = self.files.clone();
        if !before.declaration(self.id).is_local {
            files.extend(
                before.project.files_with(new_name).into_iter().filter(|it| !self.files.contains(it)),
            );
        }
        let graph = before.project.graph_with(texts);
        let arena = Bump::new();
        let after = Model::of_graph(before.project, &graph, Inference::Certain, &arena);
        for file in files {
            self.check_no_new_error(&graph, file)?;
            self.check_same_meanings(&after, file)?;
        }
        Ok(())
    }

    fn check_no_new_error(&self, edited: &ModuleGraph, file: FileId) -> Result<(), Refusal> {
        let engine = &self.model.project.engine;
        let errors_in = |graph| {
            check_file(graph, file, &engine.api, &engine.names).err().map_or(Vec::new(), Error::into_list)
        };
        let (old, new) = (errors_in(self.model.graph), errors_in(edited));
        let is_new = |error: &&Error| old.iter().all(|known| known.line != error.line);
        match new.iter().find(is_new).or(new.get(old.len())) {
            None => Ok(()),
            Some(error) => {
                let source = self.model.project.source(file);
                let line = format!("{}.{}:{}", source.name, source.extension, error.line);
                Err(format!("that would make an error at {line}: {}", error.message))
            }
        }
    }

    fn check_same_meanings(&self, after: &Model, file: FileId) -> Result<(), Refusal> {
        let (before, new_name) = (self.model, self.new_name);
        let (old_names, new_names) =
            (&before.file(file).outline.occurrences, &after.file(file).outline.occurrences);
        if old_names.len() != new_names.len() {
            return Err(format!("`{new_name}` would be taken for a keyword"));
        }

        for (old, new) in old_names.iter().zip(new_names) {
            if ![self.old_name, new_name].iter().any(|name| before.file(file).spells(old.text, name)) {
                continue;
            }
            if declared(before.symbol_at(file, old)) != declared(after.symbol_at(file, new)) {
                let line = self.line_at(file, old.span);
                return Err(if old.text == new.text {
                    format!("the `{}` at {line} would come to mean something else", old.text)
                } else {
                    format!("at {line}, `{new_name}` already means something else")
                });
            }
        }
        Ok(())
    }
}

/// A rename can only make a name lead to a declaration of the project, or away from one.
fn declared(symbol: Option<Symbol>) -> Option<DeclarationId> {
    if let Some(Symbol::Declared(id)) = symbol { Some(id) } else { None }
}
