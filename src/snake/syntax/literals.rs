//! Parses values that are written as data: the arguments of annotations, and the defaults of assembly's variables.

use foldhash::HashSet;

use super::ast::{LiteralNode, MapKey};
use super::{MAX_LITERAL_DEPTH, Parsed, TokenCursor, TokenKind};

const VECTOR_SIZES: [(&str, usize); 4] = [("vec2", 2), ("vec3", 3), ("vec4", 4), ("quat", 4)];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LiteralPlace {
    Default,
    /// Only here may it name the engine's constants.
    Annotation,
}

impl<'a> TokenCursor<'a, '_> {
    pub fn default_literal(&mut self) -> Parsed<LiteralNode<'a>> {
        self.literal(LiteralPlace::Default, 1)
    }

    /// Distinct keys, after their `{`.
    pub fn map_keys(&mut self) -> Parsed<Vec<MapKey<'a>>> {
        let mut earlier_keys = HashSet::default();
        self.list(TokenKind::CloseBrace, |tokens| tokens.new_key(&mut earlier_keys))
    }

    /// The outermost literal has a depth of 1.
    pub(super) fn literal(&mut self, place: LiteralPlace, depth: usize) -> Parsed<LiteralNode<'a>> {
        if depth > MAX_LITERAL_DEPTH {
            let message = format!("this value is nested too deeply: the limit is {MAX_LITERAL_DEPTH} levels");
            return Err(self.error(self.token.span, message));
        }

        if self.eat(TokenKind::OpenBracket) {
            let items = self.list(TokenKind::CloseBracket, |tokens| tokens.literal(place, depth + 1))?;
            Ok(LiteralNode::Array(self.arena.alloc_slice_copy(&items)))
        } else if self.eat(TokenKind::OpenBrace) {
            self.map_literal(place, depth)
        } else if self.at(TokenKind::Name) && self.peek(1).kind == TokenKind::OpenParen {
            self.vector_literal()
        } else if self.at(TokenKind::Name) && place == LiteralPlace::Annotation {
            Ok(LiteralNode::EngineConstant(self.dotted_name("a value")?.text))
        } else {
            self.scalar("a value").map(LiteralNode::Scalar)
        }
    }

    /// A map, after its `{`.
    fn map_literal(&mut self, place: LiteralPlace, depth: usize) -> Parsed<LiteralNode<'a>> {
        let mut earlier_keys = HashSet::default();
        let entries = self.list(TokenKind::CloseBrace, |tokens| {
            let key = tokens.new_key(&mut earlier_keys)?;
            tokens.expect(TokenKind::Colon, "`:` after the key")?;
            Ok((key, tokens.literal(place, depth + 1)?))
        })?;
        Ok(LiteralNode::Map(self.arena.alloc_slice_copy(&entries)))
    }

    fn new_key(&mut self, earlier_keys: &mut HashSet<MapKey<'a>>) -> Parsed<MapKey<'a>> {
        let first = self.token.span;
        let key = self.map_key()?;

        let is_new = earlier_keys.insert(key);
        if is_new { Ok(key) } else { Err(self.error(first, format!("the key {key} is given twice"))) }
    }

    /// `vec2(1, 2)` or the like, from its name.
    fn vector_literal(&mut self) -> Parsed<LiteralNode<'a>> {
        let constructor = self.advance();
        self.expect(TokenKind::OpenParen, "`(`")?;
        let parts = self.list(TokenKind::CloseParen, Self::number)?;

        let are_finite = parts.iter().all(|&part| (part as f32).is_finite());
        if !are_finite || !VECTOR_SIZES.contains(&(constructor.text, parts.len())) {
            let message = "expected `vec2`, `vec3`, `vec4` or `quat` with a float for each part";
            return Err(self.error_from(constructor, message));
        }
        Ok(LiteralNode::Vector(constructor.text, self.arena.alloc_slice_copy(&parts)))
    }
}
