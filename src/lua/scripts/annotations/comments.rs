//! What one comment says.

use crate::lua::scripts::annotations::type_names::TypeName;
use std::rc::Rc;

/// A comment of the form `---@word rest`.
#[derive(Clone, Copy)]
pub struct Tag<'text> {
    pub word: &'text str,
    pub rest: &'text str,
    pub line: u32,
}

/// All that the comments say of one field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotation {
    pub range: Option<(f64, f64)>,
    pub tooltip: String,
    pub header: String,
    pub is_entity: bool,
    pub is_hidden: bool,
    pub is_serialized: bool,
    pub ty: Option<Rc<TypeName>>,
    pub attributes: Vec<AttributeUse>,
}

/// A tag that is not Plait's. It may be the engine's, the language server's, or anyone's.
#[derive(Clone, Debug, PartialEq)]
pub struct AttributeUse {
    pub name: String,
    /// With their brackets, or empty.
    pub arguments: String,
    pub line: u32,
}

/// The length of the name that `text` starts with.
fn name_length(text: &str, is_part: impl Fn(char) -> bool) -> usize {
    text.find(|character| !is_part(character)).unwrap_or(text.len())
}

/// Splits off a name, which may have dots, and what follows it.
pub fn split_path(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(name_length(text, |character| {
        character.is_alphanumeric() || matches!(character, '_' | '.')
    }))
}

impl<'text> Tag<'text> {
    pub fn of(comment: &'text str, line: u32) -> Option<Self> {
        let text = comment.trim_start_matches('-').trim().strip_prefix('@')?;
        let (word, rest) = text
            .split_at(name_length(text, |character| character.is_ascii_alphanumeric() || character == '_'));
        Some(Self { word, rest, line })
    }

    /// Whether it is one of Plait's that mean nothing away from a field.
    pub fn needs_field(self) -> bool {
        matches!(self.word, "entity" | "header" | "hide" | "range" | "serialize" | "tooltip")
    }

    /// What is wrong with one of Plait's.
    pub fn problem(self) -> Option<&'static str> {
        match self.word {
            "range" if parse_range(self.rest).is_none() => {
                Some("@range takes two numbers, the lower one first")
            }
            "header" if self.rest.trim().is_empty() => Some("@header needs a title"),
            _ => None,
        }
    }

    pub fn as_attribute(self) -> Option<AttributeUse> {
        let arguments = if self.rest.starts_with('(') { self.rest } else { "" };
        let is_plaits = self.needs_field() || matches!(self.word, "type" | "");
        (!is_plaits).then(|| AttributeUse {
            name: self.word.to_owned(),
            arguments: arguments.to_owned(),
            line: self.line,
        })
    }
}

impl Annotation {
    pub fn of(tags: &[Tag]) -> Self {
        let mut annotation = Self::default();
        for tag in tags {
            match tag.word {
                "entity" => annotation.is_entity = true,
                "hide" => annotation.is_hidden = true,
                "serialize" => annotation.is_serialized = true,
                "tooltip" => annotation.tooltip = tag.rest.trim().to_owned(),
                "header" => annotation.header = tag.rest.trim().to_owned(),
                "range" => annotation.range = parse_range(tag.rest),
                "type" => annotation.ty = TypeName::parse(tag.rest),
                // The language server's `---@field name? type`.
                "type?" => {
                    annotation.ty = TypeName::parse(tag.rest).map(|ty| Rc::new(TypeName::Optional(ty)))
                }
                _ => annotation.attributes.extend(tag.as_attribute()),
            }
        }
        annotation
    }
}

/// Reads `0 10` or `(0, 10)`.
fn parse_range(text: &str) -> Option<(f64, f64)> {
    let mut numbers = text.split([' ', '\t', ',', '(', ')']).filter(|part| !part.is_empty());
    let low: f64 = numbers.next()?.parse().ok()?;
    let high: f64 = numbers.next()?.parse().ok()?;
    (low <= high).then_some((low, high))
}
