//! Warns of names that nothing uses, among them functions whose names just miss those of the engine's callbacks.

use foldhash::HashSet;

use super::findings::Findings;
use crate::snake::bytecode::is_private;
use crate::snake::linker::{Linker, TopLevelId, TopLevelKind, TopLevelName, module_path};
use crate::snake::resolver::{DefinitionKind, FileResolver, Meaning, Resolution, ScopeId, dotted_text};
use crate::snake::syntax::ast::{FunctionDeclaration, ImportDeclaration, Name, TopLevelItemKind};
use crate::support::nearest_name;

/// The functions that Plait calls by name.
pub const CALLBACKS: [&str; 8] =
    ["_Main", "OnCreate", "OnUpdate", "OnEnable", "OnDisable", "OnReload", "OnRestore", "OnDestroy"];

/// How the files of a script use its top-level names.
#[derive(Default)]
pub(super) struct Usage<'a> {
    /// The functions that are called by name, by their indices.
    pub called: HashSet<u32>,
    /// Those that are used as values.
    pub passed: HashSet<u32>,
    /// The texts of strings, since a message names its function in one.
    pub quoted: HashSet<&'a str>,
    names: HashSet<TopLevelId>,
    /// The paths of the modules that those names are from.
    modules: HashSet<&'a str>,
}

pub(super) fn report_locals(resolution: &Resolution, is_read: &[bool], findings: &mut Findings) {
    for (definition, &is_read) in resolution.definitions.iter().zip(is_read) {
        let is_variable = matches!(definition.kind, DefinitionKind::Variable | DefinitionKind::Constant);
        if is_variable && definition.scope != ScopeId::FILE && !is_read {
            report_local(definition.name, "", findings);
        }
    }
}

fn report_local(name: Name, kind: &str, findings: &mut Findings) {
    if !is_private(name.text) {
        let message = || format!("{kind}`{0}` is never read; if that is meant, call it `_{0}`", name.text);
        findings.warn(name.span, message);
    }
}

impl<'a> Usage<'a> {
    pub fn note_top_level_uses(&mut self, linker: &'a Linker, file: &FileResolver) {
        for name_use in &file.resolution.uses {
            if let Meaning::TopLevel(name) = name_use.meaning {
                self.note(linker, name);
            }
        }

        // The values of an enum's members are folded before any name is resolved.
        let mut pending = Vec::new();
        for item in file.tree.items {
            if let TopLevelItemKind::Enum(declaration) = item.kind {
                pending.extend(declaration.members.iter().filter_map(|member| member.value));
            }
        }
        while let Some(node) = pending.pop() {
            if let Some(name) = dotted_text(node).and_then(|text| linker.lookup(&text, file.ignore_case)) {
                self.note(linker, name);
            }
            pending.extend(node.kind.children());
        }
    }

    fn note(&mut self, linker: &'a Linker, name: TopLevelName) {
        self.names.insert(name.id);
        self.modules.extend(linker.origin_of(name));
    }

    /// `is_read` is for the file's locals.
    pub fn report_top_level(
        &self,
        linker: &Linker,
        file: &FileResolver,
        is_read: &[bool],
        findings: &mut Findings,
    ) {
        for item in file.tree.items {
            match &item.kind {
                TopLevelItemKind::Import(import) => self.check_import(import, findings),
                TopLevelItemKind::Function(function) => {
                    self.check_callback(linker, &file.resolution, function.name, findings);
                    self.check_parameters(&file.resolution, function, is_read, findings);
                }
                _ => {}
            }
        }

        for definition in &file.resolution.definitions {
            let name = definition.name;
            let is_callback =
                linker.lookup("_Main", false).map(Meaning::TopLevel) == file.resolution.meaning_of_name(name);
            let is_own = definition.scope == ScopeId::FILE && definition.kind != DefinitionKind::Module;
            if is_own && is_private(name.text) && !is_callback && !self.is_used(&file.resolution, name) {
                findings.warn(name.span, || format!("`{}` is private, and is never used", name.text));
            }
        }
    }

    fn is_used(&self, resolution: &Resolution, name: Name) -> bool {
        let Some(Meaning::TopLevel(declared)) = resolution.meaning_of_name(name) else { return true };
        self.names.contains(&declared.id) || self.quoted.contains(name.text)
    }

    /// An import may be there only to give the module's variables their values. `as _name` says so.
    fn check_import(&self, import: &ImportDeclaration, findings: &mut Findings) {
        let is_meant = import.alias.is_some_and(|alias| is_private(alias.text));
        if !is_meant && !self.modules.contains(module_path(import.path).as_str()) {
            findings.warn(import.path_span, || format!("nothing of {:?} is used", import.path));
        }
    }

    fn check_callback(&self, linker: &Linker, resolution: &Resolution, name: Name, findings: &mut Findings) {
        if self.is_used(resolution, name) || CALLBACKS.contains(&name.text) {
            return;
        }
        let letters = name.text.replace('_', "");
        let is_meant = |callback: &&str| match callback.strip_prefix('_') {
            // Too many words are one slip away from so short a name.
            Some(bare) => letters.eq_ignore_ascii_case(bare),
            None => letters == *callback || nearest_name(&letters, [*callback], 1).is_some(),
        };
        if let Some(meant) = CALLBACKS.into_iter().find(is_meant)
            && linker.lookup(meant, false).is_none()
        {
            findings
                .warn(name.span, || format!("Plait does not call `{}`; did you mean `{meant}`?", name.text));
        }
    }

    /// The parameters of a callback, a listener or a message are its caller's choice. So this is only for a function
    /// that the script calls itself, and in no other way.
    fn check_parameters(
        &self,
        resolution: &Resolution,
        function: &FunctionDeclaration,
        is_read: &[bool],
        findings: &mut Findings,
    ) {
        let name = function.name;
        let Some(index) = resolution.declared_index(name, TopLevelKind::Function) else { return };
        let is_event = name.text.strip_prefix("On").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        if is_event
            || !self.called.contains(&index)
            || self.passed.contains(&index)
            || self.quoted.contains(name.text)
        {
            return;
        }
        for parameter in function.parameters {
            if let Some(Meaning::Local(id)) = resolution.meaning_of_name(parameter.name)
                && !is_read[id.0 as usize]
            {
                report_local(parameter.name, "the parameter ", findings);
            }
        }
    }
}
