//! How a symbol is shown: its declaration in a line, and its doc string.

use super::model::{DeclarationId, EngineSymbol, Form, Model, Origin, Symbol, Ty};
use super::references::symbols_at;
use super::signatures::signatures_of;
use super::{FileId, Project, library};
use bumpalo::Bump;
use plait::snake::bytecode::{Builtin, INIT_METHOD};
use plait::snake::linker::Export;
use plait::snake::syntax::Span;
use plait::snake::syntax::ast::{AnnotationKind, Comment, CommentKind};

/// The longest value that is shown with its constant, in bytes.
const LONGEST_VALUE: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    Method,
    Class,
    Struct,
    Enum,
    EnumMember,
    Field,
    Property,
    Variable,
    Parameter,
    Constant,
    Module,
    Event,
    Keyword,
}

#[derive(Clone)]
pub struct Description {
    pub kind: Kind,
    /// As code. A function has a line for each way to call it.
    pub heading: String,
    /// In Markdown.
    pub doc: String,
}

/// The name at the caret, and each thing that it may stand for.
pub fn hover(project: &Project, file: FileId, offset: u32) -> Option<(Span, Vec<Description>)> {
    let arena = Bump::new();
    let model = Model::new(project, &arena);
    let (occurrence, symbols) = symbols_at(&model, file, offset)?;
    Some((occurrence.span, symbols.into_iter().map(|symbol| describe(&model, symbol)).collect()))
}

pub fn describe<'a>(model: &Model<'a>, symbol: Symbol<'a>) -> Description {
    let (kind, heading) = match symbol {
        Symbol::Declared(id) => (model.declaration(id).kind, heading_of(model, id)),
        Symbol::Module(file) => (Kind::Module, format!("import {:?}", model.project.source(file).name)),
        Symbol::Compiled(_, name, export) => match export {
            Export::Function(_) => (Kind::Function, format!("func {name}")),
            Export::Class => (Kind::Class, format!("class {name}")),
            Export::Enum(_) => (Kind::Enum, format!("enum {name}")),
            Export::Constant(value) => (Kind::Constant, format!("const {name} = {value}")),
            Export::Variable { is_constant: true } => (Kind::Constant, format!("const {name}")),
            Export::Variable { .. } => (Kind::Variable, format!("var {name}")),
        },
        Symbol::Key(file, entry) => {
            let key = entry.key_span.text(model.file(file).text);
            (Kind::Field, format!("{key}{}", type_suffix(model, &model.type_of_symbol(symbol))))
        }
        Symbol::Engine(declared) => engine_heading(declared),
        Symbol::Builtin(builtin) => (Kind::Function, builtin.usage().replace(" or ", "\n")),
        Symbol::BuiltinConstant(name) => {
            let value = Builtin::constant_named(name).map(|value| format!(" = {value}"));
            (Kind::Constant, format!("const {name}{}", value.unwrap_or_default()))
        }
        Symbol::Lane(lane) => (Kind::Field, format!("{lane}: float")),
        Symbol::Library(method) => (Kind::Method, method.usage.to_owned()),
    };
    Description { kind, heading, doc: doc_of(model, symbol) }
}

