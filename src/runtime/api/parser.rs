//! The grammar of declarations.
//!
//! ```text
//! function = ["overload"] path [":" name] "(" [param {"," param}] ")" ["->" results]
//! results  = type | "(" type {"," type} ")" | "pending" ["<" type ">"]
//! param    = type ["..."] name ["=" literal]
//! property = name "." name ":" type | "static" path "." name ":" type
//! ```
//!
//! `type_parser` has the grammar of types.

use super::{Api, DeclaredValue, HostClosure, HostFunction, Param, Type};
use crate::runtime::base::{Error, Result};
use crate::runtime::values::Value;
use bumpalo::Bump;

/// Longer than any real declaration; keeps the checks on one quick.
const MAX_LENGTH: usize = 16 << 10;
/// What a C# tuple holds without nesting.
const MAX_RESULTS: usize = 7;

pub struct DeclarationParser<'a> {
    text: &'a str,
    rest: &'a str,
    pub(super) api: &'a Api,
}

impl<'a> DeclarationParser<'a> {
    /// Runs `rule` over the whole of `text`.
    pub fn whole<T>(text: &'a str, api: &'a Api, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if text.len() > MAX_LENGTH {
            return Err(Error::argument(format!("a declaration is longer than {MAX_LENGTH} bytes")));
        }
        Self::unbounded(text, api, rule)
    }

    /// The same for a line of a file, which may list a long enum.
    pub fn unbounded<T>(text: &'a str, api: &'a Api, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Self { text, rest: text, api };
        let parsed = rule(&mut parser)?;
        if parser.rest.trim().is_empty() { Ok(parsed) } else { Err(parser.expected("the end")) }
    }

    pub(super) fn fail(&self, cause: impl AsRef<str>) -> Error {
        Error::argument(format!("bad declaration \"{}\": {}", self.text, cause.as_ref()))
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        match self.rest.trim() {
            "" => self.fail(format!("expected {what} at the end")),
            rest => self.fail(format!("expected {what} before \"{rest}\"")),
        }
    }

