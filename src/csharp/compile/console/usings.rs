//! The `using` directives that code from a console has: the usual ones, and those of its script's file.

use crate::csharp::compile::classes::{DiscoveredClass, ends_name};
use crate::runtime::Source;
use std::collections::BTreeSet;
use std::sync::Arc;

const USUAL_NAMESPACES: [&str; 4] = ["System", "System.Collections.Generic", "System.Linq", "Plait"];

/// Each is what stands between `using` and the semicolon.
#[derive(Default)]
pub struct Usings {
    pub outside_namespace: BTreeSet<String>,
    pub inside_namespace: BTreeSet<String>,
}

impl Usings {
    /// `engine_namespace` is that of the bindings, and may be empty.
    pub fn around(class: &DiscoveredClass, sources: &[Arc<Source>], engine_namespace: &str) -> Self {
        let mut usings = Self::default();
        usings.outside_namespace.extend(USUAL_NAMESPACES.map(String::from));
        if !engine_namespace.is_empty() {
            usings.outside_namespace.insert(super::wrapper::escaped(engine_namespace));
        }
        for source in sources {
            usings.add_from(source.text(), source.id == class.source);
        }
        usings
    }

    /// Reads the directives at the top of a file. Of any file but the script's own, only the global ones count. Those
    /// under an `#if` are left out, since they may name what does not exist.
    fn add_from(&mut self, text: &str, is_own_file: bool) {
        let text = head_without_comments_and_conditions(text);
        let mut is_in_namespace = false;
        for statement in text.split([';', '{']).map(str::trim) {
            if let Some(directive) =
                after_word(statement, "global").and_then(|rest| after_word(rest, "using"))
            {
                self.outside_namespace.insert(directive.into());
            } else if !is_own_file {
                return;
            } else if let Some(directive) = after_word(statement, "using") {
                let place =
                    if is_in_namespace { &mut self.inside_namespace } else { &mut self.outside_namespace };
                place.insert(directive.into());
            } else if after_word(statement, "namespace").is_some() {
                is_in_namespace = true;
            } else {
                return;
            }
        }
    }
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.strip_prefix(word).filter(|rest| rest.starts_with(ends_name)).map(str::trim_start)
}

/// The text up to the end of the first line that closes a block, which is past all directives. No string comes before
/// those, so nothing that looks like a comment there is anything else.
fn head_without_comments_and_conditions(text: &str) -> String {
    let mut kept = String::new();
    let mut conditions = 0;
    let mut is_in_comment = false;
    for mut line in text.lines().map(str::trim) {
        if let Some(directive) = line.strip_prefix('#').filter(|_| !is_in_comment).map(str::trim_start) {
            conditions += i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
            continue;
        }
        while conditions == 0 && !line.is_empty() {
            if is_in_comment {
                let end = line.split_once("*/");
                is_in_comment = end.is_none();
                line = end.map_or("", |(_, rest)| rest);
            } else {
                let (code, comment) = line.split_at(line.find('/').unwrap_or(line.len()));
                kept.extend([code, " "]);
                is_in_comment = comment.starts_with("/*");
                line = comment.strip_prefix("/*").unwrap_or_default();
                if code.contains('}') {
                    return kept;
                }
            }
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_directives_that_are_in_force_are_read() {
        let text = "/* using A;\nusing B; */ global using C; // using D;\n#if EDITOR\nusing E;\n#endif\n\
                    using F = G.H<int>; namespace Game {\nusing static I;\n\
                    class J { void K() { using var l = M(); } } }";
        let mut usings = Usings::default();
        usings.add_from(text, false);
        assert_eq!(Vec::from_iter(&usings.outside_namespace), ["C"]);
        usings.add_from(text, true);
        assert_eq!(Vec::from_iter(&usings.outside_namespace), ["C", "F = G.H<int>"]);
        assert_eq!(Vec::from_iter(&usings.inside_namespace), ["static I"]);
    }
}