pub fn heading_of(model: &Model, id: DeclarationId) -> String {
    let (declaration, file) = (model.declaration(id), model.file(id.file));
    let owner = model.parent_of(id).map(|parent| format!("{}.", model.declaration(parent).name.text));
    let (owner, name) = (owner.unwrap_or_default(), declaration.name.text);
    let ty = || model.type_of_symbol(Symbol::Declared(id));
    let label =
        || signatures_of(model, &ty(), false).pop().map(|signature| signature.label).unwrap_or_default();

    match declaration.form {
        Form::Function(_) => format!("func {owner}{}", label()),
        Form::Class(class) => {
            let has_init = model.member_named(&Ty::Object(id), INIT_METHOD).is_some();
            let constructor = if has_init { format!("\n{}", label()) } else { String::new() };
            let base = class.base.map(|base| format!(" : {}", base.text)).unwrap_or_default();
            format!("class {name}{base}{constructor}")
        }
        Form::Enum => format!("enum {name}"),
        Form::Alias(path) => format!("import {path:?} as {name}"),
        Form::This(_) => format!("this{}", type_suffix(model, &ty())),
        Form::Variable(..) if declaration.kind == Kind::EnumMember => {
            let linker = &file.analysis.linker;
            let constant = linker.lookup(&format!("{owner}{name}"), false);
            let value = constant.and_then(|constant| linker.program.constants.get(constant.index as usize));
            format!("{owner}{name}{}", value.map(|value| format!(" = {value}")).unwrap_or_default())
        }
        Form::Variable(written, origin) => {
            let written = written.map(|written| format!(": {}", written.span.text(file.text)));
            let ty = written.unwrap_or_else(|| type_suffix(model, &ty()));
            let value = match origin {
                Origin::Value(value) if !declaration.is_local || declaration.kind != Kind::Variable => {
                    Some(value.outer_span.text(file.text))
                }
                _ => None,
            };
            let value =
                value.filter(|value| (1..=LONGEST_VALUE).contains(&value.len()) && !value.contains('\n'));
            let keyword = match declaration.kind {
                Kind::Constant => "const ",
                Kind::Parameter => "",
                _ => "var ",
            };
            format!(
                "{keyword}{owner}{name}{ty}{}",
                value.map(|value| format!(" = {value}")).unwrap_or_default()
            )
        }
    }
}

/// `: int`, or nothing for an unknown type.
fn type_suffix(model: &Model, ty: &Ty) -> String {
    if ty.is_known() { format!(": {}", type_name(model, ty)) } else { String::new() }
}

fn type_name(model: &Model, ty: &Ty) -> String {
    // An array may be nested as deeply as the parser allows, so this does not recurse.
    let (mut ty, mut depth) = (ty, 0);
    while let Ty::Array(item) = ty
        && item.is_known()
    {
        (ty, depth) = (item, depth + 1);
    }
    let innermost = match *ty {
        Ty::Object(id) | Ty::Enum(id) => model.declaration(id).name.text,
        Ty::Library(class) => class,
        Ty::Component(component) => &component.name,
        Ty::Struct(declared) => &declared.name,
        Ty::EngineObject(declared) => &declared.name,
        Ty::Pending(_) => "pending",
        _ => ty.basic_name(),
    };
    format!("{}{innermost}{}", "array<".repeat(depth), ">".repeat(depth))
}

fn engine_heading(symbol: EngineSymbol) -> (Kind, String) {
    let name = symbol.full_name();
    let typed = |is_read_only| {
        let ty = symbol.value_type().map(|ty| ty.to_string()).unwrap_or_default();
        format!("{name}: {ty}{}", if is_read_only { " // read-only" } else { "" })
    };
    match symbol {
        EngineSymbol::Function(function) => {
            let overloads: Vec<_> = function.with_overloads().map(ToString::to_string).collect();
            (if function.is_method() { Kind::Method } else { Kind::Function }, overloads.join("\n"))
        }
        EngineSymbol::Event(event) => (Kind::Event, format!("event {event}")),
        EngineSymbol::Attribute(attribute) => (Kind::Property, format!("@{attribute}")),
        EngineSymbol::Constant(constant) => (Kind::Constant, format!("const {name} = {}", constant.value)),
        EngineSymbol::Property(_, property) => (Kind::Property, typed(property.set.is_none())),
        EngineSymbol::Field(_, field) => (Kind::Field, typed(field.read_only)),
        EngineSymbol::Enum(_) => (Kind::Enum, format!("enum {name}")),
        EngineSymbol::EnumMember(declared, index) => {
            (Kind::EnumMember, format!("{name} = {}", declared.members[index].1))
        }
        EngineSymbol::Struct(_) => (Kind::Struct, format!("struct {name}")),
        EngineSymbol::Class(_) => (Kind::Class, format!("class {name}")),
        EngineSymbol::Component(_) => (Kind::Class, format!("component {name}")),
        EngineSymbol::Prefix(_) => (Kind::Module, name),
    }
}

