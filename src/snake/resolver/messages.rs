//! Words the error for an undeclared name, with the hint that is most likely to help.

use super::BodyResolver;
use super::expressions::OutsideName;
use crate::snake::bytecode::{ValueType, is_private};
use crate::snake::linker::{TopLevelKind, TopLevelName};
use crate::snake::names::{closest, did_you_mean, hint_for_foreign_name, root_of};
use crate::snake::syntax::ast::{Expression, Name};

/// The keywords that a misspelt name may have been meant for.
const VALUE_KEYWORDS: [&str; 4] = ["true", "false", "null", "self"];

impl BodyResolver<'_, '_> {
    pub(super) fn report_undeclared(&mut self, name: &OutsideName) {
        let engine = self.linker.engine();
        let root = root_of(&name.text);

        if engine.has_root(root, self.ignore_case) {
            let hint = did_you_mean(&name.text, engine.names());
            self.error(name.node, format!("the engine declares no `{}`{hint}", name.text));
        } else if !self.linker.lacks_open_import() {
            self.error(name.root, format!("undeclared name `{root}`{}", self.hint_for(root)));
        }
    }

    /// Reports that a module or an enum, which source calls `spelling`, lacks a name.
    pub(super) fn report_missing_member(
        &mut self,
        node: &Expression,
        whole: TopLevelName,
        spelling: &str,
        member: Name,
    ) {
        let name = member.text;
        if !self.is_reporting() || member.is_missing() {
            return;
        }
        let message = if whole.kind == TopLevelKind::Enum {
            let members = self.linker.program.enums[whole.index as usize].members.iter();
            let hint = did_you_mean(name, members.map(|(member, _)| member.as_str()));
            format!("the enum `{spelling}` has no member `{name}`{hint}")
        } else {
            let (path, Some(interface)) = self.linker.module_of(whole) else { return };
            let names = || interface.exports.iter().map(|(export, _)| export.as_str());
            if names().any(|export| export == name) {
                format!("`{name}` is private to {path:?}, since it starts with `_`")
            } else {
                format!(
                    "{path:?} has no `{name}`{}",
                    did_you_mean(name, names().filter(|other| !is_private(other)))
                )
            }
        };
        self.error(node, message);
    }

    /// The hint for a name that is right but for what should come before it.
    fn hint_for_qualifier(&self, word: &str) -> Option<String> {
        if let Some(class) = self.class {
            let lineage = self.linker.lineage(&ValueType::named(class.text));
            let is_member = lineage.fields().chain(lineage.methods()).any(|member| member == word);
            let members = lineage.fields().chain(lineage.methods());
            match (self.locals.find("this"), word) {
                (Some(_), _) if is_member => return Some(format!("; did you mean `this.{word}`?")),
                (Some(_), "super") => {
                    return Some("; it only calls a method, as in `super.init()`".to_owned());
                }
                (Some(_), "base") => return Some("; did you mean `super`?".to_owned()),
                (Some(_), _)
                    if let Some(meant) = closest(word, members)
                        && !self.is_near_own_name(word) =>
                {
                    return Some(format!("; did you mean `this.{meant}`?"));
                }
                (None, _) if is_member || word == "this" => {
                    return Some("; a field's default cannot use its object, but `init` can".to_owned());
                }
                _ => {}
            }
        }
        self.linker.hint_from_imports(word)
    }

    fn is_near_own_name(&self, word: &str) -> bool {
        closest(word, self.locals.visible_names().chain(self.linker.top_level_names())).is_some()
    }

    fn hint_for(&self, word: &str) -> String {
        if self.locals.is_out_of_scope(word) {
            return "; its `var` is in a block that has ended".to_owned();
        }

        if let Some(hint) = self.hint_for_qualifier(word).or_else(|| hint_for_foreign_name(word)) {
            return hint;
        }
        let engine_roots = self.linker.engine().names().map(root_of);
        let own_names = self.locals.visible_names().chain(self.linker.top_level_names().map(root_of));
        let candidates = own_names.chain(engine_roots).chain(VALUE_KEYWORDS);
        match word {
            "super" => "; it is only in the methods of a class".to_owned(),
            "this" => "; it is only in the methods of a class, and the entity is `self`".to_owned(),
            // The engine's names usually start with a capital.
            _ if word.starts_with(char::is_uppercase) => self.linker.host_hint(word, candidates),
            _ => did_you_mean(word, candidates),
        }
    }
}
