//! Finds the paths within the crate that a source file names.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::path::Path;

/// A path from the crate's root, such as `["runtime", "world", "World"]`.
pub type ModulePath = Vec<String>;

/// The module that a file below `src` is.
pub fn module_of(relative: &Path) -> ModulePath {
    let mut parts: Vec<_> =
        relative.with_extension("").iter().map(|part| part.to_string_lossy().into()).collect();
    if parts.last().is_some_and(|last| last == "mod" || last == "lib") {
        parts.pop();
    }
    parts
}

/// Every path that starts with `crate` or `super`: in `use` items, in expressions and inside macros. Code under
/// `#[cfg(test)]` is left out, since a test may put any layers together.
pub fn imports_of(module: &[String], text: &str) -> Vec<ModulePath> {
    let mut found = Vec::new();
    scan(module, text.parse().expect("the source is Rust"), &mut found);
    found
}

fn scan(module: &[String], stream: TokenStream, found: &mut Vec<ModulePath>) {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut rest = tokens.as_slice();
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (TokenTree::Group(group), _) if is_test_attribute(group) => skip_item(after),
            // `pub(in crate::runtime)` imports nothing.
            (TokenTree::Ident(word), [TokenTree::Group(_), after @ ..]) if word == "pub" => after,
            (TokenTree::Ident(word), [TokenTree::Ident(name), TokenTree::Group(body), after @ ..])
                if word == "mod" =>
            {
                scan(&[module, &[name.to_string()]].concat(), body.stream(), found);
                after
            }
            (TokenTree::Ident(word), _) if word == "crate" || word == "super" => {
                read_path(module.to_vec(), rest, found)
            }
            (TokenTree::Group(group), _) => {
                scan(module, group.stream(), found);
                after
            }
            _ => after,
        };
    }
}

fn is_test_attribute(group: &proc_macro2::Group) -> bool {
    let text = group.stream().to_string().replace(' ', "");
    group.delimiter() == Delimiter::Bracket && (text == "cfg(test)" || text == "test")
}

/// The tokens after the item that these begin with.
fn skip_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let ends_item = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        other => is_punctuation(other, ';'),
    };
    tokens.iter().position(ends_item).map_or(&[], |end| &tokens[end + 1..])
}

fn is_punctuation(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// Reads a path, or a tree of them in braces, that goes on from `path`. Returns the tokens after it.
fn read_path<'a>(
    mut path: ModulePath,
    mut tokens: &'a [TokenTree],
    found: &mut Vec<ModulePath>,
) -> &'a [TokenTree] {
    loop {
        match tokens {
            [TokenTree::Group(branches), after @ ..] if branches.delimiter() == Delimiter::Brace => {
                let branches: Vec<_> = branches.stream().into_iter().collect();
                for branch in
                    branches.split(|token| is_punctuation(token, ',')).filter(|branch| !branch.is_empty())
                {
                    read_path(path.clone(), branch, found);
                }
                return after;
            }
            [TokenTree::Ident(word), ..] if word == "crate" => path.clear(),
            [TokenTree::Ident(word), ..] if word == "super" => path.truncate(path.len() - 1),
            [TokenTree::Ident(word), ..] if word == "self" => {}
            [TokenTree::Ident(word), ..] => path.push(word.to_string()),
            [star, ..] if is_punctuation(star, '*') => path.push("*".into()),
            _ => break,
        }
        match &tokens[1..] {
            [first, second, after @ ..] if is_punctuation(first, ':') && is_punctuation(second, ':') => {
                tokens = after
            }
            after => {
                tokens = after;
                break;
            }
        }
    }
    found.push(path);
    tokens
}

#[test]
fn every_way_to_name_a_module_is_found() {
    let text = "
        use crate::{a::A, b::{self, c::*}};
        use super::super::d;
        pub(in crate::hidden) fn f() { call!(crate::e::f::<u8>()); }
        mod inner { use super::super::g; }
        #[cfg(test)] mod tests { use crate::hidden; }
        // crate::hidden
    ";
    let module = module_of(Path::new("x/y/z.rs"));
    let found: Vec<_> = imports_of(&module, text).iter().map(|path| path.join("::")).collect();
    assert_eq!(found, ["a::A", "b", "b::c::*", "x::d", "e::f", "x::y::g"]);
}
