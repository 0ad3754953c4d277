//! Hints for syntax errors that come from the habits of other languages.

use super::ast::{ArithmeticOperator, ComparisonOperator};
use super::{Keyword, Token, TokenKind};

pub(super) const INTERPOLATION: &str = "a value goes in a plain string, as in \"HP \\(hp)\"";

/// The hint for a token of source that is not what was `wanted` after `previous`.
pub(super) fn hint_for_unexpected(previous: Token, found: Token, wanted: &str) -> Option<&'static str> {
    const EQUAL: TokenKind = TokenKind::Comparison(ComparisonOperator::Equal);
    const NOT_EQUAL: TokenKind = TokenKind::Comparison(ComparisonOperator::NotEqual);
    const GREATER: TokenKind = TokenKind::Comparison(ComparisonOperator::Greater);
    const TIMES: TokenKind = TokenKind::Arithmetic(ArithmeticOperator::Multiply);

    let is_string = matches!(found.kind, TokenKind::String(_) | TokenKind::StringStart(_));
    Some(match (previous.kind, found.kind) {
        (TokenKind::Name, _) if is_string && previous.text == "f" => INTERPOLATION,
        (_, TokenKind::Name) if let Some(hint) = hint_for_infix(found.text) => hint,
        (TokenKind::Name, TokenKind::Name) if is_like_a_type(previous.text) => {
            "a type follows its name, as in `var hp: int` and `func heal(amount: int)`"
        }
        (TokenKind::Name, TokenKind::Colon) if wanted == "`,` or `)`" => {
            "arguments have no names; pass a map for that"
        }
        (TokenKind::MINUS, GREATER) => {
            "a short function is written `x => x + 1`, and one with a result's type needs `func`"
        }
        (TokenKind::QuestionQuestion, TokenKind::Assign(None)) => "there is no `??=`; write `a = a ?? b`",
        (TokenKind::QuestionDot, TokenKind::OpenBracket) => "for an element, write `a?.get(key, null)`",
        (TokenKind::OpenBracket | TokenKind::OpenBrace | TokenKind::Comma, TokenKind::Dot) => {
            "`...` goes only before the last parameter or the last argument"
        }
        (_, TokenKind::Arithmetic(ArithmeticOperator::Join)) if wanted == "an expression" => INTERPOLATION,
        (TokenKind::CloseParen, TokenKind::Colon) if wanted == "`{`" => {
            "a result's type follows `->`, as in `func f() -> int {`"
        }
        (EQUAL | NOT_EQUAL, TokenKind::Assign(None)) => "the comparisons are `==` and `!=`",
        (TIMES, TIMES) => "a power is `a ^ b`",
        (TokenKind::Dot, TokenKind::Dot) => "`$` joins text, and `range(a, b)` counts",
        (_, TokenKind::Keyword(Keyword::Func)) if wanted == "a type" => {
            "the type of a function is `function`"
        }
        (_, TokenKind::OpenBracket) if wanted == "a type" => ARRAY_TYPE,
        _ => return None,
    })
}

pub(super) const ARRAY_TYPE: &str = "the type of an array is written `array<int>`";

fn is_like_a_type(word: &str) -> bool {
    matches!(word, "int" | "float" | "bool" | "string")
        || (word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase))
}

/// For a word that another language puts before an operand.
pub(super) fn hint_for_prefix(word: &str) -> Option<&'static str> {
    Some(match word {
        "new" => "there is no `new`: calling a class makes an object, as in `Creep()`",
        "lambda" => "a short function is written `x => x + 1`",
        "not" => "`not` is written `!`",
        "throw" | "raise" => "`error(value)` raises an error",
        "await" | "yield" => "a task waits with `wait(seconds)` or `wait_for(event)`",
        "typeof" => "`type(value)` names a type, and `value is int` tests it",
        _ => return None,
    })
}

/// For a word that another language puts after an operand.
fn hint_for_infix(word: &str) -> Option<&'static str> {
    Some(match word {
        "and" => "`and` is written `&&`",
        "or" => "`or` is written `||`",
        "is" => "`is` needs the name of a type, and values are compared with `==`",
        "instanceof" => "`instanceof` is written `is`",
        "in" => "`items.contains(x)` and `map.has(key)` look for something",
        "as" => "there are no casts: `int(x)` and `float(x)` convert, and `x is Creep` tests",
        "finally" => "there is no `finally`",
        _ => return None,
    })
}
