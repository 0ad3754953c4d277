//! What can be typed at the caret.
//!
//! The file is parsed with a letter added at the caret. So there is always a name there, in a scope, and where that name
//! stands in the tree says what is wanted. If the parser has skipped it, the tokens before it decide.

use super::describe::{Description, describe};
use super::model::{DeclarationId, EngineSymbol, Form, Model, Site, Symbol, Ty, is_source};
use super::tokens::{is_dot, open_call, tokens_before, words_at_end};
use super::{FileId, Kind, Project, library};
use bumpalo::Bump;
use foldhash::HashSet;
use plait::snake::bytecode::{BASIC_TYPES, INIT_METHOD, LIBRARY_CLASSES};
use plait::snake::checker::CALLBACKS;
use plait::snake::driver::MODULE_EXTENSIONS;
use plait::snake::linker::module_path;
use plait::snake::names::{continues_name, starts_name};
use plait::snake::syntax::ast::{ExpressionKind, TopLevelItemKind};
use plait::snake::syntax::{Keyword, Span, Token, TokenKind};

/// No keyword has it, and it goes on no number.
const PLACEHOLDER: &str = "Z";

const TOP_LEVEL_KEYWORDS: [&str; 7] = ["func", "var", "const", "class", "enum", "import", "host"];
const CLASS_KEYWORDS: [&str; 2] = ["func", "var"];
const STATEMENT_KEYWORDS: [&str; 16] = [
    "var", "const", "if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue",
    "return", "try", "catch", "atomic",
];
const EXPRESSION_KEYWORDS: [&str; 5] = ["true", "false", "null", "self", "func"];
const ANNOTATIONS: [&str; 9] =
    ["range", "tooltip", "entity", "header", "hide", "serialize", "type", "items", "order"];

pub struct Completions {
    /// What has been typed of it so far.
    pub replaced: Span,
    pub is_in_string: bool,
    /// The nearest first.
    pub items: Vec<(String, Description)>,
}

pub fn complete(project: &Project, file: FileId, offset: u32) -> Completions {
    let source = project.source(file);
    if !is_source(source) {
        return Completions { replaced: Span::empty_at(offset), is_in_string: false, items: Vec::new() };
    }
    let (before, after) = source.text().split_at(offset as usize);
    let text = [before, PLACEHOLDER, after].concat();

    let arena = Bump::new();
    let model = Model::with_text(project, file, &text, &arena);
    let tokens = tokens_before(&text, offset + 1, model.file(file).ignores_case, &arena);
    let mut list = List { model: &model, file, offset, items: Vec::new(), labels: HashSet::default() };

    let (mut start, mut is_in_string) = (offset, false);
    // If no token has the caret, a comment does.
    if let Some((token, earlier)) = tokens.split_last().filter(|(token, _)| token.span.end > offset) {
        if token.is_word() {
            start = token.span.start;
            list.add_for_word(token, earlier);
        } else if token.text.starts_with('"') {
            (start, is_in_string) = (token.span.start + 1, true);
            list.add_for_string(earlier);
        }
    }
    Completions { replaced: Span { start, end: offset }, is_in_string, items: list.items }
}

struct List<'m, 'a> {
    model: &'m Model<'a>,
    file: FileId,
    offset: u32,
    items: Vec<(String, Description)>,
    labels: HashSet<String>,
}

