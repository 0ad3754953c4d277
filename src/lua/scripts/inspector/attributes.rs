//! The engine's attributes on fields, and warnings about a file's annotations.
//!
//! An annotation is a comment, so a mistake in one never stops a script from loading.

use crate::lua::scripts::annotations::{AttributeUse, FieldAnnotations};
use crate::lua::scripts::files::FileId;
use crate::lua::scripts::inspector::types::BUILT_IN_TYPES;
use crate::lua::scripts::tokens::code_tokens;
use crate::lua::state::Lua;
use crate::runtime::{Api, Attribute, Source, Value, Values};
use crate::support::suggestion;
use bumpalo::Bump;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// The engine may yet declare more, and other files may yet load.
    AtLoad,
    /// An unknown name is a mistake too.
    Full,
}

/// The language server's types that say nothing to Plait.
const VAGUE_TYPES: [&str; 10] =
    ["any", "false", "fun", "function", "lightuserdata", "nil", "table", "thread", "unknown", "userdata"];

/// The text of a string in quotes.
fn unquote(token: &str) -> Option<String> {
    let quote = token.chars().next().filter(|first| matches!(first, '"' | '\''))?;
    let mut characters = token[1..].strip_suffix(quote)?.chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => match characters.next()? {
                'n' => '\n',
                't' => '\t',
                escaped @ ('\\' | '"' | '\'') => escaped,
                _ => return None,
            },
            _ => character,
        });
    }
    Some(text)
}

/// A bool, a number, a string, or members of an enum.
fn literal<'a>(api: &Api, tokens: &[&str], arena: &'a Bump) -> Option<Value<'a>> {
    let text = tokens.concat();
    let member = |path: &str| {
        let (enumeration, member) = path.rsplit_once('.')?;
        api.enumeration(enumeration)?.value_of(member)
    };
    match tokens {
        ["true" | "false"] => Some(Value::Bool(text == "true")),
        [only] if let Some(text) = unquote(only) => Some(Value::string(&text, arena)),
        _ if let Ok(integer) = text.parse() => Some(Value::Int(integer)),
        _ if let Ok(number) = text.parse() => Some(Value::Float(number)),
        _ => text.split('|').try_fold(0, |bits, path| Some(bits | member(path)?)).map(Value::Int),
    }
}

fn parse_arguments<'a>(api: &Api, text: &str, arena: &'a Bump) -> Result<Vec<Value<'a>>, String> {
    let tokens = code_tokens(text);
    let end = tokens.iter().position(|token| *token == ")");
    let inside = match end {
        Some(end) => &tokens[1..end],
        None if tokens.is_empty() => &[],
        None => return Err("its arguments lack a ')'".to_owned()),
    };
    if inside.is_empty() {
        return Ok(Vec::new());
    }
    let argument = |tokens: &[&str]| {
        literal(api, tokens, arena).ok_or_else(|| {
            format!("expected a bool, a number, a string or a member of an enum, got '{}'", tokens.concat())
        })
    };
    inside.split(|token| *token == ",").map(argument).collect()
}

/// `None` if the engine has declared no such attribute.
pub fn attribute_of(api: &Api, used: &AttributeUse) -> Option<Result<Attribute, String>> {
    let declared = api.attribute(&used.name)?;
    let arena = Bump::new();
    let given =
        parse_arguments(api, &used.arguments, &arena).map_err(|cause| format!("{}: {cause}", used.name));
    Some(given.and_then(|given| {
        let mut exact = SmallVec::new();
        declared.conform_arguments(&given, &arena, &mut exact).map_err(|error| error.message.clone())?;
        let mut args = Values::default();
        args.extend(&exact);
        Ok(Attribute { name: used.name.clone(), args })
    }))
}

fn problem_of_attribute(api: &Api, used: &AttributeUse, strictness: Strictness) -> Option<String> {
    if let Some(outcome) = attribute_of(api, used) {
        return outcome.err().map(|cause| format!("@{cause}"));
    }
    // No tag of the language server has brackets.
    (strictness == Strictness::Full && !used.arguments.is_empty()).then(|| {
        let hint = suggestion(&used.name, api.attributes.iter().map(|attribute| attribute.name.as_str()));
        format!("the engine declares no attribute '{}'{hint}", used.name)
    })
}

impl Lua {
    pub(crate) fn warn_of_file(&self, file: FileId, strictness: Strictness) {
        let source = self.files.borrow()[file].source.clone();
        if source.text().contains('@') {
            let annotations = self.files.borrow()[file].annotations().clone();
            self.warn_of_annotations(&source.path, &annotations, strictness);
        }
    }

    /// The same for `plait check`, which may have been given no declarations.
    pub(crate) fn warn_of_source(&self, source: &Source) {
        let api = self.services.api();
        let has_declarations = api.names().next().is_some() || !api.attributes.is_empty();
        let strictness = if has_declarations { Strictness::Full } else { Strictness::AtLoad };
        self.warn_of_annotations(&source.path, &FieldAnnotations::scan(source.text()), strictness);
    }

    fn warn_of_annotations(&self, path: &str, annotations: &FieldAnnotations, strictness: Strictness) {
        let api = self.services.api();
        let mut problems = annotations.problems.clone();
        for used in annotations.nodes.iter().flat_map(|node| &node.annotation.attributes) {
            problems.extend(problem_of_attribute(&api, used, strictness).map(|problem| (used.line, problem)));
        }
        for used in annotations.stray_attributes.iter().filter(|used| api.attribute(&used.name).is_some()) {
            problems.push((used.line, format!("@{} stands by no field of the class", used.name)));
        }
        if strictness == Strictness::Full {
            for (line, ty) in &annotations.types {
                let misspelt =
                    ty.names().into_iter().filter_map(|name| self.problem_of_type(&api, annotations, name));
                problems.extend(misspelt.map(|problem| (*line, problem)));
            }
        }

        problems.sort();
        for (line, problem) in problems {
            self.warn_once(path, line, &problem);
        }
    }

    /// The language server knows types that Plait does not, so only a name that is nearly a known one is a mistake.
    fn problem_of_type(&self, api: &Api, annotations: &FieldAnnotations, name: &str) -> Option<String> {
        let files = self.files.borrow();
        let is_class = files.ids().any(|file| files[file].annotations().classes.contains_key(name));
        if is_class
            || VAGUE_TYPES.contains(&name)
            || annotations.classes.contains_key(name)
            || api.item(name).is_some()
        {
            return None;
        }

        let engines = api.enums.iter().map(|declared| declared.name.as_str());
        let engines = engines.chain(api.structs.iter().map(|declared| declared.name.as_str()));
        let engines = engines.chain(api.classes.iter().map(|class| class.ty.name.as_str()));
        let mut known = Vec::from_iter(engines.chain(annotations.classes.keys().map(String::as_str)));
        known.extend(BUILT_IN_TYPES.map(|(name, _)| name));
        known.sort_unstable();
        let hint = if known.contains(&name) { String::new() } else { suggestion(name, known) };
        (!hint.is_empty()).then(|| format!("unknown type '{name}'{hint}"))
    }
}
