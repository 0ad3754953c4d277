//! What an inspector is told about a field, in comments above it or after it on its line:
//!
//! ```lua
//! ---@range 0 10
//! ---@tooltip Metres a second
//! speed = 2.0,
//! target = nil, ---@entity
//! ```

use crate::lua::scripts::tokens::{is_name, token_length};
use foldhash::HashMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    pub range: Option<(f64, f64)>,
    pub tooltip: String,
    pub is_entity: bool,
}

/// The names that a file assigns to outside functions, as far as its tokens tell.
#[derive(Debug, Default)]
pub struct FieldAnnotations {
    by_name: HashMap<String, FieldAssignment>,
}

/// Of the assignments to one name, the first of those in the fewest braces is the likeliest to be the field.
#[derive(Debug)]
struct FieldAssignment {
    /// How many braces are open around it. `Class.name = 1` counts as inside the class's own.
    depth: usize,
    /// Its offset in the file.
    position: usize,
    annotation: Annotation,
}

/// The depth of a class's own fields.
const CLASS_DEPTH: usize = 1;

#[derive(Default)]
struct AnnotationScanner<'text> {
    found: FieldAnnotations,
    /// What the comments since the last statement or field have said.
    waiting: Annotation,
    /// The last name that was assigned on this line. A comment after it describes it.
    assigned_on_line: Option<&'text str>,
    last_token: &'text str,
    token_before_last: &'text str,
    /// For each block that is open, whether it is a function.
    open_blocks: Vec<bool>,
    open_braces: usize,
}

impl<'text> AnnotationScanner<'text> {
    fn take_token(&mut self, token: &'text str, position: usize) {
        if token == "\n" {
            self.assigned_on_line = None;
        } else if token.starts_with("--") {
            self.take_comment(token);
        } else if !token.trim().is_empty() {
            if token == "=" && self.is_after_field_name() {
                self.take_assignment(self.last_token, position);
            } else {
                self.take_other_code(token);
            }
            self.token_before_last = self.last_token;
            self.last_token = token;
        }
    }

    fn take_comment(&mut self, comment: &str) {
        match self.assigned_on_line.and_then(|name| self.found.by_name.get_mut(name)) {
            Some(assignment) => assignment.annotation.read(comment),
            None => self.waiting.read(comment),
        }
    }

    fn is_after_field_name(&self) -> bool {
        let is_in_function = self.open_blocks.contains(&true);
        is_name(self.last_token) && self.token_before_last != "local" && !is_in_function
    }

    fn take_assignment(&mut self, name: &'text str, position: usize) {
        let depth = self.open_braces.max(CLASS_DEPTH);
        let annotation = std::mem::take(&mut self.waiting);
        match self.found.by_name.get_mut(name) {
            Some(earlier) if earlier.depth <= depth => {
                if earlier.depth == depth && annotation != Annotation::default() {
                    earlier.annotation = annotation;
                }
            }
            _ => {
                self.found.by_name.insert(name.to_owned(), FieldAssignment { depth, position, annotation });
                self.assigned_on_line = Some(name);
            }
        }
    }

    fn take_other_code(&mut self, token: &str) {
        match token {
            "function" | "do" | "if" => self.open_blocks.push(token == "function"),
            "end" => _ = self.open_blocks.pop(),
            "{" => self.open_braces += 1,
            "}" => self.open_braces = self.open_braces.saturating_sub(1),
            _ => {}
        }

        // Only a name such as `Class.speed` may stand between a comment and its assignment.
        let may_lead_to_assignment = token == "." || (is_name(token) && token != "function");
        if !may_lead_to_assignment {
            self.waiting = Annotation::default();
        }
    }
}

impl FieldAnnotations {
    pub fn scan(text: &str) -> Self {
        let mut scanner = AnnotationScanner::default();
        let mut position = 0;
        while position < text.len() {
            let end = position + token_length(&text[position..]);
            scanner.take_token(&text[position..end], position);
            position = end;
        }
        scanner.found
    }

    pub fn get(&self, field: &str) -> Option<&Annotation> {
        self.by_name.get(field).map(|assignment| &assignment.annotation)
    }

    /// Whether the name is set where a class's own fields are.
    pub fn is_field(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|assignment| assignment.depth == CLASS_DEPTH)
    }

    /// Where a field is first written, for listing fields in the file's order.
    pub fn position(&self, field: &str) -> Option<usize> {
        self.by_name.get(field).map(|assignment| assignment.position)
    }

    /// The fields marked `@entity`. Their default is often nil, so the class table does not show them.
    pub fn entities(&self) -> impl Iterator<Item = &str> {
        self.by_name
            .iter()
            .filter(|(_, assignment)| assignment.annotation.is_entity && assignment.depth == CLASS_DEPTH)
            .map(|(name, _)| name.as_str())
    }
}

impl Annotation {
    fn read(&mut self, comment: &str) {
        let Some(text) = comment.trim_start_matches('-').trim().strip_prefix('@') else { return };
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
        match word {
            "entity" => self.is_entity = true,
            "tooltip" => self.tooltip = rest.trim().to_owned(),
            "range" => self.range = parse_range(rest),
            _ => {}
        }
    }
}

/// Reads `0 10` or `(0, 10)`.
fn parse_range(text: &str) -> Option<(f64, f64)> {
    let mut numbers = text.split([' ', '\t', ',', '(', ')']).filter(|part| !part.is_empty());
    let low: f64 = numbers.next()?.parse().ok()?;
    let high: f64 = numbers.next()?.parse().ok()?;
    (low <= high).then_some((low, high))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn only_code_outside_functions_counts() {
        let found = FieldAnnotations::scan(
            "local s = 'speed = 1' --[[ speed = 2 ]]\nlocal function f() if a then speed = 3 end speed = 4 end\n\
             local C = { stats = { speed = 1 },\n---@range -1 2.5\n---@tooltip 米 = m\nspeed = 2,\n\
             target = nil, ---@entity\nplain = 1 }\n---@range(0, 1)\nC.later = 0",
        );
        let speed = Annotation { range: Some((-1.0, 2.5)), tooltip: "米 = m".into(), is_entity: false };
        assert_eq!(found.get("speed"), Some(&speed));
        assert_eq!(found.get("plain"), Some(&Annotation::default()));
        assert_eq!(found.get("later").unwrap().range, Some((0.0, 1.0)));
        assert_eq!(found.entities().collect::<Vec<_>>(), ["target"]);
        assert!(found.position("stats") < found.position("speed"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_is_scanned_to_its_end(
            text in "([-=\\[\\]{}'\"\\\\\n a蛇.]|end|function|---@range 1 2|---@entity){0,40}"
        ) {
            let found = FieldAnnotations::scan(&text);
            prop_assert!(found.entities().all(|name| text.contains(name)));
        }
    }
}