impl<'a> List<'_, 'a> {
    /// An earlier item of the same name hides it.
    fn add(&mut self, label: &str, description: impl FnOnce() -> Description) {
        if self.labels.insert(label.to_owned()) {
            self.items.push((label.to_owned(), description()));
        }
    }

    fn add_symbols<'n>(&mut self, symbols: impl IntoIterator<Item = (&'n str, Symbol<'a>)>) {
        let model = self.model;
        for (name, symbol) in symbols {
            let is_being_typed = matches!(symbol, Symbol::Declared(id)
                if id.file == self.file && model.place_of(id).span.touches(self.offset));
            if !is_being_typed && name.starts_with(starts_name) && name.chars().all(continues_name) {
                self.add(name, || describe(model, symbol));
            }
        }
    }

    fn add_words<'n>(&mut self, kind: Kind, words: impl IntoIterator<Item = &'n str>) {
        for word in words {
            self.add(word, || Description { kind, heading: String::new(), doc: String::new() });
        }
    }

    fn add_for_word(&mut self, word: &Token, earlier: &[Token]) {
        let (model, file) = (self.model, self.file);
        let site = model.file(file).outline.occurrence_at(word.span.start).map(|occurrence| occurrence.site);
        match (site, earlier) {
            (_, [.., at]) if at.kind == TokenKind::At => self.add_annotations(),
            (Some(Site::Declaration(index)), [.., keyword])
                if matches!(keyword.kind, TokenKind::Keyword(_)) =>
            {
                self.add_functions_to_declare(DeclarationId { file, index });
            }
            (Some(Site::Declaration(index)), _) if !model.file(file).outline.declarations[index].is_local => {
                self.add_for_start_of_declaration(earlier);
            }
            (Some(Site::Declaration(_) | Site::Key(_)), _) => {}
            (Some(Site::Type(path)), _) => self.add_types(path),
            (Some(Site::Host(path)), _) => {
                let prefix = &path[..path.rfind('.').map_or(0, |dot| dot + 1)];
                let declared = EngineSymbol::after(model.api(), prefix).into_iter();
                self.add_symbols(declared.map(|(name, symbol)| (name, Symbol::Engine(symbol))));
            }
            (Some(Site::Expression(node)), _) if let ExpressionKind::Member { base, .. } = node.kind => {
                self.add_members(model.symbol_of(file, base), &model.type_of(file, base));
            }
            (None, [whole @ .., dot]) if is_dot(dot) => {
                let symbol = model.symbol_of_words(file, self.offset, &words_at_end(whole));
                self.add_members(
                    symbol,
                    &symbol.map(|symbol| model.type_of_symbol(symbol)).unwrap_or_default(),
                );
            }
            (None, _) if !self.is_in_code() => self.add_for_start_of_declaration(earlier),
            _ => self.add_names(earlier.last()),
        }
    }

    /// Whether the caret is in a function, or in the declaration of a top-level variable.
    fn is_in_code(&self) -> bool {
        let analysis = &self.model.file(self.file).analysis;
        let mut items = analysis.tree.items.iter().filter(|item| item.span.touches(self.offset));
        analysis.resolution.scopes[1..].iter().any(|scope| scope.span.touches(self.offset))
            || items.any(|item| matches!(item.kind, TopLevelItemKind::Variables(_)))
    }

    fn class_around(&self) -> Option<DeclarationId> {
        let mut declarations = self.model.file(self.file).outline.declarations.iter();
        let index = declarations.position(|it| it.kind == Kind::Class && it.span.touches(self.offset))?;
        Some(DeclarationId { file: self.file, index })
    }

    /// At the top level or in a class. A word here and one on the next line are parsed as a declaration.
    fn add_for_start_of_declaration(&mut self, earlier: &[Token]) {
        use TokenKind::{CloseBrace, CloseParen, OpenBrace, Semicolon};
        let is_in_enum =
            |it: &super::model::Declaration| it.kind == Kind::Enum && it.span.touches(self.offset);
        let starts_one = earlier
            .last()
            .is_none_or(|last| matches!(last.kind, CloseBrace | CloseParen | OpenBrace | Semicolon));
        if !starts_one || self.model.file(self.file).outline.declarations.iter().any(is_in_enum) {
            return;
        }
        match self.class_around() {
            Some(class) => {
                self.add_words(Kind::Keyword, CLASS_KEYWORDS);
                self.add_overrides(class);
            }
            None => {
                self.add_words(Kind::Keyword, TOP_LEVEL_KEYWORDS);
                self.add_callbacks();
            }
        }
    }

    fn add_functions_to_declare(&mut self, id: DeclarationId) {
        let declaration = self.model.declaration(id);
        match (declaration.kind, self.model.parent_of(id)) {
            (Kind::Method, Some(class)) => self.add_overrides(class),
            (Kind::Function, _) if !declaration.is_local => self.add_callbacks(),
            _ => {}
        }
    }

    /// Those that the file does not have yet.
    fn add_callbacks(&mut self) {
        let outline = &self.model.file(self.file).outline;
        for name in CALLBACKS.into_iter().filter(|name| outline.top_level_named(name).is_none()) {
            let (parameters, doc) = library::callback(name).unwrap_or_default();
            let heading = format!("func {name}({parameters})");
            self.add(name, || Description { kind: Kind::Function, heading, doc: doc.to_owned() });
        }
    }

    fn add_overrides(&mut self, class: DeclarationId) {
        let model = self.model;
        let is_missing =
            |name: &str| model.children_of(class).all(|own| model.declaration(own).name.text != name);
        let inherited = model.lineage(class).skip(1).flat_map(|base| model.children_of(base));
        let methods = inherited.filter(|&member| model.declaration(member).kind == Kind::Method);
        self.add_symbols(methods.map(|method| model.with_name(method)).filter(|(name, _)| is_missing(name)));
        self.add_words(Kind::Method, [INIT_METHOD].into_iter().filter(|name| is_missing(name)));
    }

    fn add_annotations(&mut self) {
        self.add_words(Kind::Keyword, ANNOTATIONS);
        let attributes = self.model.api().attributes.iter();
        self.add_symbols(
            attributes.map(|it| (it.name.as_str(), Symbol::Engine(EngineSymbol::Attribute(it)))),
        );
    }

    fn add_names(&mut self, previous: Option<&Token>) {
        use TokenKind::{CloseBrace, CloseParen, Colon, OpenBrace, Semicolon};
        // The engine's classes and components are only types, unless functions have their names as prefixes.
        let model = self.model;
        let is_value = |(_, symbol): &(&str, Symbol<'a>)| {
            !matches!(symbol, Symbol::Engine(EngineSymbol::Class(_) | EngineSymbol::Component(_)))
                || !model.symbols_under(*symbol).is_empty()
        };
        self.add_symbols(model.visible_at(self.file, self.offset).into_iter().filter(is_value));

        self.add_words(Kind::Keyword, EXPRESSION_KEYWORDS);
        if self.class_around().and_then(|class| model.base_of(class)).is_some() {
            self.add_words(Kind::Keyword, ["super"]);
        }
        match previous.map(|token| token.kind) {
            Some(Semicolon | OpenBrace | CloseBrace | CloseParen | Colon)
            | Some(TokenKind::Keyword(Keyword::Else | Keyword::Do)) => {
                self.add_words(Kind::Keyword, STATEMENT_KEYWORDS)
            }
            Some(TokenKind::OpenParen) => self.add_words(Kind::Keyword, ["var"]),
            Some(TokenKind::Name) => {
                self.add_words(Kind::Keyword, ["in", "is"].into_iter().chain(STATEMENT_KEYWORDS))
            }
            _ => {}
        }
    }

    /// `path` ends in the word that is being typed.
    fn add_types(&mut self, path: &str) {
        let model = self.model;
        let candidates = match path.rsplit_once('.') {
            Some((whole, _)) => {
                model.type_named(self.file, whole).map_or(Vec::new(), |it| model.symbols_under(it))
            }
            None => model.visible_at(self.file, self.offset),
        };
        self.add_symbols(candidates.into_iter().filter(|&(_, symbol)| leads_to_type(model, symbol)));
        if !path.contains('.') {
            self.add_words(Kind::Keyword, BASIC_TYPES);
            self.add_words(Kind::Class, LIBRARY_CLASSES);
        }
    }

    /// `whole` is what the name before the dot stands for, and `ty` what it holds.
    fn add_members(&mut self, whole: Option<Symbol<'a>>, ty: &Ty<'a>) {
        let model = self.model;
        self.add_symbols(whole.into_iter().flat_map(|whole| model.symbols_under(whole)));
        self.add_symbols(model.members_of(ty));

        let is_value = |symbol| match symbol {
            Symbol::Declared(id) => matches!(model.declaration(id).form, Form::Variable(..)),
            Symbol::Engine(declared) => declared.value_type().is_some(),
            _ => true,
        };
        if !ty.is_known() && whole.is_none_or(is_value) {
            self.add_any_members();
        }
    }

    /// For a value that is unknown: those of the classes that the file can name, and the built-in methods.
    fn add_any_members(&mut self) {
        let model = self.model;
        for file in [self.file].into_iter().chain(model.graph.imports_of(self.file)) {
            let members = model.declarations_in(file).filter(|&id| model.is_class_member(id));
            self.add_symbols(members.map(|member| model.with_name(member)));
        }
        for ty in ["vec4", "array", "map", "string", "vec2", "vec3", "quat"] {
            self.add_symbols(model.members_of(&Ty::Basic(ty)));
        }
    }

    fn add_for_string(&mut self, earlier: &[Token]) {
        let Some(previous) = earlier.last() else { return };
        if previous.text.eq_ignore_ascii_case("import") {
            return self.add_modules();
        }
        let starts_argument = matches!(previous.kind, TokenKind::OpenParen | TokenKind::Comma);
        let call = open_call(earlier).filter(|_| starts_argument);
        match call.and_then(|call| Site::of_argument(earlier[call.callee].text, call.argument)) {
            Some(Site::Component) => {
                let components = self.model.api().components.iter();
                self.add_symbols(
                    components.map(|it| (it.name.as_str(), Symbol::Engine(EngineSymbol::Component(it)))),
                );
            }
            Some(_) => {
                let model = self.model;
                let is_function = |&id: &DeclarationId| {
                    model.declaration(id).kind == Kind::Function && model.declaration(id).is_top_level()
                };
                self.add_symbols(
                    model.declarations_in(self.file).filter(is_function).map(|id| model.with_name(id)),
                );
            }
            None => {}
        }
    }

    fn add_modules(&mut self) {
        let (project, own) = (self.model.project, self.file);
        for source in project.files().filter(|&file| file != own).map(|file| project.source(file)) {
            if MODULE_EXTENSIONS.contains(&source.extension.as_str()) {
                let heading = format!("{}.{}", source.name, source.extension);
                let description = || Description { kind: Kind::Module, heading, doc: String::new() };
                self.add(&module_path(&source.name), description);
            }
        }
    }
}

/// Whether it is a type, or may be the start of a type's name.
fn leads_to_type(model: &Model, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Declared(id) => {
            matches!(model.declaration(id).form, Form::Class(_) | Form::Enum | Form::Alias(_))
        }
        Symbol::Engine(EngineSymbol::Prefix(prefix)) => {
            let mut names = model.project.engine.names.type_names();
            names.any(|name| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with('.')))
        }
        Symbol::Engine(declared) => declared.as_type().is_some(),
        _ => false,
    }
}