pub fn doc_of(model: &Model, symbol: Symbol) -> String {
    match symbol {
        Symbol::Declared(id) => doc_of_declaration(model, id),
        Symbol::Module(file) => {
            let file = model.file(file);
            let start = file.analysis.tree.items.first().map_or(u32::MAX, |item| item.span.start);
            let comments = file.analysis.tree.comments;
            let leading = &comments[..comments.partition_point(|comment| comment.span.start < start)];
            let is_gap =
                |pair: &[Comment]| lines_between(file.text, pair[0].span.end, pair[1].span.start) > 1;
            let count = leading.windows(2).position(is_gap).map_or(leading.len(), |last| last + 1);
            text_of(&leading[..count], file.text)
        }
        Symbol::Key(file, entry) => comment_on(model, file, entry.key_span.through(entry.value.outer_span)),
        Symbol::Engine(declared) => model.api().doc(&declared.full_name()).to_owned(),
        Symbol::Builtin(builtin) => library::doc_of(builtin).to_owned(),
        Symbol::Library(method) => method.doc.to_owned(),
        Symbol::Compiled(..) | Symbol::BuiltinConstant(_) | Symbol::Lane(_) => String::new(),
    }
}

fn doc_of_declaration(model: &Model, id: DeclarationId) -> String {
    let declaration = model.declaration(id);
    let own = match declaration.form {
        Form::Alias(path) if let Some(module) = model.module_at(id.file, path) => {
            doc_of(model, Symbol::Module(module))
        }
        _ if matches!(declaration.kind, Kind::Parameter | Kind::Keyword) => String::new(),
        _ => comment_on(model, id.file, declaration.span),
    };
    let tooltip = declaration.annotations.iter().find_map(|annotation| match annotation.kind {
        AnnotationKind::Tooltip(text) => Some(text),
        _ => None,
    });

    match (declaration.kind, tooltip) {
        _ if !own.is_empty() => own,
        (_, Some(tooltip)) => tooltip.to_owned(),
        (Kind::Method, _) => {
            let original = model.original_of(id);
            comment_on(model, original.file, model.declaration(original).span)
        }
        (Kind::Function, _) if let Some((_, doc)) = library::callback(declaration.name.text) => {
            doc.to_owned()
        }
        _ => own,
    }
}

/// The comments on the lines directly above a declaration, or else the one at the end of its line.
fn comment_on(model: &Model, file: FileId, span: Span) -> String {
    let (text, comments) = (model.file(file).text, model.file(file).analysis.tree.comments);
    let before_on_line = |offset: u32| text[..offset as usize].rsplit('\n').next().unwrap_or_default().trim();

    let end = comments.partition_point(|comment| comment.span.start < span.start);
    let mut first = end;
    // A field's span starts after its keyword.
    let mut below = span.start;
    while matches!(before_on_line(span.start), "" | "var")
        && let Some(comment) = comments[..first].last()
        && before_on_line(comment.span.start).is_empty()
        && lines_between(text, comment.span.end, below) == 1
        && matches!(Span { start: comment.span.end, end: below }.text(text).trim(), "" | "var")
    {
        (first, below) = (first - 1, comment.span.start);
    }
    if first < end {
        return text_of(&comments[first..end], text);
    }

    let next = comments.get(comments.partition_point(|comment| comment.span.start < span.end));
    let ends_its_line = |comment: &&Comment| {
        let between = Span { start: span.end, end: comment.span.start }.text(text);
        !span.text(text).contains('\n') && between.chars().all(|it| matches!(it, ' ' | '\t' | ',' | ';'))
    };
    text_of(next.filter(ends_its_line).map_or(&[], std::slice::from_ref), text)
}

fn lines_between(text: &str, start: u32, end: u32) -> usize {
    Span { start, end }.text(text).matches('\n').count()
}

/// Comments without their marks.
fn text_of(comments: &[Comment], text: &str) -> String {
    let mut lines = Vec::new();
    for comment in comments {
        let written = comment.span.text(text);
        if comment.kind == CommentKind::Block {
            let inside = written.trim_start_matches('/').trim_end_matches('/').trim_matches('*');
            lines.extend(inside.lines().map(|line| line.trim().trim_start_matches('*').trim_start()));
        } else {
            let line = written.trim_start_matches('/');
            lines.push(line.strip_prefix(' ').unwrap_or(line));
        }
    }
    lines.join("\n").trim().to_owned()
}
