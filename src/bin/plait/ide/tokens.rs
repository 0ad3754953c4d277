//! What is around the caret, from the tokens alone. The parser skips the rest of a statement after an error, and the
//! caret is often there.

use bumpalo::Bump;
use plait::snake::syntax::ast::ComparisonOperator;
use plait::snake::syntax::{Diagnostics, Dialect, Token, TokenCursor, TokenKind};

/// The tokens that start before `end`.
pub fn tokens_before<'a>(text: &'a str, end: u32, ignore_case: bool, arena: &'a Bump) -> Vec<Token<'a>> {
    let mut errors = Diagnostics::new("", text);
    let mut cursor = TokenCursor::new(text, Dialect { assembly: false, ignore_case }, arena, &mut errors);
    let mut tokens = Vec::new();
    while !cursor.at(TokenKind::End) && cursor.token.span.start < end {
        tokens.push(cursor.advance());
    }
    tokens
}

/// The words of the `a.b.c` that the tokens end in. There are none if that follows any other expression.
pub fn words_at_end<'a>(mut tokens: &[Token<'a>]) -> Vec<&'a str> {
    let mut words = Vec::new();
    while let [earlier @ .., word] = tokens
        && word.is_word()
    {
        words.insert(0, word.text);
        match earlier {
            [whole @ .., dot] if is_dot(dot) => tokens = whole,
            _ => return words,
        }
    }
    Vec::new()
}

pub fn is_dot(token: &Token) -> bool {
    matches!(token.kind, TokenKind::Dot | TokenKind::QuestionDot)
}

/// A `(` after a word, which has not been closed.
pub struct OpenCall {
    /// The index of the word's token.
    pub callee: usize,
    /// How many arguments have been ended by commas.
    pub argument: usize,
}

/// The innermost call that is open after the tokens. One whose argument is a closure is not, in that closure's block.
pub fn open_call(tokens: &[Token]) -> Option<OpenCall> {
    // The index of each open bracket, with the number of commas directly in it.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace => open.push((index, 0)),
            TokenKind::CloseParen | TokenKind::CloseBracket => {
                open.pop_if(|(bracket, _)| tokens[*bracket].kind != TokenKind::OpenBrace);
            }
            // A bracket that has been left open ends with its statement.
            TokenKind::Semicolon | TokenKind::CloseBrace => {
                while open.pop_if(|(bracket, _)| tokens[*bracket].kind != TokenKind::OpenBrace).is_some() {}
                open.pop_if(|_| token.kind == TokenKind::CloseBrace);
            }
            TokenKind::Comma if let Some((_, commas)) = open.last_mut() => *commas += 1,
            _ => {}
        }
    }

    for (bracket, argument) in open.into_iter().rev() {
        let before = &tokens[..bracket];
        match (tokens[bracket].kind, before) {
            (TokenKind::OpenBrace, [.., last]) if is_before_block(last) => return None,
            (TokenKind::OpenParen, [.., dot, word]) if is_dot(dot) && word.is_word() => {
                return Some(OpenCall { callee: bracket - 1, argument });
            }
            (TokenKind::OpenParen, [.., word]) if word.kind == TokenKind::Name => {
                return Some(OpenCall { callee: bracket - 1, argument });
            }
            _ => {}
        }
    }
    None
}

/// Whether a `{` after this token starts a block, and not a map. A block may follow a result's type.
fn is_before_block(token: &Token) -> bool {
    use TokenKind::{Arrow, CloseParen, Comparison, Name};
    matches!(token.kind, CloseParen | Arrow | Name | Comparison(ComparisonOperator::Greater))
}
