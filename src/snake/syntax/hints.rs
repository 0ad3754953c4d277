//! Hints for syntax errors that come from the habits of other languages.

use super::ast::{ArithmeticOperator, ComparisonOperator};
use super::{Keyword, Token, TokenKind};

pub(super) const INTERPOLATION: &str = "a value goes in a plain string, as in \"HP \\(hp)\"";

/// The hint for a token of source that is not what was `wanted` after `previous`.
pub(super) fn hint_for_unexpected(previous: Token, found: Token, wanted: &str) -> Option<&'static str> {
    const EQUAL: TokenKind = TokenKind::Comparison(ComparisonOperator::Equal);
    const NOT_EQUAL: TokenKind = TokenKind::Comparison(ComparisonOperator::NotEqual);
    const TIMES: TokenKind = TokenKind::Arithmetic(ArithmeticOperator::Multiply);

    let is_string = matches!(found.kind, TokenKind::String(_) | TokenKind::StringStart(_));
    let may_be_operand = is_string || found.kind == TokenKind::Name;
    Some(match (previous.kind, found.kind) {
        (TokenKind::Name, _) if is_string && previous.text == "f" => INTERPOLATION,
        (TokenKind::Name, _) if may_be_operand && let Some(hint) = hint_for_prefix(previous.text) => hint,
        (_, TokenKind::Name) => return hint_for_infix(found.text),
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
        "instanceof" => "`instanceof` is written `is`",
        "of" => "a loop over items is `for (var item in items)`",
        "in" => "`items.contains(x)` and `map.has(key)` look for something",
        "as" => "there are no casts: `int(x)` and `float(x)` convert, and `x is Creep` tests",
        "finally" => "there is no `finally`",
        _ => return None,
    })
}
