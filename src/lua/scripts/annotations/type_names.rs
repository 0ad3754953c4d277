//! The types of the Lua language server, as far as they can describe a field. Others are no mistake, and say nothing.

use crate::lua::scripts::annotations::comments::split_path;
use std::rc::Rc;

/// Far more than any real type has. It bounds all that recurses over one.
const MOST_PARTS: usize = 32;

#[derive(Debug, PartialEq)]
pub enum TypeName {
    Named(String),
    /// `Item[]`
    List(Rc<TypeName>),
    /// `table<Key, Value>`
    Map(Rc<TypeName>, Rc<TypeName>),
    /// `Inner?`, `Inner|nil` or `Inner|false`
    Optional(Rc<TypeName>),
}

struct TypeParser<'text> {
    rest: &'text str,
    parts_left: usize,
}

impl TypeParser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn count_part(&mut self) -> Option<()> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        Some(())
    }

    fn union(&mut self) -> Option<Rc<TypeName>> {
        let mut choices = vec![self.suffixed()?];
        while self.eat("|") {
            choices.push(self.suffixed()?);
        }
        let count = choices.len();
        choices
            .retain(|choice| !matches!(&**choice, TypeName::Named(name) if name == "nil" || name == "false"));
        let [only] = <[_; 1]>::try_from(choices).ok()?;
        Some(if count > 1 { Rc::new(TypeName::Optional(only)) } else { only })
    }

    fn suffixed(&mut self) -> Option<Rc<TypeName>> {
        let mut ty = self.primary()?;
        loop {
            if self.eat("[]") {
                ty = Rc::new(TypeName::List(ty));
            } else if self.eat("?") {
                ty = Rc::new(TypeName::Optional(ty));
            } else {
                return Some(ty);
            }
            self.count_part()?;
        }
    }

    fn primary(&mut self) -> Option<Rc<TypeName>> {
        self.count_part()?;
        if self.eat("(") {
            return self.union().filter(|_| self.eat(")"));
        }
        let name;
        (name, self.rest) = split_path(self.rest);
        if name != "table" || !self.eat("<") {
            return (!name.is_empty()).then(|| Rc::new(TypeName::Named(name.to_owned())));
        }
        let key = self.union().filter(|_| self.eat(","))?;
        let value = self.union().filter(|_| self.eat(">"))?;
        Some(Rc::new(TypeName::Map(key, value)))
    }
}

impl TypeName {
    /// A description may follow the type.
    pub fn parse(text: &str) -> Option<Rc<Self>> {
        TypeParser { rest: text, parts_left: MOST_PARTS }.union()
    }

    /// The names that it is made of.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Named(name) => vec![name],
            Self::List(inner) | Self::Optional(inner) => inner.names(),
            Self::Map(key, value) => [key.names(), value.names()].concat(),
        }
    }
}
