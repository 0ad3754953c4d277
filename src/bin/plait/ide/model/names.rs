//! Finds the symbol that a name stands for, from what the resolver has made of it.

use super::{DeclarationId, EngineSymbol, Form, Model, Occurrence, Site, Symbol};
use crate::ide::FileId;
use plait::snake::bytecode::{Builtin, is_private};
use plait::snake::linker::{ExternalFunction, TopLevelName, module_path};
use plait::snake::resolver::{Definition, Meaning};
use plait::snake::syntax::ast::{Expression, ExpressionKind};
use plait::snake::syntax::with_stack;

impl<'a> Model<'a> {
    pub fn symbol_at(&self, file: FileId, occurrence: &Occurrence<'a>) -> Option<Symbol<'a>> {
        let api = self.api();
        match occurrence.site {
            Site::Declaration(index) => Some(Symbol::Declared(DeclarationId { file, index })),
            Site::Expression(node) => self.symbol_of(file, node),
            Site::Type(path) => self.type_named(file, path),
            Site::Host(path) => EngineSymbol::named(api, path).map(Symbol::Engine),
            Site::Import => self.module_at(file, occurrence.text).map(Symbol::Module),
            Site::Annotation => {
                Some(Symbol::Engine(EngineSymbol::Attribute(api.attribute(occurrence.text)?)))
            }
            Site::Key(entry) => Some(Symbol::Key(file, entry)),
            Site::Component => Some(Symbol::Engine(EngineSymbol::Component(api.component(occurrence.text)?))),
            Site::Index(_) | Site::Message => None,
        }
    }

    /// That of a name or a member.
    pub fn symbol_of(&self, file: FileId, node: &'a Expression<'a>) -> Option<Symbol<'a>> {
        let key = std::ptr::from_ref(node);
        if let Some(&known) = self.symbols.borrow().get(&key) {
            return known;
        }
        let symbol = with_stack(|| self.find_symbol(file, node));
        self.symbols.borrow_mut().insert(key, symbol);
        symbol
    }

