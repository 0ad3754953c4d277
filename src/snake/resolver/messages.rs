//! Words the error for an undeclared name, with the hint that is most likely to help.

use super::BodyResolver;
use super::expressions::OutsideName;
use crate::snake::names::{did_you_mean, root_of};

/// The keywords that a misspelt name may have been meant for.
const VALUE_KEYWORDS: [&str; 4] = ["true", "false", "null", "self"];

impl BodyResolver<'_, '_> {
    pub(super) fn report_undeclared(&mut self, name: &OutsideName) {
        let engine = self.linker.engine();
        let root = root_of(&name.text);

        if engine.has_root(root, self.ignore_case) {
            let hint = did_you_mean(&name.text, engine.names());
            self.error(name.node, format!("the engine declares no `{}`{hint}", name.text));
        } else {
            self.error(name.root, format!("undeclared name `{root}`{}", self.hint_for(root)));
        }
    }

    fn hint_for(&self, word: &str) -> String {
        if self.locals.is_out_of_scope(word) {
            return "; its `var` is in a block that has ended".to_owned();
        }

        let engine_roots = self.linker.engine().names().map(root_of);
        let own_names = self.locals.visible_names().chain(self.linker.top_level_names());
        let candidates = own_names.chain(engine_roots).chain(VALUE_KEYWORDS);
        match word {
            "nil" | "None" | "nullptr" | "undefined" => "; did you mean `null`?".to_owned(),
            "this" => "; did you mean `self`?".to_owned(),
            // The engine's names usually start with a capital.
            _ if word.starts_with(char::is_uppercase) => self.linker.host_hint(word, candidates),
            _ => did_you_mean(word, candidates),
        }
    }
}
