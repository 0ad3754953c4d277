//! Where the expressions and blocks of valid Lua end. Any other text gives answers too, which mean nothing.

use crate::lua::scripts::tokens::{code_tokens, is_name};
use foldhash::HashSet;

/// A range of tokens.
pub type Span = std::ops::Range<usize>;

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in", "local",
    "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

const BINARY_OPERATORS: [&str; 21] = [
    "+", "-", "*", "/", "//", "%", "^", "..", "==", "~=", "<", "<=", ">", ">=", "&", "|", "~", "<<", ">>",
    "and", "or",
];

pub struct Syntax<'text> {
    tokens: Vec<&'text str>,
    /// For a token that opens a bracket or a block, the one after that which closes it. For any other, the next.
    block_ends: Vec<usize>,
}

fn is_string(token: &str) -> bool {
    token.starts_with(['"', '\'']) || (token.starts_with('[') && token.len() > 1)
}

impl<'text> Syntax<'text> {
    pub fn new(text: &'text str) -> Self {
        let tokens = code_tokens(text);
        let mut block_ends: Vec<_> = (1..=tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match *token {
                "(" | "[" | "{" | "function" | "do" | "if" | "repeat" => open.push(at),
                ")" | "]" | "}" | "end" | "until" if let Some(start) = open.pop() => {
                    block_ends[start] = at + 1
                }
                _ => {}
            }
        }
        Self { tokens, block_ends }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past the end.
    pub fn token(&self, at: usize) -> &'text str {
        self.tokens.get(at).copied().unwrap_or_default()
    }

    pub fn is_name(&self, at: usize) -> bool {
        is_name(self.token(at)) && !KEYWORDS.contains(&self.token(at))
    }

    pub fn after_block(&self, at: usize) -> usize {
        self.block_ends.get(at).copied().unwrap_or(at)
    }

    pub fn expression_end(&self, mut at: usize) -> usize {
        loop {
            while matches!(self.token(at), "-" | "not" | "#" | "~") {
                at += 1;
            }
            let takes_suffixes = self.is_name(at) || self.token(at) == "(";
            at = self.after_block(at);
            if takes_suffixes {
                at = self.after_suffixes(at);
            }
            if !BINARY_OPERATORS.contains(&self.token(at)) {
                return at;
            }
            at += 1;
        }
    }

    fn after_suffixes(&self, mut at: usize) -> usize {
        loop {
            match self.token(at) {
                "." | ":" => at += 2,
                token if matches!(token, "(" | "[" | "{") || is_string(token) => at = self.after_block(at),
                _ => return at,
            }
        }
    }

    /// The `then` or `do` that ends the head of a block.
    pub fn head_end(&self, start: usize) -> usize {
        let mut at = start + 1;
        while !matches!(self.token(at), "then" | "do" | "") {
            at = self.after_block(at);
        }
        at
    }

    /// The names of `a.b:c`, if a name is here.
    pub fn chain(&self, mut at: usize) -> Vec<&'text str> {
        let mut names = Vec::new();
        while self.is_name(at) {
            names.push(self.token(at));
            if !matches!(self.token(at + 1), "." | ":") {
                break;
            }
            at += 2;
        }
        names
    }

    /// The chain that begins here, unless this name is a member or is being set.
    pub fn read_at(&self, at: usize) -> Option<Vec<&'text str>> {
        let is_member = at > 0 && matches!(self.token(at - 1), "." | ":");
        if !self.is_name(at) || is_member || self.token(at + 1) == "=" {
            return None;
        }
        let mut chain = self.chain(at);
        if chain == ["require"] {
            let argument = if self.token(at + 1) == "(" { at + 2 } else { at + 1 };
            let is_plain = is_string(self.token(argument)) && self.token(argument + 1) != "..";
            chain.push(if is_plain { self.token(argument) } else { "" });
        }
        Some(chain)
    }

    /// The names of `a <const>, b`, and where they end.
    pub fn declaration(&self, mut at: usize) -> (Vec<&'text str>, usize) {
        let mut names = Vec::new();
        while self.is_name(at) {
            names.push(self.token(at));
            at += 1;
            if self.token(at) == "<" {
                // `<const>=` has a token for "greater or equal", which leaves the value to be skipped.
                at += 3;
            }
            if self.token(at) != "," {
                break;
            }
            at += 1;
        }
        (names, at)
    }

    /// The names of the locals, parameters and loop variables, anywhere in the file.
    pub fn declared_names(&self) -> HashSet<&'text str> {
        let mut names = HashSet::from_iter(["self"]);
        for at in 0..self.len() {
            let first = match self.token(at) {
                "local" if self.token(at + 1) == "function" => at + 2,
                "local" | "for" => at + 1,
                "function" => at + 1 + (2 * self.chain(at + 1).len()).max(1),
                _ => continue,
            };
            names.extend(self.declaration(first).0);
        }
        names
    }
}