    fn find_symbol(&self, file: FileId, node: &'a Expression<'a>) -> Option<Symbol<'a>> {
        let (ExpressionKind::Name(name) | ExpressionKind::Member { name, .. }) = node.kind else {
            return None;
        };
        let (model, engine) = (self.file(file), &self.project.engine.names);
        let in_engine = |name: &str| EngineSymbol::named(self.api(), name).map(Symbol::Engine);
        match (model.uses.get(&node.span).map(|name_use| name_use.meaning), node.kind) {
            (Some(Meaning::Local(id)), _) => self.defined(file, model.analysis.resolution.definition(id)),
            (Some(Meaning::Super(_)), _) => None,
            (Some(Meaning::External(ExternalFunction::Builtin(builtin))), _) => {
                Some(Symbol::Builtin(builtin))
            }
            (Some(Meaning::External(function)), _) => in_engine(engine.signature(function).name),
            (Some(Meaning::HostConstant(constant)), _) => in_engine(engine.constant_name(constant)),
            (_, ExpressionKind::Member { base, .. }) => {
                let under =
                    self.symbol_of(file, base).and_then(|whole| self.symbol_under(file, whole, name.text));
                under.or_else(|| self.member_named(&self.type_of(file, base), name.text))
            }
            (Some(Meaning::TopLevel(declared)), _) => self.top_level_symbol(file, declared, name.text),
            // The resolver takes a dotted name of the engine's as a whole, and passes over the values of an enum.
            _ => self.sibling_in_enum(file, node, name.text).or_else(|| self.global_named(file, name.text)),
        }
    }

    fn defined(&self, file: FileId, definition: &Definition) -> Option<Symbol<'a>> {
        let index = self.file(file).outline.declared_by(definition.name)?;
        Some(Symbol::Declared(DeclarationId { file, index }))
    }

    fn top_level_symbol(&self, file: FileId, declared: TopLevelName, name: &str) -> Option<Symbol<'a>> {
        let analysis = &self.file(file).analysis;
        match analysis.resolution.definition_of(Meaning::TopLevel(declared)) {
            Some(definition) => self.defined(file, definition),
            None => {
                let module = self.graph.target_of(file, analysis.linker.origin_of(declared)?)?;
                self.symbol_under(file, Symbol::Module(module), name)
            }
        }
    }

    /// An earlier member of the enum in whose declaration the node is.
    fn sibling_in_enum(&self, file: FileId, node: &Expression, name: &str) -> Option<Symbol<'a>> {
        let declarations = &self.file(file).outline.declarations;
        let around =
            declarations.iter().find(|it| matches!(it.form, Form::Enum) && it.span.contains(node.span))?;
        let is_it = |&index: &usize| {
            declarations[index].name.text == name && declarations[index].span.end <= node.span.start
        };
        around
            .children
            .iter()
            .copied()
            .find(is_it)
            .map(|index| Symbol::Declared(DeclarationId { file, index }))
    }

    /// What a word means outside any function.
    fn global_named(&self, file: FileId, word: &str) -> Option<Symbol<'a>> {
        let model = self.file(file);
        if let Some(declared) = model.analysis.linker.lookup(word, model.ignores_case) {
            return self.top_level_symbol(file, declared, word);
        }
        let builtin = || Builtin::named(word).map(Symbol::Builtin);
        let constant = || Builtin::constant_names().find(|name| *name == word).map(Symbol::BuiltinConstant);
        EngineSymbol::named(self.api(), word).map(Symbol::Engine).or_else(builtin).or_else(constant)
    }

    /// What a type's name means, or the words that it starts with. Variables and functions hide no type.
    pub fn type_named(&self, file: FileId, path: &str) -> Option<Symbol<'a>> {
        let mut words = path.split('.');
        let root = self.global_named(file, words.next()?);
        let is_own_type = |symbol: &Symbol| match *symbol {
            Symbol::Declared(id) => {
                matches!(self.declaration(id).form, Form::Class(_) | Form::Enum | Form::Alias(_))
            }
            Symbol::Compiled(..) => true,
            _ => false,
        };
        match root.filter(is_own_type) {
            Some(root) => words.try_fold(root, |whole, word| self.symbol_under(file, whole, word)),
            None => EngineSymbol::named(self.api(), path).map(Symbol::Engine),
        }
    }

    /// What some words with dots between them would mean at a place where the parser has not seen them.
    pub fn symbol_of_words(&self, file: FileId, offset: u32, words: &[&str]) -> Option<Symbol<'a>> {
        let (first, members) = words.split_first()?;
        let (_, root) = self.visible_at(file, offset).into_iter().find(|(name, _)| name == first)?;
        members.iter().try_fold(root, |whole, word| {
            self.symbol_under(file, whole, word)
                .or_else(|| self.member_named(&self.type_of_symbol(whole), word))
        })
    }

    /// Every name that code at this place can start with, the nearest first. One may be hidden by an earlier one.
    pub fn visible_at(&self, file: FileId, offset: u32) -> Vec<(&str, Symbol<'a>)> {
        let analysis = &self.file(file).analysis;
        let own = analysis.resolution.visible_at(offset);
        let mut found: Vec<_> = own
            .filter_map(|definition| Some((definition.name.text, self.defined(file, definition)?)))
            .collect();
        found.reverse();

        let is_imported = |name: &&str| {
            let declared = analysis.linker.lookup(name, false);
            !name.contains('.')
                && declared.is_some_and(|declared| analysis.linker.origin_of(declared).is_some())
        };
        let mut imported: Vec<_> = analysis.linker.top_level_names().filter(is_imported).collect();
        imported.sort_unstable();
        found.extend(imported.into_iter().filter_map(|name| Some((name, self.global_named(file, name)?))));

        let of_engine = EngineSymbol::after(self.api(), "").into_iter();
        found.extend(of_engine.map(|(name, symbol)| (name, Symbol::Engine(symbol))));
        found.extend(
            crate::ide::library::builtins().map(|builtin| (builtin.name(), Symbol::Builtin(builtin))),
        );
        found.extend(Builtin::constant_names().map(|name| (name, Symbol::BuiltinConstant(name))));
        found
    }

    /// The file that an import means by a path as it is written.
    pub fn module_at(&self, file: FileId, written: &str) -> Option<FileId> {
        self.graph.target_of(file, &module_path(written))
    }

    /// What follows the dot after a module, an enum, or a prefix of the engine's.
    pub fn symbols_under(&self, whole: Symbol<'a>) -> Vec<(&'a str, Symbol<'a>)> {
        match whole {
            Symbol::Declared(id) => match self.declaration(id).form {
                Form::Alias(path) => {
                    self.module_at(id.file, path).map_or(Vec::new(), |file| self.exports_of(file))
                }
                Form::Enum => self.children_of(id).map(|member| self.with_name(member)).collect(),
                _ => Vec::new(),
            },
            Symbol::Module(file) => self.exports_of(file),
            Symbol::Engine(symbol) => {
                let found = EngineSymbol::after(self.api(), &(symbol.full_name() + "."));
                found.into_iter().map(|(name, symbol)| (name, Symbol::Engine(symbol))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// One of those, as `reader` spells it.
    fn symbol_under(&self, reader: FileId, whole: Symbol<'a>, word: &str) -> Option<Symbol<'a>> {
        if let Symbol::Module(file) = whole
            && let Some(index) = self.file(file).outline.top_level_named(word)
        {
            return Some(Symbol::Declared(DeclarationId { file, index }));
        }
        let all = self.symbols_under(whole);
        let exact = all.iter().find(|(name, _)| *name == word);
        exact
            .or_else(|| all.iter().find(|(name, _)| self.file(reader).spells(word, name)))
            .map(|found| found.1)
    }

    fn exports_of(&self, file: FileId) -> Vec<(&'a str, Symbol<'a>)> {
        let exports = self.graph.nodes[file].interface.exports.iter().filter(|(name, _)| !is_private(name));
        let with_symbol = |(name, export): &'a (String, _)| {
            let declared = self.file(file).outline.top_level_named(name);
            let declared = declared.map(|index| Symbol::Declared(DeclarationId { file, index }));
            (name.as_str(), declared.unwrap_or(Symbol::Compiled(file, name, export)))
        };
        exports.map(with_symbol).collect()
    }

    pub fn with_name(&self, id: DeclarationId) -> (&'a str, Symbol<'a>) {
        (self.declaration(id).name.text, Symbol::Declared(id))
    }
}
