//! Parses the defaults of assembly's variables, and the keys of its maps.

use foldhash::HashSet;

use crate::snake::bytecode::limits::MAX_LITERAL_DEPTH;
use crate::snake::bytecode::{Constant, Literal};
use crate::snake::syntax::ast::MapKey;
use crate::snake::syntax::{Parsed, TokenCursor, TokenKind};

/// The outermost literal has a depth of 1.
pub(super) fn literal(tokens: &mut TokenCursor, depth: usize) -> Parsed<Literal> {
    if depth > MAX_LITERAL_DEPTH {
        let message = format!("this value is nested too deeply: the limit is {MAX_LITERAL_DEPTH} levels");
        return Err(tokens.error(tokens.token.span, message));
    }

    if tokens.eat(TokenKind::OpenBracket) {
        let items = tokens.list(TokenKind::CloseBracket, |tokens| literal(tokens, depth + 1))?;
        Ok(Literal::Array(items))
    } else if tokens.eat(TokenKind::OpenBrace) {
        map(tokens, depth)
    } else if tokens.at(TokenKind::Name) && tokens.peek(1).kind == TokenKind::OpenParen {
        vector(tokens)
    } else {
        let scalar = tokens.scalar("a value")?;
        Ok(Literal::Constant(scalar.into()))
    }
}

/// The keys of a `NewMap`, after their `{`.
pub(super) fn keys(tokens: &mut TokenCursor) -> Parsed<Vec<Constant>> {
    let mut earlier_keys = HashSet::default();
    tokens.list(TokenKind::CloseBrace, |tokens| new_key(tokens, &mut earlier_keys))
}

/// A map, after its `{`.
fn map(tokens: &mut TokenCursor, depth: usize) -> Parsed<Literal> {
    let mut earlier_keys = HashSet::default();
    let entries = tokens.list(TokenKind::CloseBrace, |tokens| {
        let key = new_key(tokens, &mut earlier_keys)?;
        tokens.expect(TokenKind::Colon, "`:` after the key")?;
        let value = literal(tokens, depth + 1)?;
        Ok((key, value))
    })?;
    Ok(Literal::Map(entries))
}

fn new_key<'a>(tokens: &mut TokenCursor<'a, '_>, earlier_keys: &mut HashSet<MapKey<'a>>) -> Parsed<Constant> {
    let first = tokens.token.span;
    let key = tokens.map_key()?;

    let is_new = earlier_keys.insert(key);
    if is_new { Ok(key.into()) } else { Err(tokens.error(first, format!("the key {key} is given twice"))) }
}

/// `vec2(1, 2)` or the like, from its name.
fn vector(tokens: &mut TokenCursor) -> Parsed<Literal> {
    let constructor = tokens.advance();
    tokens.expect(TokenKind::OpenParen, "`(`")?;
    let numbers = tokens.list(TokenKind::CloseParen, TokenCursor::number)?;

    let Some(vector) = Literal::vector(constructor.text, &numbers) else {
        let message = "expected `vec2`, `vec3`, `vec4` or `quat` with a float for each part";
        return Err(tokens.error_from(constructor, message));
    };
    Ok(vector)
}
