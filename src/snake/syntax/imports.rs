//! Finds what a file imports without parsing it, since the files have to be gathered before any can be compiled.

use bumpalo::Bump;

use super::{Diagnostics, Dialect, TokenCursor, TokenKind};

/// The path of each `import` of source, or `Import` of assembly. Nothing else has a name followed by a string.
pub fn imported_paths(text: &str, dialect: Dialect) -> Vec<String> {
    let mut paths = Vec::new();
    let has_word = |at: usize| text.as_bytes()[at..].get(..WORD.len()).is_some_and(is_the_word);
    if !memchr::memchr2_iter(b'i', b'I', text.as_bytes()).any(has_word) {
        return paths;
    }

    let arena = Bump::new();
    let mut errors = Diagnostics::new("", text);
    let mut tokens = TokenCursor::new(text, dialect, &arena, &mut errors);
    while !tokens.at(TokenKind::End) {
        let is_import = tokens.at_word(WORD);
        tokens.advance();
        if is_import && let TokenKind::String(path) = tokens.token.kind {
            paths.push(path.to_owned());
        }
    }
    paths
}

const WORD: &str = "import";

fn is_the_word(bytes: &[u8]) -> bool {
    bytes.eq_ignore_ascii_case(WORD.as_bytes())
}