    /// Consumes `token` if it comes next, and returns whether it did.
    pub fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let length = rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        let (taken, rest) = rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if !self.rest.trim_start().starts_with(starts_name) {
            return Err(self.expected("a name"));
        }
        Ok(self.take_while(|c| c.is_alphabetic() || c.is_ascii_digit() || c == '_'))
    }

    pub fn path(&mut self) -> Result<String> {
        let mut path = self.name()?.to_owned();
        while !self.rest.trim_start().starts_with("...") && self.eat(".") {
            path = format!("{path}.{}", self.name()?);
        }
        Ok(path)
    }

    /// Consumes `word` if it comes next and a name follows it, so that it can still be a name itself.
    pub fn eat_modifier(&mut self, word: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(word) else { return false };
        let is_modifier = rest.starts_with(char::is_whitespace) && rest.trim_start().starts_with(starts_name);
        if is_modifier {
            self.rest = rest;
        }
        is_modifier
    }

    /// Items up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn function(&mut self, closure: HostClosure) -> Result<HostFunction> {
        let mut name = self.path()?;
        let mut params = Vec::new();
        if self.eat(":") {
            params.push(self.api.receiver_for(&name));
            name = format!("{name}:{}", self.name()?);
        }
        self.expect("(")?;
        let mut variadic = false;
        for (param, dots) in self.list(")", Self::param)? {
            let follows_default = params.last().is_some_and(|last| last.default.is_some());
            if variadic {
                return Err(self.fail("only the last parameter may have '...'"));
            } else if params.iter().any(|earlier| earlier.name == param.name) {
                return Err(self.fail(format!("two parameters are named '{}'", param.name)));
            } else if follows_default && !dots && param.default.is_none() {
                return Err(self.fail(format!("'{}' needs a default, as it follows one", param.name)));
            }
            variadic = dots;
            params.push(param);
        }

        let results = self.results()?;
        if results.len() > MAX_RESULTS {
            return Err(self.fail(format!("a function has at most {MAX_RESULTS} results")));
        }
        Ok(HostFunction { name, params, variadic, results, closure, overloads: Vec::new() })
    }

    fn results(&mut self) -> Result<Vec<Type>> {
        if !self.eat("->") {
            return Ok(Vec::new());
        }
        if self.rest.trim() == "void" {
            self.rest = "";
            return Ok(Vec::new());
        }
        if self.eat("(") { self.list(")", Self::ty) } else { Ok(vec![self.result_type()?]) }
    }

    /// A parameter, and whether it has `...`.
    fn param(&mut self) -> Result<(Param, bool)> {
        let ty = self.ty()?;
        let dots = self.eat("...");
        let name = self.name().map_err(|_| self.expected("a parameter name"))?.to_owned();
        let default = if !dots && self.eat("=") { Some(self.literal(&ty)?) } else { None };
        Ok((Param { name, ty, default }, dots))
    }

    pub fn literal(&mut self, ty: &Type) -> Result<DeclaredValue> {
        let arena = Bump::new();
        let value = match self.value(ty, &arena)? {
            Value::Nil if matches!(ty, Type::Function | Type::List | Type::ListOf(_) | Type::Map) => {
                Value::Nil
            }
            value => ty.accept(value).map_err(|cause| self.fail(format!("bad default: {cause}")))?,
        };
        DeclaredValue::new(value).ok_or_else(|| self.expected("a value"))
    }

    fn value<'b>(&mut self, ty: &Type, arena: &'b Bump) -> Result<Value<'b>> {
        if self.rest.trim_start().starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
            let Some(Ok(text)) = strings.next() else { return Err(self.expected("a complete string")) };
            self.rest = &self.rest[strings.byte_offset()..];
            return Ok(Value::string(&text, arena));
        }
        let Ok(word) = self.path() else { return self.number() };
        let ty = match ty {
            Type::Optional(inner) if word != "null" && word != "nil" => inner,
            _ => ty,
        };
        if self.eat("(") {
            return self.constructed(&word);
        }
        Ok(match (word.as_str(), ty) {
            (_, Type::Enum(_)) => Value::string(word.rsplit('.').next().unwrap_or_default(), arena),
            ("true" | "false", _) => Value::Bool(word == "true"),
            ("null" | "nil", _) => Value::Nil,
            _ => Value::Float(word.parse().map_err(|_| self.fail(format!("'{word}' is not a value")))?),
        })
    }

    /// The rest of `vec3(0, 1, 0)` or `entity(7)`.
    fn constructed(&mut self, constructor: &str) -> Result<Value<'static>> {
        let parts = self.list(")", |parser| Ok(parser.number_text()))?;
        let floats: Vec<f32> = parts.iter().map_while(|part| part.parse().ok()).collect();
        let id = parts.first().and_then(|part| part.parse().ok());
        match (constructor, floats.as_slice(), id) {
            _ if floats.len() != parts.len() => Err(self.fail(format!("{constructor} takes numbers"))),
            ("vec2", &[x, y], _) => Ok(Value::Vec2([x, y])),
            ("vec3", &[x, y, z], _) => Ok(Value::Vec3([x, y, z])),
            ("vec4", &[x, y, z, w], _) => Ok(Value::Vec4([x, y, z, w])),
            ("quat", &[x, y, z, w], _) => Ok(Value::Quat([x, y, z, w])),
            ("entity", [_], Some(id)) => Ok(Value::Entity(id)),
            ("handle", [_], Some(id)) => Ok(Value::Handle(id)),
            _ => Err(self.fail(format!("{constructor} with {} numbers is not a value", parts.len()))),
        }
    }

    fn number_text(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    }

    pub fn number(&mut self) -> Result<Value<'static>> {
        let before = self.rest;
        let text = self.number_text();
        let int = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
            None => text.parse().ok(),
        };
        if let Some(int) = int {
            return Ok(Value::Int(int));
        }
        if let Ok(float) = text.parse() {
            return Ok(Value::Float(float));
        }
        // The error quotes the text from the start of what should have been a number.
        self.rest = before;
        Err(self.expected("a value"))
    }
}

/// Accepts nothing, or names with dots between them.
pub fn check_namespace(text: &str) -> Result<()> {
    if text.is_empty()
        || DeclarationParser::whole(text, &Api::default(), DeclarationParser::path)
            .is_ok_and(|path| path == text)
    {
        return Ok(());
    }
    Err(Error::argument(format!("'{text}' is not a valid namespace")))
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}
